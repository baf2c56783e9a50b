package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"

	"github.com/maiaos/maia/host/cell"
	"github.com/maiaos/maia/sdk/executor"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/sandbox"
)

func checkTier(ctx context.Context) Check {
	support := cell.Probe(ctx)
	err := support.NoSandbox
	if err == nil {
		err = cell.Rehearse(ctx, support.Tier)
	}
	if err == nil && support.Tier == op.Cooperative {
		check := Check{
			Name: "tier", Status: Warn, Detail: fmt.Sprintf("cooperative: commands are sandboxed, executors are not (%v)", support.WhyNoCell),
			Fix: "for the cell tier, run Maia on Linux",
		}
		if runtime.GOOS == "linux" {
			check.Fix = sandbox.Fix()
		}
		return check
	}
	return verdict("tier", "cell: a sandbox ran inside a cell, and its proxy was its only way out", Fail, err)
}

// checkNeeds only warns, since another executor may do.
func checkNeeds(manifest executor.Manifest) (missing []Check) {
	for _, program := range manifest.Needs {
		if _, err := exec.LookPath(program); err != nil && runtime.GOOS == "linux" {
			missing = append(missing, Check{
				Name: manifest.Name, Status: Warn, Detail: fmt.Sprintf("%s needs %s, which is not on PATH", manifest.Title, program),
				Fix: fmt.Sprintf("install it: `sudo apt install %s`, or `sudo dnf install %[1]s`", program),
			})
		}
	}
	return missing
}
