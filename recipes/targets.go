package recipes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/text/suggest"
)

// targetKeys choose what is built.
type targetKeys struct {
	Targets  []string `key:"targets" doc:"What to build for, as OS/ARCH. The default is linux/amd64."`
	Platform string   `key:"platform" doc:"With arch, another way to name a single target."`
	Arch     string   `key:"arch" doc:"With platform, another way to name a single target."`
}

// nfpmArchs are the spellings that nfpm's recipes use, beyond Go's and the package systems'.
var nfpmArchs = map[string]artifact.Arch{"armv6": "arm6", "armv7": "arm7", "s390": "s390x"}

// archNamed leads from any spelling of an architecture to the one that ${ARCH} gives.
func archNamed(text string) artifact.Arch { return cmp.Or(nfpmArchs[text], system.TargetArch(text)) }

// ParseTarget reads OS/ARCH. It also takes dpkg's and rpm's names for an architecture.
func ParseTarget(text string) (artifact.Target, error) {
	target, fix := readTarget(text)
	if fix != "" {
		return target, fmt.Errorf("unknown target %q; %s", text, fix)
	}
	return target, nil
}

func readTarget(text string) (target artifact.Target, fix string) {
	os, arch, found := strings.Cut(text, "/")
	if !found {
		return target, "write OS/ARCH, as in linux/amd64"
	}
	if target.OS, fix = readOS(os); fix == "" {
		target.Arch, fix = readArch(target.OS, arch)
	}
	return target, fix
}

func readOS(text string) (artifact.OS, string) {
	switch {
	case slices.Contains(system.OSNames(), text):
		return artifact.OS(text), ""
	case strings.EqualFold(text, "macos") || strings.EqualFold(text, "osx"):
		return "", `did you mean "darwin"?`
	}
	return "", suggest.Choice(text, system.OSNames())
}

func readArch(os artifact.OS, text string) (artifact.Arch, string) {
	// goreleaser appends GOMIPS to the name.
	arch := archNamed(strings.TrimSuffix(strings.TrimSuffix(text, "softfloat"), "hardfloat"))
	known := system.OSNamed(cmp.Or(os, artifact.Linux)).Archs
	if slices.Contains(known, arch) {
		return arch, ""
	}
	names := make([]string, len(known))
	for i, name := range known {
		names[i] = string(name)
	}
	return "", suggest.Choice(text, names)
}

// targets returns what the keys name. After a mistake it is what remains, so
// that the rest of the recipe is still checked.
func (k *targetKeys) targets(d *decoder) []artifact.Target {
	if !d.given(&k.Targets) {
		os, fix := readOS(cmp.Or(k.Platform, string(artifact.Linux)))
		if fix != "" {
			d.reject(&k.Platform, fix, "unknown platform %q", k.Platform)
		}
		arch, fix := readArch(os, cmp.Or(k.Arch, string(artifact.AMD64)))
		if fix != "" {
			d.reject(&k.Arch, withBraces(k.Arch, fix), "unknown architecture %q", k.Arch)
		} else if k.Arch == "" {
			d.reject(&k.Arch, "give it a value", "arch is empty")
		}
		return []artifact.Target{{OS: cmp.Or(os, artifact.Linux), Arch: cmp.Or(arch, artifact.AMD64)}}
	}
	d.reject(&k.Platform, "keep targets", "platform and targets are both given")
	d.reject(&k.Arch, "keep targets", "arch and targets are both given")
	if len(k.Targets) == 0 {
		d.reject(&k.Targets, "list one, such as linux/amd64", "targets is empty")
	}
	var targets []artifact.Target
	for i, text := range k.Targets {
		if target, fix := readTarget(text); fix != "" {
			d.reject(&k.Targets[i], fix, "unknown target %q", text)
		} else if slices.Contains(targets, target) {
			d.reject(&k.Targets[i], "remove one", "the target %s is listed twice", target)
		} else {
			targets = append(targets, target)
		}
	}
	if len(targets) == 0 {
		return []artifact.Target{{OS: artifact.Linux, Arch: artifact.AMD64}}
	}
	return targets
}
