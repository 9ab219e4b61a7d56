package scriptlet

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// maxTouched bounds the changes that a host remembers. Past it, no file test has an answer.
const maxTouched = 512

// host answers a script's questions about the machine of a scenario.
type host struct {
	*Player
	Scenario
	step Step
	// touched lists the paths that the scripts may have changed so far.
	touched []shelleval.Word
	// managed is set once they may have turned a service from what the scenario says.
	managed bool
}

func (h *host) system(step Step) shelleval.System {
	h.step = step
	return shelleval.System{
		Dialect: shelleval.SystemDialect(h.format), Files: shelleval.Files{Get: h.get, Text: h.text},
		Test: h.test, Has: h.has, Predict: h.predict, Glob: h.glob, Runs: h.runsHook, Cache: &h.cache,
	}
}

func (h *host) get(name string) *artifact.File {
	if script, found := h.helper(name); found {
		return artifact.NewFile(name, script.Mode, script.Body)
	}
	if name == PkgScripts {
		return artifact.NewDirectory(name, 0o755)
	}
	return h.files.Get(name)
}

func (h *host) text(name string) ([]byte, bool) {
	if script, found := h.helper(name); found {
		return script.Body, len(script.Body) <= shelleval.MaxSize && !slices.Contains(script.Body, 0)
	}
	if h.step.Phase != Unpacked || h.files.Text == nil {
		return nil, false
	}
	return h.files.Text(name)
}

// helper finds a file of a pkg's Scripts archive.
func (h *host) helper(name string) (artifact.Script, bool) {
	if rest, found := strings.CutPrefix(name, PkgScripts+"/"); found {
		for _, script := range h.pkg.Scripts {
			if path.Clean(Name(h.format, script)) == rest {
				return script, true
			}
		}
	}
	return artifact.Script{}, false
}

func (h *host) test(operator, name string) shelleval.Truth {
	if artifact.Within(PkgScripts, name) {
		return shelleval.Files{Get: h.get}.Test(operator, name)
	}
	if exists := h.systemHas(name); exists != shelleval.Unknown && strings.Contains("-d -e -f -r -x", operator) {
		return exists
	}
	// A link that no payload holds is one that the scripts make, and make again.
	if link := h.files.Entry(name); link != nil && link.Kind == artifact.Symlink && h.pkg.Files.Get(name) == nil && !Shared(name) {
		if h.step.Phase == Unpacked && h.files.Test(operator, name) == shelleval.Yes {
			return shelleval.Likely
		}
		return shelleval.Unknown
	}
	changed := func(touched shelleval.Word) bool {
		return artifact.Within(string(touched), name) || !touched.Known() && strings.HasPrefix(name, touched.Prefix())
	}
	if len(h.touched) > maxTouched || slices.ContainsFunc(h.touched, changed) || h.step.Phase == Removed && h.pkg.Files.Get(name) != nil {
		return shelleval.Unknown
	}
	if h.Event != Install && h.Made().Leaves(operator, name) {
		return shelleval.Likely
	}
	if h.step.Phase != Unpacked {
		return shelleval.Unknown
	}
	return h.files.Test(operator, name)
}

// glob lists a directory that only this product puts files in.
func (h *host) glob(dir string) []string {
	if h.step.Phase != Unpacked || h.pkg.Files.Get(dir) == nil || Shared(dir) {
		return nil
	}
	names, listed := h.children[dir]
	if !listed {
		for file := range h.pkg.Files.All() {
			if name, below := strings.CutPrefix(file.Path, dir+"/"); below && name[0] != '.' && !strings.Contains(name, "/") {
				names = append(names, file.Path)
			}
		}
		slices.Sort(names)
		h.children[dir] = names
	}
	return names
}

// runsHook recognises a recipe's hook by the two versions that it is given. The
// script around it goes by records on disk, which no evaluation can see, but the
// versions say which event the hook is for.
func (h *host) runsHook(command *shelleval.Command) shelleval.Truth {
	env := command.Env()
	before, hasOld := env["OLD_VERSION"]
	after, hasNew := env["NEW_VERSION"]
	switch {
	case !hasOld || !hasNew:
		return shelleval.Unknown
	case after == "":
		return shelleval.TruthOf(h.Event == Remove || h.Event == Purge)
	case before == "":
		return shelleval.TruthOf(h.Event == Install)
	}
	return shelleval.TruthOf(h.Event == Upgrade)
}

func (h *host) systemHas(name string) shelleval.Truth {
	switch dir := path.Dir(name); {
	case name == "/run/systemd/system" || name == "/run/systemd/private" || name == "/run/systemd":
		return shelleval.TruthOf(h.Init == Running && h.format != artifact.Pkg)
	case name == "/etc/debian_version", name == "/etc/lsb-release" && h.format != artifact.Deb:
		return shelleval.TruthOf(h.format == artifact.Deb)
	case name == "/etc/redhat-release" && h.format != artifact.RPM:
		return shelleval.No
	case slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/lib/systemd", "/lib/systemd"}, dir):
		return h.has(path.Base(name))
	}
	return shelleval.Unknown
}

func (h *host) has(program string) shelleval.Truth {
	switch program {
	case "systemctl", "systemd", "systemd-run", "systemd-sysusers", "systemd-tmpfiles":
		return shelleval.TruthOf(h.Init != Absent && h.format != artifact.Pkg)
	case "systemd-update-helper":
		return shelleval.TruthOf(h.Init != Absent && h.format == artifact.RPM)
	case "deb-systemd-helper", "deb-systemd-invoke", "invoke-rc.d", "update-rc.d":
		if h.format == artifact.Deb {
			return shelleval.Yes
		}
	case "launchctl":
		return shelleval.TruthOf(h.format == artifact.Pkg)
	case "userdel", "deluser", "groupdel":
		return shelleval.Likely
	}
	return shelleval.Unknown
}
