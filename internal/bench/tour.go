package main

import (
	"bufio"
	"bytes"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/maiaos/maia/internal/fakegithub"
	"github.com/maiaos/maia/internal/rig"
)

//go:embed tour.sh
var tour string

// timedLine finds a command that the tour times, with the words and flags that tell it from others.
var timedLine = regexp.MustCompile(`^\s*(?:opening |\w+=\$\(|\w+\) )?(maia(?: (?:--)?[A-Za-z][\w./=-]*)+)`)

// homeless are the slow commands that read neither this home nor its repository.
var homeless = []string{"maia extension new", "maia extension pack", "maia extension test", "maia extension dev", "maia node install"}

// timeCommands returns each command's median time in each world. The worlds take turns, one command at a time, and to go first.
func (b bench) timeCommands(rounds int, worlds ...*rig.World) map[string][]float64 {
	tourists := make([]*tourist, len(worlds))
	for i, w := range worlds {
		tourists[i] = b.newTourist(w)
		defer tourists[i].close()
	}
	for round := range rounds {
		for _, t := range tourists {
			t.begin(round)
		}
		for more := true; more; {
			for i := range tourists {
				awaitQuiet()
				more = tourists[(i+round)%len(tourists)].step()
			}
		}
	}
	times := map[string][]float64{}
	for _, t := range tourists {
		for command, took := range t.took {
			times[command] = append(times[command], percentile(took, 50))
		}
	}
	return times
}

// awaitQuiet lets what a command has left running finish, so that it is not charged to the next. It gives up on a busy machine.
func awaitQuiet() {
	const samples, patience = 5, 3 * time.Second
	for quiet, began := 0, time.Now(); quiet < samples && time.Since(began) < patience; quiet++ {
		time.Sleep(time.Millisecond)
		if !bytes.Contains(must(os.ReadFile("/proc/stat")), []byte("procs_running 1\nprocs_blocked 0\n")) { // the one is this reader
			quiet = -1
		}
	}
}

// tourist runs the tour in one world, and keeps the times of each command.
type tourist struct {
	world *rig.World
	env   []string
	close func()
	took  map[string][]float64

	shell   *exec.Cmd
	turn    *os.File
	heard   *os.File
	reports *bufio.Scanner
}

func (b bench) newTourist(w *rig.World) *tourist {
	github := must(fakegithub.Start(w.Repo, filepath.Join(w.Dir, "github")))
	check(github.Do("issue", "member", "Broken"))
	sshd := must(rig.StartSSH(filepath.Join(w.Dir, "ssh"), "box"))
	check(w.Write("tour.sh", tour))
	goFolder, goVariables, err := rig.GoTools()
	check(err)
	path := append(rig.Folders(b.tools, rig.Agents()[0]), filepath.Join(w.Dir, "ssh", "bin"), b.Scripted, goFolder, rig.SystemPath)
	return &tourist{
		world: w, took: map[string][]float64{},
		env: slices.Concat(w.Env, goVariables, []string{
			"PATH=" + strings.Join(path, ":"), "XDG_RUNTIME_DIR=" + w.Dir, "MODULE=" + filepath.Dir(b.tools),
			"GITHUB=" + github.URL, "GITHUB_TOKEN=" + fakegithub.Token, "MODEL=" + w.Model.URL, "KEY=" + rig.Key,
		}),
		close: func() {
			github.Close()
			check(sshd.Close(filepath.Join(b.Scripted, "maia")))
		},
	}
}

func (t *tourist) log() string { return filepath.Join(t.world.Dir, "tour.log") }

// begin starts a round, and returns when its first command is ready.
func (t *tourist) begin(round int) {
	theirTurn, turn, err := os.Pipe()
	check(err)
	reports, theirReports, err := os.Pipe()
	check(err)
	log := must(os.Create(t.log()))
	t.shell, t.turn, t.heard, t.reports = t.world.Command("bash", "../tour.sh"), turn, reports, bufio.NewScanner(reports)
	t.shell.Env, t.shell.Stderr, t.shell.ExtraFiles = append(slices.Clip(t.env), "N="+strconv.Itoa(round)), log, []*os.File{theirTurn, theirReports}
	check(t.shell.Start())
	for _, file := range []*os.File{theirTurn, theirReports, log} {
		check(file.Close())
	}
	t.listen()
}

// step runs one command, and whatever prepares the next. It reports whether there is a next.
func (t *tourist) step() bool {
	must(fmt.Fprintln(t.turn))
	return t.listen()
}

func (t *tourist) listen() bool {
	for t.reports.Scan() {
		if t.reports.Text() == "ready" {
			return true
		}
		var line, microseconds int
		must(fmt.Sscan(t.reports.Text(), &line, &microseconds))
		command := timedLine.FindStringSubmatch(strings.Split(tour, "\n")[line-1])[1]
		t.took[command] = append(t.took[command], float64(microseconds)/1000)
	}
	if err := errors.Join(t.shell.Wait(), t.turn.Close(), t.heard.Close()); err != nil {
		panic(fmt.Sprintf("the tour ended with %v:\n%s", err, must(os.ReadFile(t.log()))))
	}
	return false
}
