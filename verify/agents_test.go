package verify

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goreleaser/nfpm/v2"
	_ "github.com/goreleaser/nfpm/v2/deb"
	nfpmfiles "github.com/goreleaser/nfpm/v2/files"
	_ "github.com/goreleaser/nfpm/v2/rpm"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// byNFPM packages a builder's files and scripts with plain nfpm, as a project
// that has not heard of pkgtool does, and returns the package's path.
func byNFPM(t *testing.T, builder *fixtures.Builder) string {
	t.Helper()
	dir, built := t.TempDir(), builder.Artifact()
	pkg := built.Packages[0]
	save := func(name string, data []byte) string {
		name = filepath.Join(dir, strings.ReplaceAll(name, "/", "_"))
		if err := os.WriteFile(name, data, 0o600); err != nil {
			t.Fatal(err)
		}
		return name
	}
	info := &nfpm.Info{Name: pkg.Name, Version: pkg.Version.Upstream, Arch: "amd64", Maintainer: pkg.Maintainer}
	for _, file := range pkg.Files.Sorted() {
		switch file.Kind {
		case artifact.Regular:
			info.Contents = append(info.Contents, &nfpmfiles.Content{
				Source: save(file.Path, file.Source.(artifact.Bytes)), Destination: file.Path,
				FileInfo: &nfpmfiles.ContentFileInfo{Mode: os.FileMode(file.Mode)},
			})
		case artifact.Symlink:
			info.Contents = append(info.Contents,
				&nfpmfiles.Content{Type: "symlink", Source: file.LinkTarget, Destination: file.Path})
		}
	}
	slots := map[artifact.ScriptKind]*string{
		preinst: &info.Scripts.PreInstall, postinst: &info.Scripts.PostInstall, prerm: &info.Scripts.PreRemove,
		postrm: &info.Scripts.PostRemove,
	}
	for _, script := range pkg.Scripts {
		*slots[script.Kind] = save(string(script.Kind), script.Body)
	}
	packager, errPackager := nfpm.Get(string(built.Format))
	out, errOut := os.Create(filepath.Join(dir, "acme."+string(built.Format)))
	if errPackager != nil || errOut != nil {
		t.Fatal(errPackager, errOut)
	}
	if err := errors.Join(packager.Package(nfpm.WithDefaults(info), out), out.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Name()
}

func forDebAndRPM(t *testing.T, test func(t *testing.T, start func() *fixtures.Builder)) {
	t.Run("deb", func(t *testing.T) { test(t, fixtures.Deb) })
	t.Run("rpm", func(t *testing.T) { test(t, fixtures.RPM) })
}

// These are the ways in which a self-upgrading agent's packages have really failed.
func TestFaultsOfAnAgentPackagedWithNFPM(t *testing.T) {
	forDebAndRPM(t, func(t *testing.T, start func() *fixtures.Builder) {
		check := func(pkg *fixtures.Builder) outcome { return givenPaths(t, Options{}, byNFPM(t, pkg)) }
		agent := func() *fixtures.Builder {
			return start().Code("/opt/acme/bin/agent", "elf/static-amd64").Exec(updater, updaterText).
				File(acmeUnit, unitText("ExecStart=/opt/acme/bin/agent"))
		}
		check(agent().Script(postinst, politeRestart)).want()

		const restart = "if [ -d /run/systemd/system ]; then systemctl daemon-reload; systemctl try-restart acme; fi"
		check(agent().Script(postinst, restart)).want("warning restart-unsafe " + acmeUnit).says("kills the package manager")
		check(agent().Script(postinst, "systemctl enable --now acme || true")).want(
			"warning restart-missing "+acmeUnit, "warning restart-unsafe "+acmeUnit)
		check(agent().Script(postinst, "systemctl daemon-reload || true")).want("warning restart-missing " + acmeUnit)
		check(agent().Script(postinst, "/opt/acme/bin/agent-config.sh\n"+politeRestart)).
			want("error script-tool-missing /opt/acme/bin/agent-config.sh")

		const onedir = "/opt/acme/bin/python3 /opt/acme/agent.py"
		old, next := byNFPM(t, withPython(start(), "3.10", onedir)),
			byNFPM(t, withPython(start().Version("2.0"), "3.11", onedir))
		givenPaths(t, Options{}, next).want("warning upgrade-in-place /opt/acme/bin/python3.11")
		givenPaths(t, Options{Previous: []string{old}}, next).want("error upgrade-in-place /opt/acme/lib/python3.10")
	})
}

func TestFaultsOfAnAgentInAPkg(t *testing.T) {
	check := func(script string) outcome {
		agent := withJob("/opt/acme/acmed").Exec(updater, updaterText)
		return givenPaths(t, Options{}, written(t, agent.Script(postinst, script)))
	}
	const later = "(sleep 30; launchctl kickstart -k system/com.example.acme) &\n"
	check(later).want()
	check("launchctl bootout system " + acmePlist + "\nlaunchctl bootstrap system " + acmePlist).
		want("warning restart-unsafe " + acmePlist).says("a one-time launchd job")
	check("launchctl bootstrap system " + acmePlist).want("warning restart-missing " + acmePlist)
	check(`"$3/opt/acme/agent-config.sh"` + "\n" + later).want("error script-tool-missing /opt/acme/agent-config.sh")
}

func TestScriptMistakesThatNFPMLetsThrough(t *testing.T) {
	forDebAndRPM(t, func(t *testing.T, start func() *fixtures.Builder) {
		check := func(pkg *fixtures.Builder) outcome { return givenPaths(t, Options{}, byNFPM(t, pkg)) }
		check(start().Script(postinst, "<<<<<<< HEAD\necho a\n=======\necho b\n>>>>>>> topic\n")).want("error script-syntax")

		service := func() *fixtures.Builder { return withDaemon(start(), "").Script(postinst, politeRestart) }
		check(service().Script(prerm, "systemctl disable acme || true")).want("error script-upgrade-removes " + acmeUnit)
		check(service().Script(prerm, "case $1 in remove|0) systemctl disable acme || true ;; esac")).want()

		old := byNFPM(t, start().File("/opt/acme/lib/a", ""))
		next := byNFPM(t, start().Version("2.0").File("/opt/acme/lib64/a", "").Link("/opt/acme/lib", "lib64"))
		givenPaths(t, Options{Previous: []string{old}}, next).want("error upgrade-type-change /opt/acme/lib")
	})
	python := fixtures.RPM().Script(postinst, "#!/usr/bin/python3\nprint('hello')\n").Depends("python3")
	givenPaths(t, Options{}, byNFPM(t, python)).want("error script-syntax").says("rpm ignores the #! line")
	givenPaths(t, Options{}, written(t, python)).want()
}
