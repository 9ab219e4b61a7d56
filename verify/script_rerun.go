package verify

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// history is what the earlier commands of an event may have removed or rewritten.
type history map[shelleval.Word]site

func (h history) note(at site) {
	if at.Name() == "sed" && shelleval.Flags(at.Args).Has('i', "in-place") {
		h[at.Abs(at.Args[len(at.Args)-1])] = at
	}
	for _, change := range at.changes {
		if change.Kind == scriptlet.Removes ||
			change.Kind == scriptlet.Fills && !appends(at.Command) && at.Name() != "touch" {
			h[change.Path] = at
		}
	}
}

// cleared finds the command that took away a path or a directory above it.
func (h history) cleared(name shelleval.Word) (site, bool) {
	for dir := string(name); len(dir) > 1; dir = path.Dir(dir) {
		if at, found := h[shelleval.Word(dir)]; found {
			return at, true
		}
	}
	return site{}, false
}

func appends(command *shelleval.Command) bool {
	return command.Name() == shelleval.Appends ||
		command.Name() == "tee" && shelleval.Flags(command.Args).Has('a', "append")
}

func checkRepeatable(s *installed) {
	s.flagFailures(scriptlet.Exists)
	earlier := history{}
	upgrade := s.commands(system.Upgrade)
	removed := lastRemovals(upgrade)
	for i, at := range upgrade {
		for _, change := range at.changes {
			if _, cleared := earlier.cleared(change.Path); cleared || removed[change.Path] > i || !at.Certain ||
				!change.Path.Known() {
				continue
			}
			if appends(at.Command) && !isScratch(string(change.Path)) && !s.replaces(at, string(change.Path)) {
				s.flag(Finding{
					Severity: Warning, Evidence: []string{at.cite()},
					Message: fmt.Sprintf("%s cannot run twice: on an upgrade, a reinstall or a retry it "+
						"appends the same text to a file once more.", at.File),
					Fix: "Append only if `grep` does not find the text, or ship a file of your own in a .d directory.",
				})
			}
		}
		earlier.note(at)
	}
}

// lastRemovals says which command is the last to take each path away, so that the next run does not meet it.
func lastRemovals(commands []site) map[shelleval.Word]int {
	last := map[shelleval.Word]int{}
	for i, at := range commands {
		for _, change := range at.changes {
			if change.Kind == scriptlet.Removes {
				last[change.Path] = i
			}
		}
	}
	return last
}

// replaces reports whether unpacking has just put a fresh copy of the file in place.
func (s *installed) replaces(at site, name string) bool {
	entry := s.view.Find(name)
	return entry != nil && !entry.Role.IsConfig() && entry.Role != artifact.Ghost && at.run.Phase == system.Unpacked
}

// isScratch reports whether a path is a log, a device or something that does not last.
func isScratch(name string) bool {
	name = scriptlet.Public(name)
	return strings.Contains(path.Base(name), ".log") ||
		withinAny(name, "/dev", "/proc", "/sys", "/tmp", "/run", "/var/run", "/var/lock", "/var/tmp", "/var/log",
			"/Library/Logs")
}

const swapFix = "Make the new link under a temporary name and rename it over the old one: " +
	"`ln -sfn TARGET LINK.new && mv -T LINK.new LINK` (`mv -h` on macOS)."

func checkSwap(s *installed) {
	earlier := history{}
	for _, at := range s.commands(system.Upgrade) {
		for _, change := range at.changes {
			if change.Kind != scriptlet.Links || at.Name() != "ln" || !change.Path.Known() || at.Unlikely ||
				!at.Certain && s.neverReaches(at) {
				continue
			}
			link := string(change.Path)
			switch removal, removed := earlier.cleared(change.Path); {
			case removed && !removal.run.Outgoing() && (removal.Certain || !s.neverReaches(removal)) && s.leadsToProgram(link):
				s.flag(Finding{
					Severity: Warning, Paths: []string{link}, Fix: swapFix,
					Message: "An upgrade removes this link and then makes it again. " +
						"What starts in between finds nothing, and an interrupted upgrade leaves no link.",
					Evidence: []string{removal.cite(), at.cite()},
				})
			case !removed && s.followsOldLink(at, change) && (at.Certain || shelleval.Flags(at.Args).Has('f', "force")):
				s.flag(Finding{
					Severity: errorIf(at.Certain), Paths: []string{link}, Fix: swapFix,
					Message: "On an upgrade this link already leads to a directory, " +
						"so ln puts the new link inside that directory and leaves this one at the old version.",
					Evidence: []string{at.cite()},
				})
			}
		}
		earlier.note(at)
	}
}

// followsOldLink reports whether ln would follow the link that it made last time.
func (s *installed) followsOldLink(at site, link scriptlet.Change) bool {
	args := shelleval.Flags(at.Args[1:])
	if link.Kind != scriptlet.Links || args.Has('n', "no-dereference") || args.Has('T', "no-target-directory") ||
		args.Has('h') {
		return false
	}
	if operands := args.Operands(); len(operands) != 2 || at.Abs(operands[1]) != link.Path {
		return false
	}
	target := string(link.Source)
	if !path.IsAbs(target) {
		target = path.Join(path.Dir(string(link.Path)), target)
	}
	if entry := s.view.Find(target); entry != nil {
		return entry.Kind == artifact.Directory
	}
	return path.Base(string(link.Path)) == "current" || s.Made().Leaves("-d", target)
}

// leadsToProgram reports whether a link is how the product's programs are reached.
func (s *installed) leadsToProgram(link string) bool {
	if entry := s.view.Find(link); path.Base(link) == "current" ||
		entry != nil && entry.Kind == artifact.Directory && artifact.Within("/opt", link) {
		return true
	}
	return slices.ContainsFunc(s.daemons, func(d *daemon) bool { return d.runsThrough(link) })
}

func checkSystemdGuard(s *installed) {
	inits := []scriptlet.Init{scriptlet.Idle, scriptlet.Absent}
	if s.suppliers.brings("systemd") || s.Files.Get("/usr/bin/systemctl") != nil ||
		s.Files.Get("/bin/systemctl") != nil {
		inits = inits[:1]
	}
	for _, event := range []system.Event{system.Install, system.Upgrade, system.Remove, system.Purge} {
		if len(fatalSystemctls(s.commands(event))) == 0 {
			continue
		}
		for _, init := range inits {
			for _, at := range fatalSystemctls(s.sitesOf(s.Simulate(scriptlet.Scenario{Event: event, Init: init}))) {
				if at.Status == shelleval.No {
					s.flag(Finding{
						Severity: Warning,
						Message: "A script fails when systemctl does, " +
							"which it does in a container or image build where systemd is absent or not running.",
						Evidence: []string{at.cite()},
						Fix:      "Run it only if `[ -d /run/systemd/system ]`, or end it with `|| true`.",
					})
				}
			}
		}
	}
}

// fatalSystemctls lists the calls whose failure fails a script, apart from those that may be behind a probe.
func fatalSystemctls(commands []site) (calls []site) {
	probed := false
	for _, at := range commands {
		if at.Fatal && at.Name() == "systemctl" && (at.Certain || !probed) {
			calls = append(calls, at)
		}
		probed = probed || probesInit(at.Command)
	}
	return calls
}

// probesInit reports whether a command may be a script's own way of asking what process 1 is.
func probesInit(command *shelleval.Command) bool {
	return slices.Contains([]string{"ps", "pidof", "pgrep", "ischroot", "systemd-detect-virt", "systemd-notify"},
		command.Name()) ||
		slices.ContainsFunc(command.Args, func(arg shelleval.Word) bool {
			return strings.HasPrefix(string(arg), "/proc/1/") || arg == "/sbin/init" || arg == "systemd"
		})
}
