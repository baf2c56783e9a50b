package scenario

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/maiaos/maia/internal/rig"
	"github.com/maiaos/maia/sdk/testkit/need"
)

// packaging tags a copy of the working tree, releases two clones of it, and installs it in three ways. No checkout is left.
const packaging = `
mkdir source; cd "$MODULE"
git ls-files -z --cached --others --exclude-standard | tar --null --ignore-failed-read -T - -c | tar -x -C "$OLDPWD/source"
cd "$OLDPWD"
git -C source init -q; git -C source add -A; git -C source commit -qm Release; git -C source tag v0.9.0
git clone -q source second
source/scripts/release "$PLATFORM"
(umask 077; second/scripts/release "$PLATFORM")
cmp source/dist/SHA256SUMS second/dist/SHA256SUMS
(cd source/dist; sha256sum -c SHA256SUMS)

mkdir archive linked; mkdir -m 700 archive/share; ln -s ../linked archive/bin
tar -xzf source/dist/*.tar.gz --strip-components=1 -C archive
test -L archive/bin; ls -ld archive/share | grep '^drwx------'
mkdir -p debian/var/lib/dpkg
PATH=$PATH:/usr/sbin:/sbin dpkg --root="$PWD/debian" --log=/dev/null --force-depends,not-root --path-include='*' --install source/dist/*.deb
bash -n archive/share/bash-completion/completions/maia
zgrep -q 'maia session merge' debian/usr/share/man/man1/maia.1.gz

git config --global "url.file://$PWD/source.insteadOf" https://github.com/maiaos/maia
GOPROXY=file://$(go env GOMODCACHE)/cache/download GOMODCACHE=$PWD/modules GOBIN=$PWD/go/bin GOPRIVATE=github.com/maiaos GOSUMDB=off \
	GOFLAGS='-trimpath -modcacherw' CGO_ENABLED=0 go install github.com/maiaos/maia/cmd/maia@v0.9.0
rm -rf source second modules
`

func TestEachWayToInstallDoesTheMainJob(t *testing.T) {
	need.Time(t)
	t.Parallel()
	codex := need.Tool(t, "codex/node_modules/.bin/codex")
	need.Sandbox(t)
	need.Program(t, "dpkg-deb")
	dir := t.TempDir()
	build := exec.Command("bash", "-euo", "pipefail", "-c", packaging)
	build.Dir, build.Env = dir, append(os.Environ(),
		"MODULE="+need.ModuleRoot(t), "PLATFORM="+runtime.GOOS+"/"+runtime.GOARCH, "GIT_CONFIG_GLOBAL="+filepath.Join(dir, "gitconfig"))
	err := os.WriteFile(filepath.Join(dir, "gitconfig"), []byte(rig.GitConfig), 0o600)
	if _, failed := rig.Output(build); err != nil || failed != nil {
		t.Fatal(err, failed)
	}
	for _, prefix := range []string{"archive", "debian/usr", "go"} {
		t.Run(prefix, func(t *testing.T) {
			w, err := rig.NewWorld(map[string]string{"a.txt": "a\n"}, filepath.Join(dir, prefix, "bin"), filepath.Dir(codex))
			if err != nil {
				t.Fatal(err)
			}
			defer w.Close()
			output, err := rig.Output(w.Command("/bin/sh", "-ec", `maia version; maia connection add test --executor codex --gateway "$0"
				maia run --yes --title Job 'Add ;; write made.txt hello'; maia session merge Job --yes; cat made.txt`, w.Model.URL))
			if err != nil || !strings.HasPrefix(output, "maia v0.9.0\n") || !strings.HasSuffix(output, "\nhello\n") {
				t.Fatalf("%v\n%s", err, output)
			}
		})
	}
}

func TestTheDemoRuns(t *testing.T) {
	need.Time(t)
	t.Parallel()
	need.Tool(t, "codex/node_modules/.bin/codex")
	need.Sandbox(t)
	if _, err := rig.Output(exec.Command(filepath.Join(need.ModuleRoot(t), "scripts", "demo"))); err != nil {
		t.Fatal(err)
	}
}
