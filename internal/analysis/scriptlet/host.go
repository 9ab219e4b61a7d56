package scriptlet

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// maxTouched bounds the changes that a host remembers. Past it, no file test has an answer.
const maxTouched = 512

// host answers a script's questions about the machine of a scenario.
type host struct {
	*Simulator
	Scenario
	step Step
	// touched lists the paths that the scripts may have changed so far.
	touched []shelleval.Word
	// managed is set once they may have turned a service from what the scenario says.
	managed bool
}

func (h *host) answers(step Step) shelleval.System {
	h.step = step
	return shelleval.System{
		Dialect: shelleval.SystemDialect(h.system.Format), Files: shelleval.Files{Get: h.get, Text: h.text},
		Test: h.test, Has: h.has, Predict: h.predict, Glob: h.glob, Runs: h.runsHook, Cache: &h.cache,
		Settings: h.settings, Distributions: h.system.IDs(),
	}
}

// osReleaseKeys are those of os-release(5) that scripts read, besides ID.
var osReleaseKeys = strings.Fields(`NAME PRETTY_NAME ID_LIKE VERSION VERSION_ID VERSION_CODENAME UBUNTU_CODENAME VARIANT
	VARIANT_ID PLATFORM_ID CPE_NAME BUILD_ID`)

func (h *host) settings(file string) map[string]shelleval.Word {
	if file != "/etc/os-release" && file != "/usr/lib/os-release" || h.system.OS.Name != artifact.Linux {
		return nil
	}
	settings := map[string]shelleval.Word{"ID": shelleval.Distribution}
	for _, key := range osReleaseKeys {
		settings[key] = shelleval.Anything
	}
	return settings
}

func (h *host) get(name string) *artifact.File {
	if script, found := h.helper(name); found {
		return artifact.NewFile(name, script.Mode, script.Body)
	}
	if name == ScriptsDir {
		return artifact.NewDirectory(name, 0o755)
	}
	return h.files.Get(name)
}

func (h *host) text(name string) ([]byte, bool) {
	if script, found := h.helper(name); found {
		return script.Body, len(script.Body) <= shelleval.MaxSize && !slices.Contains(script.Body, 0)
	}
	if h.step.Phase != system.Unpacked || h.files.Text == nil {
		return nil, false
	}
	text, found := h.files.Text(name)
	if found && h.isControl(name, text) {
		return []byte(controlOutline), true
	}
	return text, found
}

// helper finds a file of a pkg's Scripts archive.
func (h *host) helper(name string) (artifact.Script, bool) {
	if rest, found := strings.CutPrefix(name, ScriptsDir+"/"); found {
		for _, script := range h.pkg.Scripts {
			if path.Clean(h.system.Scripts.Name(script)) == rest {
				return script, true
			}
		}
	}
	return artifact.Script{}, false
}

func (h *host) test(operator, name string) shelleval.Truth {
	if artifact.Within(ScriptsDir, name) {
		return shelleval.Files{Get: h.get}.Test(operator, name)
	}
	if exists := h.systemHas(name); exists != shelleval.Unknown && strings.Contains("-d -e -f -r -x", operator) {
		return exists
	}
	// A link that no payload holds is one that the scripts make, and make again.
	if link := h.files.Entry(name); link != nil && link.Kind == artifact.Symlink && h.pkg.Files.Get(name) == nil &&
		!Shared(name) {
		if h.step.Phase == system.Unpacked && h.files.Test(operator, name) == shelleval.Yes {
			return shelleval.Likely
		}
		return shelleval.Unknown
	}
	changed := func(touched shelleval.Word) bool {
		return artifact.Within(string(touched), name) || !touched.Known() && strings.HasPrefix(name, touched.Prefix())
	}
	if len(h.touched) > maxTouched || slices.ContainsFunc(h.touched, changed) ||
		h.step.Phase == system.Removed && h.pkg.Files.Get(name) != nil {
		return shelleval.Unknown
	}
	if h.Event != system.Install && h.Made().Leaves(operator, name) {
		return shelleval.Likely
	}
	if h.step.Phase != system.Unpacked {
		return shelleval.Unknown
	}
	return h.files.Test(operator, name)
}

// glob lists a directory that only this product puts files in.
func (h *host) glob(dir string) []string {
	if h.step.Phase != system.Unpacked || h.pkg.Files.Get(dir) == nil || Shared(dir) {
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
		return shelleval.TruthOf(h.Event == system.Remove || h.Event == system.Purge)
	case before == "":
		return shelleval.TruthOf(h.Event == system.Install || h.Event == system.Reinstall)
	}
	return shelleval.TruthOf(h.Event == system.Upgrade)
}

func (h *host) usesSystemd() bool { return h.system.OS.Init == system.Systemd }

func (h *host) systemHas(name string) shelleval.Truth {
	if exists, isMarker := h.system.Base.Markers[name]; isMarker {
		return shelleval.TruthOf(exists)
	}
	switch dir := path.Dir(name); {
	case system.IsForeignMarker(name):
		return shelleval.No
	case h.settings(name) != nil:
		return shelleval.Yes
	case name == "/run/systemd/system" || name == "/run/systemd/private" || name == "/run/systemd":
		return shelleval.TruthOf(h.Init == Running && h.usesSystemd())
	case slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/lib/systemd", "/lib/systemd"}, dir):
		return h.has(path.Base(name))
	}
	return shelleval.Unknown
}

func (h *host) has(program string) shelleval.Truth {
	switch program {
	case "systemctl", "systemd", "systemd-run", "systemd-sysusers", "systemd-tmpfiles":
		return shelleval.TruthOf(h.Init != Absent && h.usesSystemd())
	case "launchctl":
		return shelleval.TruthOf(h.system.OS.Init == system.Launchd)
	case "userdel", "deluser", "groupdel":
		return shelleval.Likely
	}
	hasInitHelper := func(s *system.PackageSystem) bool { return slices.Contains(s.Base.InitHelpers, program) }
	switch {
	case slices.Contains(h.system.Base.ServiceHelpers, program):
		return shelleval.Yes
	case slices.ContainsFunc(system.All, hasInitHelper):
		return shelleval.TruthOf(h.Init != Absent && hasInitHelper(h.system))
	}
	return shelleval.Unknown
}
