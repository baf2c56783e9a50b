// Demo runs three tasks in parallel on a scratch repository: the real maia, the real Codex, and a scripted model.
package main

import (
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/maiaos/maia/internal/rig"
)

var files = map[string]string{
	"README.md": "# Shop\n\nA tiny shop. Chekc it with `sh test.sh`.\n",
	"total.sh":  "total() { echo $(($1 - $2)); }\n",
	"test.sh":   ". ./total.sh\n[ \"$(total 2 3)\" = 5 ] && echo PASS || { echo FAIL; exit 1; }\n",
}

var tasks = []struct{ prompt, script string }{
	{"Fix the failing test", "run sh test.sh ;; write total.sh total() { echo $(($1 + $2)); } ;; run sh test.sh ;; say total subtracted; now it adds, and the test passes."},
	{"Correct the typo in the README", "run sed s/Chekc/Check/ README.md > fixed && mv fixed README.md ;; say Corrected one word."},
	{"Add a changelog", `write CHANGELOG.md # Changelog\n\n- First release. ;; say Added CHANGELOG.md.`},
}

func main() {
	log.SetFlags(0)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // maia takes the Ctrl-C, and this then cleans up
	if len(os.Args) != 3 {
		log.Fatal("run scripts/demo")
	}
	if err := demo(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func demo(maiaFolder, codexFolder string) error {
	w, err := rig.NewWorld(files, maiaFolder, codexFolder)
	if err != nil {
		return err
	}
	defer w.Close()
	var prompts strings.Builder
	for _, task := range tasks {
		w.Model.Script(task.prompt, task.script)
		fmt.Fprintln(&prompts, task.prompt)
	}
	if err := w.Write("tasks.txt", prompts.String()); err != nil {
		return err
	}

	fmt.Println("The model in this demo is scripted: its answers are fixed, and no account is used.")
	fmt.Println("Maia, Codex, git and the sandbox are real. The scratch folder is removed at the end.")
	for _, line := range []string{
		"maia connection add demo --executor codex --gateway " + w.Model.URL + " --model gpt-5.5",
		"maia run --yes --from-file " + filepath.Join("..", "tasks.txt"),
		"maia session log fix-the-failing-test",
		"maia session diff fix-the-failing-test",
		"maia session merge fix-the-failing-test --yes",
		"sh test.sh",
	} {
		fmt.Printf("\n$ %s\n", line)
		step := w.Command("/bin/sh", "-c", line)
		step.Stdout, step.Stderr = os.Stdout, os.Stderr
		if err := step.Run(); err != nil {
			return fmt.Errorf("the demo stopped at `%s`: %w", line, err)
		}
	}
	return nil
}
