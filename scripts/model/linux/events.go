package linux

import (
	"path"
	"slices"
	"time"

	"github.com/pkgtool/pkgtool/scripts/model"
	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

// Do implements model.Machine.
func (m *Machine) Do(e model.Event) model.Outcome {
	defer m.trace("")
	switch e.Kind {
	case model.Install:
		packs, err := m.builder.packages(m.setup, e.Release)
		must(err)
		return m.command(e, func(p *kernel.Process) int { return status(m.manager.install(p, packs, e.MembersFirst)) })
	case model.Remove, model.Purge:
		return m.command(e, func(p *kernel.Process) int { return status(m.manager.remove(p, e.Kind == model.Purge)) })
	case model.Rollback, model.Activate, model.Collect:
		return m.command(e, func(p *kernel.Process) int { return p.Call(prefix+"/ctl", string(e.Kind)) })
	case model.StartUp, model.Stop, model.Restart, model.Disable:
		defer m.Sync(m.Root)
		return m.command(e, func(p *kernel.Process) int {
			return p.Exec("systemctl", string(e.Kind), e.Service+".service")
		})
	case model.Reboot, model.PowerCut:
		m.reboot(e.Kind == model.PowerCut)
	case model.Wait:
		m.Run(e.For, nil)
	case model.Begin:
		m.write(world+string(e.Condition), "", false)
		if u := m.systemd.unit(model.Second); e.Condition == model.Broken && u.task != nil {
			m.Kill(u.task, 9)
		}
	case model.Finish:
		m.place(world+string(e.Condition), nil)
		m.Sync(m.Root)
	case model.EditConfig:
		m.write(configFile, e.Content, false)
	case model.AddFile:
		dir := prefix + "/current"
		if e.ByService {
			dir = m.liveRun(m.systemd.unit(e.Service).group()).bundle
		}
		m.write(dir+"/"+e.Path, e.Content, e.Replace)
	default:
		kernel.Refuse("the machine cannot %s", e)
	}
	return model.Outcome{}
}

// write writes a file with care, as a database would.
func (m *Machine) write(name, content string, replace bool) {
	must(m.admin.MkdirAll(path.Dir(name)))
	at := m.admin.Find(name, !replace)
	if at.Dir == nil {
		must(kernel.ErrMissing)
	} else if replace || at.Node == nil {
		at.Node = m.New(kernel.Regular, 0o644, "")
		m.Put(at, at.Node)
	}
	m.SetData(at.Node, content)
	m.Sync(at.Node)
}

// patience is longer than any command may take.
const patience = 20 * time.Minute

// command runs an event's command, in an administrator's session or a service's job.
func (m *Machine) command(e model.Event, run func(*kernel.Process) int) (outcome model.Outcome) {
	parent, group := m.systemd.self, "/user.slice/session-1.scope"
	if e.ByService {
		parent = m.startJob(m.systemd.unit(e.Service))
		group = parent.Group
	}
	task := m.Start(parent, run)
	task.Leader.Group, task.Leader.Exe, task.Leader.Args = group, "/usr/bin/manager", []string{"manager"}
	task.Leader.Files = m.systemd.self.Files
	if e.Strict {
		task.Leader.Env = append(slices.Clip(parent.Env), "POSIXLY_CORRECT=1")
	}
	task.OnStep = func() {
		if task.Steps == e.CutAt {
			m.trace("killed in %q", m.Current.Args)
			m.killFamily(task)
		}
	}
	m.foreground = task
	if m.Run(patience, func() bool { return task.Done }); !task.Done {
		m.errors = append(m.errors, "the command hangs")
		m.Kill(task, 9)
	}
	outcome = model.Outcome{Failed: task.Status != 0, Cut: task.Status > 128}
	if outcome.Cut && e.Power {
		m.reboot(true)
	}
	return outcome
}

// killFamily kills a task, and what it has started in the background.
func (m *Machine) killFamily(task *kernel.Task) {
	for _, p := range slices.Clone(m.Processes) {
		if p.Task != task && p.Parent != nil && p.Parent.Task == task {
			m.killFamily(p.Task)
		}
	}
	m.Kill(task, 9)
}

// startJob starts a child of the service that lives until a little after the event's command, or is killed with it.
func (m *Machine) startJob(u *unit) *kernel.Process {
	run := m.liveRun(u.group())
	job := m.Start(u.task.Leader, func(p *kernel.Process) int {
		command := m.foreground
		p.Await(kernel.Forever, func() bool { return command.Done })
		if command.Status <= 128 {
			p.Await(3*time.Second, nil)
		}
		return 0
	})
	job.Leader.Args = []string{"/bin/sh", run.bundle + "/bin/agent", "job"}
	run.jobs = append(run.jobs, job)
	return job.Leader
}

// Status implements model.Machine.
func (m *Machine) Status() model.Status {
	return model.ReadStatus(m.output(prefix+"/ctl", "status"))
}

// Shell runs a script, and returns what it printed.
func (m *Machine) Shell(script string) string {
	text, _ := m.output("sh", "-c", script)
	return text
}

func (m *Machine) output(args ...string) (text string, passed bool) {
	out := kernel.Pipe("")
	outcome := m.command(model.Event{}, func(p *kernel.Process) int {
		p.Files[1] = out
		return p.Call(args...)
	})
	return out.Node.Data, !outcome.Failed
}

// Read implements model.Machine.
func (m *Machine) Read(name string) string {
	if name == model.ConfigPath {
		return m.admin.ReadFile(configFile)
	}
	return m.admin.ReadFile(prefix + "/current/" + name)
}

// Holds implements model.Machine.
func (m *Machine) Holds(content string) (found bool) {
	kernel.Walk("", m.admin.Stat("/opt"), func(_ string, node *kernel.Node) { found = found || node.Data == content })
	return found
}
