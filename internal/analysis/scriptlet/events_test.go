package scriptlet

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format"
	"github.com/pkgtool/pkgtool/internal/system"
)

// logging makes a package whose scripts log their arguments, and whether the payload is on disk.
func logging(pkg *fixtures.Builder, version string, kinds ...artifact.ScriptKind) *fixtures.Builder {
	pkg.Version(version).Arch(artifact.All).File("/opt/acme/"+version, "")
	for _, kind := range kinds {
		pkg.Script(kind, fmt.Sprintf(`[ -e /opt/acme/%s ] && at=present || at=absent; echo "%s $at $*" >>/log`,
			version, kind))
	}
	return pkg
}

// scratchRoot holds only a shell.
func scratchRoot(t *testing.T) string {
	t.Helper()
	fixtures.NeedRoot(t)
	fixtures.Need(t, "dash")
	dash, err := exec.LookPath("dash")
	if err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	for _, word := range strings.Fields(fixtures.Output(t, "ldd", dash)) {
		if filepath.IsAbs(word) {
			fixtures.Output(t, "install", "-D", word, root+word)
		}
	}
	fixtures.Output(t, "install", "-D", dash, root+"/bin/sh")
	return root
}

func TestStepsAreWhatThePackageManagersCall(t *testing.T) {
	kinds := []artifact.ScriptKind{artifact.PreInstall, artifact.PostInstall, artifact.PreRemove, artifact.PostRemove}
	t.Run("dpkg", func(t *testing.T) {
		root := scratchRoot(t)
		fixtures.Output(t, "install", "-D", "/dev/null", root+"/var/lib/dpkg/status")
		dpkg := []string{"dpkg", "--root", root, "--log", root + "/dpkg.log"}
		old, next := logging(fixtures.Deb(), "1", kinds...), logging(fixtures.Deb(), "2", kinds...)
		compareSteps(t, root, next, system.Install, append(dpkg, "-i", written(t, old)))
		compareSteps(t, root, next, system.Upgrade, append(dpkg, "-i", written(t, next)))
		compareSteps(t, root, next, system.Remove, append(dpkg, "-r", "acme"))
		compareSteps(t, root, next, system.Purge, append(dpkg, "-P", "acme"))
	})
	t.Run("rpm", func(t *testing.T) {
		root := scratchRoot(t)
		rpm, kinds := []string{"rpm", "--root", root, "--nodeps"}, append(kinds, artifact.RPMPreTrans, artifact.RPMPostTrans)
		old, next := logging(fixtures.RPM(), "1", kinds...), logging(fixtures.RPM(), "2", kinds...)
		compareSteps(t, root, next, system.Install, append(rpm, "-U", written(t, old)))
		compareSteps(t, root, next, system.Upgrade, append(rpm, "-U", written(t, next)))
		compareSteps(t, root, next, system.Remove, append(rpm, "-e", "acme"))
	})
}

func compareSteps(t *testing.T, root string, pkg *fixtures.Builder, event system.Event, command []string) {
	t.Helper()
	if err := os.WriteFile(root+"/log", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	fixtures.Output(t, command[0], command[1:]...)
	calls := strings.Split(strings.TrimSuffix(fixtures.Output(t, "cat", root+"/log"), "\n"), "\n")
	built := pkg.Artifact()
	steps := NewSimulator(system.Of(built.Format), built.Packages[0], shelleval.Files{}).steps(Scenario{Event: event})
	agrees := func(step Step, call string) bool {
		words := strings.Split(call, " ")
		// In an upgrade two versions' files come and go, so the phase is not one package's.
		phaseAgrees := event == system.Upgrade || (words[1] == "present") == (step.Phase == system.Unpacked)
		return words[0] == string(step.Kind) && phaseAgrees && slices.EqualFunc(step.Args, words[2:], shelleval.Word.Could)
	}
	if !slices.EqualFunc(steps, calls, agrees) {
		t.Errorf("%s: %s called %q, and the model has %v", event, command[0], calls, steps)
	}
}

func written(t *testing.T, pkg *fixtures.Builder) string {
	t.Helper()
	out, err := os.Create(filepath.Join(t.TempDir(), format.FileName(pkg.Artifact())))
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(format.Write(t.Context(), out, pkg.Artifact(), artifact.WriteOptions{}),
		out.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Name()
}
