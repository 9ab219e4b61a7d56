package system

import (
	"slices"
	"testing"

	"github.com/pkgtool/pkgtool/internal/system/version"
)

// A description with a gap would make the rules skip what it leaves out.
func TestEveryDescriptionIsComplete(t *testing.T) {
	for _, s := range All {
		served := slices.ContainsFunc(OSReleases(), func(r OSRelease) bool { return r.System == s })
		for what, given := range map[string]bool{
			"a manager":          s.Manager != "",
			"an OS":              s.OS.Kernel != "" && s.OS.Loader != "" && s.OS.Init != "" && len(s.OS.Archs) > 0,
			"an OS release":      served,
			"a version order":    s.Versions.Compare(version.Split("1.9"), version.Split("1.10")) < 0,
			"script calls":       len(s.Scripts.Calls[Install]) > 0 && len(s.Scripts.Calls[Upgrade]) > 0,
			"a first argument":   s.Scripts.FirstArgument != 0,
			"a directory policy": s.Unpacking.Directories != 0,
			"a type change":      s.Unpacking.TypeChange.Outcome != "" && s.Unpacking.TypeChange.Remedy != "",
			"a base system":      s.Base.Shell != "" && s.Base.HasProgram("/bin/sh") && s.Base.HasAccount("root"),
		} {
			if !given {
				t.Errorf("the description of %s lacks %s", s.Format, what)
			}
		}
	}
}

func TestArchitectureNamesAgree(t *testing.T) {
	for _, s := range All {
		for name, arch := range s.ArchNames {
			if TargetArch(name) != arch || !slices.Contains(s.OS.Archs, arch) {
				t.Errorf("%s's %s is %s, but the target of that name is %s", s.Manager, name, arch, TargetArch(name))
			}
			if CodeArch(name) != CodeArch(string(arch)) {
				t.Errorf("the code in a package built for %s is not what one read as %s must hold", arch, name)
			}
		}
	}
}

func TestPayloadPath(t *testing.T) {
	for name, want := range map[string]string{
		"/etc": "/private/etc", "/var/a": "/private/var/a", "/etcd": "/etcd", "/": "/",
	} {
		if got := MacOS.PayloadPath(name); got != want {
			t.Errorf("%s is listed as %s, want %s", name, got, want)
		}
	}
	if got := Linux.PayloadPath("/lib/a"); got != "/lib/a" {
		t.Errorf("/lib/a is listed as %s", got)
	}
}
