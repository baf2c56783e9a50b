package remote

import (
	"context"
	"io"
	"path"
	"strings"

	"github.com/maiaos/maia/host/daemon"
	"github.com/maiaos/maia/sdk/home"
	"github.com/maiaos/maia/sdk/op"
	"github.com/maiaos/maia/sdk/wire"
)

// surveyScript prints the platform, the home, and the maia that serves it.
const surveyScript = `home=${1:-${MAIA_HOME:-$HOME/.maia}}
printf '\n%s\t%s\t%s\t.\n' "$(uname -sm)" "$home" "$(PATH=$home/bin:$PATH; command -v "${2:-maia}")"`

// stageScript takes a binary on its input, and runs it only if it has the digest. The maia that is known to work
// carries out the upgrade, so that it can be undone whatever the new one does.
const stageScript = `set -e
(umask 077; mkdir -p "$1/bin")
new=$1/bin/.new-$$ keeper=$3
trap 'rm -f "$new"' EXIT
cat > "$new"
sum=$(sha256sum < "$new" 2> /dev/null || shasum -a 256 < "$new")
[ "${sum%% *}" = "$2" ] || { echo 'the copy has another digest' >&2; exit 1; }
chmod 700 "$new"
"$keeper" node upgrade --help > /dev/null 2>&1 || keeper=$new
MAIA_HOME=$1 "$keeper" node upgrade --json -- "$new"`

// Survey fills in the Host's home and program, and returns its platform as Go names it. The program is empty if there is none.
func (h *Host) Survey(ctx context.Context) (platform string, err error) {
	line, err := h.output(ctx, nil, shellLine("sh", "-c", surveyScript, "sh", h.Home, h.Program))
	if err != nil {
		return "", err
	}
	facts := strings.Split(string(line), "\t")
	if len(facts) != 4 || !path.IsAbs(facts[1]) {
		return "", op.Errorf(op.Invalid, "%s has no usable folder for a home: it says %.200q", h.Destination, line).Next("give an absolute path with --home")
	}
	h.Home, h.Program = path.Clean(facts[1]), facts[2]
	return strings.NewReplacer(" ", "/", "x86_64", "amd64", "aarch64", "arm64").Replace(strings.ToLower(facts[0])), nil
}

// Install makes a binary the one that runs the Host's Node. The digest is its SHA-256, in hex.
func (h *Host) Install(ctx context.Context, binary io.Reader, digest string) (op.Node, error) {
	line, err := h.output(ctx, binary, shellLine("sh", "-c", stageScript, "sh", h.Home, digest, h.Program))
	if err != nil {
		return op.Node{}, err
	}
	answer, err := wire.Unmarshal[wire.Envelope[op.Node]](line)
	if err != nil || answer.Result == nil {
		return op.Node{}, op.Errorf(op.Failed, "the binary did not answer as maia does on %s", h.Destination).Next("give a maia that is built for that machine, with --binary")
	}
	h.Program = daemon.Installed(home.Dir(h.Home))
	return *answer.Result, nil
}
