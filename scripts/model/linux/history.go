package linux

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/scripts/model"
	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

// history is what the machine has seen happen.
type history struct {
	swaps       []model.Swap
	runs        []*run
	failedHooks []time.Duration
	errors      []string
	// active is the directory that "current" led to when last seen.
	active     *kernel.Node
	foreground *kernel.Task
	// read is how much of the journal has been searched for errors.
	read int
}

type run struct {
	model.Run
	group, bundle string
	jobs          []*kernel.Task
}

// versionIn reads the version out of a bundle's program, if that is there.
func (m *Machine) versionIn(bundle string) int {
	_, rest, found := strings.Cut(m.admin.ReadFile(bundle+"/bin/agent"), "\nversion=")
	if !found {
		return 0
	}
	return int(rest[0] - '0')
}

// noteExec sees the product's program start.
func (m *Machine) noteExec(p *kernel.Process, program *kernel.Node) {
	if m.Verbose {
		m.trace("%d %q", p.PID, p.Args)
	}
	if len(p.Args) < 3 || !strings.HasSuffix(p.Args[1], "/bin/agent") {
		return
	}
	switch p.Args[2] {
	case "serve", "fork":
		bundle := path.Dir(path.Dir(p.Args[1]))
		r := &run{group: p.Group, bundle: bundle, Run: model.Run{
			Service: p.Args[3], Version: m.versionIn(bundle), Began: m.Now, Ended: model.Never,
			Flag: p.Args[4] == "new", Key: p.ReadFile(configFile) == "new\n",
		}}
		m.runs = append(m.runs, r)
		m.trace("%s runs v%d", r.Service, r.Version)
	case "migrate":
		if strings.Contains(program.Data, "fault="+string(model.BadHook)) {
			m.failedHooks = append(m.failedHooks, m.Now)
		}
	}
}

func (m *Machine) notePut(at kernel.Place) {
	if at.Name == "current" {
		m.noteSwap(m.Current.Task == m.foreground)
	}
}

func (m *Machine) noteSwap(foreground bool) {
	if active := m.admin.Stat(prefix + "/current"); active != m.active {
		m.active = active
		swap := model.Swap{At: m.Now, Version: m.versionIn(prefix + "/current"), Foreground: foreground}
		m.swaps = append(m.swaps, swap)
		m.trace("v%d is active", swap.Version)
	}
}

func (m *Machine) liveRun(group string) *run {
	for _, r := range m.runs {
		if r.group == group && r.Ended == model.Never {
			return r
		}
	}
	return nil
}

func (m *Machine) endRun(group string, end model.End) {
	if r := m.liveRun(group); r != nil {
		m.checkFiles(r)
		r.Ended, r.End = m.Now, end
		r.InJob = slices.ContainsFunc(r.jobs, func(job *kernel.Task) bool { return !job.Done })
	}
}

func (m *Machine) checkFiles(r *run) {
	r.Gutted = r.Gutted || m.versionIn(r.bundle) != r.Version
}

// misuse matches the errors of the shell, and those of the tools.
var misuse = regexp.MustCompile(`(?m)^(sh: |[a-z0-9-]+: cannot use |.*: not found$).*`)

// Truth implements model.Machine.
func (m *Machine) Truth() model.Truth {
	m.errors = append(m.errors, misuse.FindAllString(m.journal.Node.Data[m.read:], -1)...)
	m.read = len(m.journal.Node.Data)
	t := model.Truth{Now: m.Now, Swaps: m.swaps, FailedHooks: m.failedHooks, Errors: m.errors}
	t.Services = map[string]model.Service{}
	for _, r := range m.runs {
		if r.Ended == model.Never {
			m.checkFiles(r)
		}
		t.Runs = append(t.Runs, r.Run)
	}
	if versions := m.admin.Stat(prefix + "/versions"); versions != nil {
		for _, name := range versions.Names() {
			if version := m.versionIn(prefix + "/versions/" + name); version != 0 && name[0] != '.' {
				t.Kept = append(t.Kept, version)
			}
		}
	}
	for _, name := range []string{model.Main, model.Renamed, model.Second} {
		if state := fileState(m.admin, name+".service"); state != "" {
			u := m.systemd.unit(name)
			t.Services[name] = model.Service{
				Enabled: state == "enabled", Changing: u.job != nil || u.state != running && !u.state.down(),
			}
		}
	}
	return t
}
