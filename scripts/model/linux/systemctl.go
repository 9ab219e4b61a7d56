package linux

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/scripts/model"
	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

func (m *Machine) systemdTools() programs {
	return programs{
		"systemctl": tool("p= property= q quiet no-block no-reload root= preset-mode=", func(c *call) {
			c.Await(4*time.Millisecond, nil)
			m.systemd.systemctl(c, c.operands[0], c.operands[1:])
		}),
		"systemd-run":         tool("+ quiet no-block unit= description=", func(c *call) { m.systemd.run(c) }),
		"systemd-detect-virt": tool("quiet chroot", func(c *call) { c.status = 1 }),
	}
}

func (s *systemd) systemctl(c *call, verb string, names []string) {
	switch verb {
	case "is-system-running":
		c.print("running")
	case "show-environment":
		c.print(s.self.Env...)
	case "daemon-reload":
		c.Await(100*time.Millisecond, nil)
		s.reload()
	case "start", "stop", "restart":
		s.request(c, verb, names)
	case "enable", "disable", "preset":
		for _, name := range names {
			on := verb == "enable" || verb == "preset" && presetEnables(c.Process, name)
			if on || c.value("preset-mode") != "enable-only" {
				s.enable(c, name, on)
			}
		}
		if !c.has("no-reload", "root") {
			s.reload()
		}
	default:
		for _, name := range names {
			s.inspect(c, verb, name)
		}
		if len(names) == 0 {
			c.refuse()
		}
	}
}

func (s *systemd) inspect(c *call, verb, name string) {
	answer := func(text string, passed bool) {
		if c.status = status(passed); !c.has("q", "quiet") && text != "" {
			c.print(text)
		}
	}
	switch verb {
	case "is-enabled":
		state := fileState(c.Process, name)
		answer(state, state == "enabled" || state == "static")
	case "is-active":
		state := s.unit(name).state
		answer(state.active, state == running)
	case "reset-failed":
		u := s.unit(name)
		if u.result, u.restarts, u.rested, u.starts = "success", 0, false, nil; u.state == failed {
			s.enter(u, dead)
		}
	case "show":
		var shown []string
		// With POSIXLY_CORRECT, options that follow the verb are taken for units.
		if u := s.unit(name); c.has("p", "property") {
			for property := range strings.SplitSeq(strings.Join(c.values("p", "property"), ","), ",") {
				shown = append(shown, property+"="+s.property(u, property))
			}
		}
		c.print(shown...)
	default:
		c.refuse()
	}
}

func (s *systemd) request(c *call, verb string, names []string) {
	cause := model.ByProduct
	if c.Process == c.Task.Leader {
		cause = model.ByAdmin
	}
	var jobs []*job
	for _, name := range names {
		if u := s.unit(name); u.definition != nil || verb == "stop" && u.state != dead {
			jobs = append(jobs, s.enqueue(u, verb, cause))
		} else {
			c.Write(2, "Failed to "+verb+" "+name+": no such unit\n")
			c.status = 5
		}
		c.Await(time.Millisecond, nil)
	}
	if c.has("no-block") {
		return
	}
	c.Await(kernel.Forever, func() bool { return !slices.ContainsFunc(jobs, func(j *job) bool { return !j.done }) })
	if slices.ContainsFunc(jobs, func(j *job) bool { return j.failed }) {
		c.status = 1
	}
}

func (s *systemd) enable(c *call, name string, on bool) {
	at, file := c.Find(wantsDirectory+name, false), unitFile(c.Process, name)
	switch {
	case on && file == "":
		c.check(name, kernel.ErrMissing)
	case on:
		c.Put(at, c.New(kernel.Symlink, 0o777, file))
	case at.Node != nil:
		c.Put(at, nil)
	}
}

// run is systemd-run.
func (s *systemd) run(c *call) {
	c.Await(4*time.Millisecond, nil)
	u := s.unit(c.value("unit"))
	if u.definition != nil {
		c.check(u.name, kernel.ErrExists)
		return
	}
	u.transient, u.definition = true, definition{"ExecStart": {strings.Join(c.operands, " ")}}
	if job := s.enqueue(u, "start", model.ByProduct); !c.has("no-block") {
		c.Await(kernel.Forever, func() bool { return job.done })
	}
}

func choose(holds bool, yes, no string) string {
	if holds {
		return yes
	}
	return no
}

func microseconds(d time.Duration) string { return strconv.FormatInt(d.Microseconds(), 10) }

func (s *systemd) property(u *unit, name string) string {
	pid := "0"
	if u.task != nil {
		pid = strconv.Itoa(u.task.Leader.PID)
	}
	switch name {
	case "Id":
		return u.name
	case "LoadState":
		return choose(u.definition != nil, "loaded", "not-found")
	case "ActiveState":
		return u.state.active
	case "SubState":
		return u.state.sub
	case "UnitFileState":
		return fileState(s.self, u.name)
	case "Type":
		return choose(u.definition != nil, u.kind(), "")
	case "Restart":
		return cmp.Or(u.definition.last(name), "no")
	case "StartLimitIntervalUSec":
		return cmp.Or(u.definition.last("StartLimitIntervalSec"), "10s")
	case "TimeoutStartUSec":
		return "1min 30s"
	case "Result":
		return u.result
	case "Job":
		if u.job == nil {
			return ""
		}
		return strconv.Itoa(u.job.id)
	case "MainPID":
		return choose(u.main.pid != 0, pid, "0")
	case "ControlPID":
		return choose(u.main.pid == 0, pid, "0")
	case "ControlGroup":
		return choose(u.task != nil, u.group(), "")
	case "NRestarts":
		return strconv.Itoa(u.restarts)
	case "InvocationID":
		return choose(u.invocation != 0, fmt.Sprintf("%016x%016x", s.boots, u.invocation), "")
	case "ExecStart":
		return choose(u.terminated, "{ ; code=killed ; status=15/TERM }", "{ }")
	case "ExecMainCode":
		return strconv.Itoa(u.main.code)
	case "ExecMainStatus":
		return strconv.Itoa(u.main.status)
	case "ExecMainStartTimestampMonotonic":
		return microseconds(u.main.started)
	case "ExecMainExitTimestampMonotonic":
		return microseconds(u.main.exited)
	case "ActiveEnterTimestampMonotonic":
		return microseconds(u.entered)
	case "ActiveExitTimestampMonotonic":
		return microseconds(u.left)
	case "InactiveEnterTimestampMonotonic":
		return microseconds(u.ended)
	case "InactiveExitTimestampMonotonic":
		return microseconds(u.began)
	case "ConditionTimestampMonotonic", "AssertTimestampMonotonic":
		return microseconds(u.checked)
	case "ConditionResult", "AssertResult":
		return choose(u.conditionHeld, "yes", "no")
	case "UID", "GID":
		return "[not set]"
	case "TriggeredBy", "RequiredBy", "RequisiteOf", "BoundBy", "ConsistsOf",
		"Requires", "Requisite", "BindsTo", "User", "Group", "SupplementaryGroups", "Environment", "EnvironmentFiles",
		"WorkingDirectory", "RuntimeDirectory", "StateDirectory", "CacheDirectory",
		"LogsDirectory", "ConfigurationDirectory":
		// No unit here sets these.
		return ""
	}
	kernel.Refuse("the fake systemd has no property %s", name)
	return ""
}
