package linux

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/scripts/model"
	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

// state is a unit's ActiveState and SubState.
type state struct{ active, sub string }

var (
	dead        = state{"inactive", "dead"}
	failed      = state{"failed", "failed"}
	preparing   = state{"activating", "start-pre"}
	starting    = state{"activating", "start"}
	running     = state{"active", "running"}
	stopping    = state{"deactivating", "stop-sigterm"}
	autoRestart = state{"activating", "auto-restart"}
)

func (s state) down() bool { return s == dead || s == failed }

type unit struct {
	// runsExecStart says that its task is that command, and terminated that SIGTERM ended it.
	runsExecStart, terminated bool

	name         string
	definition   definition
	wants, after []string
	transient    bool

	state state
	job   *job
	timer time.Duration
	// task is the main or the control process.
	task   *kernel.Task
	main   mainProcess
	result string
	// restarts is NRestarts, which the next start clears if the unit has come to rest.
	restarts   int
	rested     bool
	invocation int
	starts     []time.Duration

	// These are when it last began to start, became active, left that state, and was down.
	began, entered, left, ended time.Duration
	checked                     time.Duration
	conditionHeld               bool
}

// mainProcess is the ExecMain properties.
type mainProcess struct {
	pid, code, status int
	started, exited   time.Duration
}

func (u *unit) load(p *kernel.Process) {
	u.definition = readDefinition(p, u.name)
	u.wants, u.after = u.definition.words("Wants"), u.definition.words("After")
}

func (u *unit) group() string { return "/system.slice/" + u.name }

func (u *unit) kind() string { return cmp.Or(u.definition.last("Type"), "simple") }

func (s *systemd) enter(u *unit, next state) {
	now := s.monotonic()
	if next == running {
		u.entered = now
	} else if u.state == running {
		u.left = now
	}
	if u.state.down() && !next.down() {
		u.began = now
	} else if !u.state.down() && next.down() {
		u.ended = now
	}
	if !u.transient && u.kind() != "oneshot" {
		s.trace("%s is %s", u.name, next.sub)
	}
	u.state, u.timer, s.changed = next, 0, true
}

func (s *systemd) start(u *unit) {
	condition := u.definition.last("ConditionPathExists")
	u.checked, u.conditionHeld = s.monotonic(), condition == "" || s.self.Stat(condition) != nil
	if u.definition.last("ExecStart") == "" || !u.conditionHeld {
		s.finish(u, !u.conditionHeld)
		return
	}
	u.starts = append(u.starts[max(0, len(u.starts)-5):], s.Now)
	limited := u.definition.last("StartLimitIntervalSec") != "0" && u.definition.last("StartLimitInterval") != "0"
	if limited && len(u.starts) > 5 && s.Now-u.starts[0] < 10*time.Second {
		u.result = "start-limit-hit"
		s.enter(u, failed)
		s.finish(u, false)
		return
	}
	if u.rested {
		u.restarts, u.rested = 0, false
	}
	s.invocation++
	u.result, u.main, u.invocation = "success", mainProcess{}, s.invocation
	u.runsExecStart, u.terminated = false, false
	if command := u.definition.last("ExecStartPre"); command != "" {
		s.spawn(u, command)
		s.enter(u, preparing)
	} else {
		s.startMain(u)
	}
}

func (s *systemd) spawn(u *unit, command string) {
	lenient := strings.HasPrefix(command, "-")
	u.task = s.Start(s.self, func(p *kernel.Process) int {
		p.Await(2*time.Millisecond, nil)
		argv, status := strings.Fields(strings.TrimPrefix(command, "-")), 127
		// A missing program fails the unit, and is no script's error.
		if _, program := p.Which(argv[0]); program != nil {
			status = p.Exec(argv...)
		}
		if lenient {
			return 0
		}
		return status
	})
	u.task.Leader.Group = u.group()
}

func (s *systemd) startMain(u *unit) {
	s.spawn(u, u.definition.last("ExecStart"))
	u.runsExecStart = true
	if u.kind() != "forking" {
		u.main = mainProcess{pid: u.task.Leader.PID, started: s.monotonic()}
	}
	if u.kind() != "simple" {
		s.enter(u, starting)
		return
	}
	s.started(u)
}

func (s *systemd) started(u *unit) {
	if s.enter(u, running); u.job != nil && u.job.verb == "start" {
		s.finish(u, true)
	}
}

func (s *systemd) stop(u *unit, cause model.End) {
	if u.state == autoRestart {
		s.enter(u, dead)
		return
	}
	s.endRun(u.group(), cause)
	s.enter(u, stopping)
	u.timer = s.Now + 5*time.Millisecond
}

// advance acts on a unit's timer, or on the end of its process.
func (s *systemd) advance(u *unit) {
	switch due := u.timer != 0 && u.timer <= s.Now; {
	case due && u.state == stopping:
		s.Kill(u.task, 15)
		s.ended(u)
	case due:
		u.timer, u.rested = 0, false
		u.restarts++
		s.enqueue(u, "restart", model.Crashed)
	case u.task == nil || !u.task.Done:
	case u.task.Status == 0 && u.state == preparing && u.definition == nil:
		u.result = "resources"
		s.ended(u)
	case u.task.Status == 0 && u.state == preparing:
		s.startMain(u)
	case u.task.Status == 0 && u.state == starting && u.kind() == "forking" && len(s.members(u.group())) > 0:
		u.task, u.runsExecStart = s.members(u.group())[0].Task, false
		u.main = mainProcess{pid: u.task.Leader.PID, started: s.monotonic()}
		s.started(u)
	default:
		s.ended(u)
	}
}

func (s *systemd) ended(u *unit) {
	status, asked := u.task.Status, u.state == stopping
	code, result := 1, "exit-code"
	if status > 128 {
		code, result, status = 2, "signal", status-128
	}
	// SIGTERM is a clean end only for a daemon.
	if status != 0 && (code != 2 || status != 15 || u.main.pid == 0 && u.kind() != "forking") {
		u.result = result
	}
	u.terminated = result == "signal" && status == 15 && u.runsExecStart
	if u.main.pid != 0 {
		u.main.code, u.main.status, u.main.exited = code, status, s.monotonic()
	}
	s.endRun(u.group(), model.Crashed)
	for _, p := range s.members(u.group()) {
		s.Kill(p.Task, 15)
	}
	if u.task = nil; u.job != nil && u.job.verb == "start" && !asked {
		s.finish(u, u.result == "success")
	}
	switch {
	case u.result == "success":
		s.enter(u, dead)
	case asked || u.definition.last("Restart") != "on-failure":
		s.enter(u, failed)
	default:
		s.enter(u, failed)
		s.enter(u, autoRestart)
		delay, err := time.ParseDuration(u.definition.last("RestartSec") + "s")
		must(err)
		u.timer = s.Now + delay
	}
	u.rested = u.state != autoRestart
}

// members lists a control group's processes, the oldest first.
func (m *Machine) members(group string) []*kernel.Process {
	return slices.DeleteFunc(slices.Clone(m.Processes), func(p *kernel.Process) bool { return p.Group != group })
}

// monotonic is the time since boot. No two readings are the same.
func (s *systemd) monotonic() time.Duration {
	s.Now += time.Microsecond
	return s.Now - s.booted
}
