package lifecycle

import (
	"context"
	"flag"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox/sandboxtest"
	"github.com/pkgtool/pkgtool/internal/text/shquote"
)

// patience bounds every wait. It is generous because it is met only by a failure.
const patience = 2 * time.Minute

// TestMain runs more tests at once than a small machine has cores, because they mostly wait. -parallel overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("test.parallel", "6"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// machine is a container, and the package manager under test.
type machine struct {
	testing.TB
	box     *sandbox.Container
	target  artifact.Target
	format  artifact.Format
	manager sandbox.Manager
	builds  int
	// ctl is how the administrator calls it.
	ctl string
}

func boot(t testing.TB, format artifact.Format) *machine {
	t.Helper()
	fixtures.Need(t, "apt-get", "dnf", "setcap")
	// Generators would make up half of the cost of each reload.
	box := sandboxtest.Start(t, "rm -f /lib/systemd/system-generators/*")
	m := &machine{TB: t, box: box, target: thisMachine, format: format, ctl: "/opt/acme/ctl"}
	if format != artifact.Pkg {
		var err error
		m.manager, err = m.box.Manager(t.Context(), format)
		check(t, err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), patience)
			defer cancel()
			result, _ := m.box.Run(ctx, "sh", "-c", "exec 2>/dev/null; "+m.ctl+` status
				cd /opt/acme/.state && grep -r "" --exclude=ctl --exclude-dir=migration --exclude-dir=packages
				journalctl -q -o short-precise -n 30 -u '*acme*'`)
			t.Log(result.Output)
		}
	})
	return m
}

// withEach runs a test with apt and with dnf, each in a container of its own.
func withEach(t *testing.T, test func(m *machine)) {
	t.Parallel()
	for name, format := range map[string]artifact.Format{"apt": artifact.Deb, "dnf": artifact.RPM} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(boot(t, format))
		})
	}
}

// pick chooses between what is true of dpkg and of rpm.
func (m *machine) pick(deb, rpm string) string {
	if m.format == artifact.Deb {
		return deb
	}
	return rpm
}

// offer builds a product, and returns its packages' paths in the container.
func (m *machine) offer(p product) []string {
	m.Helper()
	m.builds++
	var paths []string
	for _, file := range p.build(m, m.target, m.format) {
		paths = append(paths, fmt.Sprintf("/srv/%d/%s", m.builds, filepath.Base(file)))
		check(m, m.box.CopyIn(m.Context(), file, paths[len(paths)-1]))
	}
	return paths
}

func words(argv []string) string {
	quoted := make([]string, len(argv))
	for i, word := range argv {
		quoted[i] = shquote.Word(word)
	}
	return strings.Join(quoted, " ")
}

// installing gives the shell command that installs a product.
func (m *machine) installing(p product) string {
	m.Helper()
	return words(m.manager.Install(m.offer(p)...))
}

func (m *machine) install(p product) string {
	m.Helper()
	return m.quietly(m.installing(p))
}

// establish installs a product, and waits until it has passed its trial.
func (m *machine) establish(p product) {
	m.Helper()
	m.install(p)
	m.settled(p.version)
}

// installFails runs an upgrade whose script fails. dnf reports that but exits 0.
func (m *machine) installFails(p product, phrases ...string) string {
	m.Helper()
	result := m.try(m.installing(p))
	if m.format == artifact.Deb && result.Status == 0 {
		m.Fatalf("the upgrade succeeded:\n%s", result.Output)
	}
	m.says(result.Output, phrases...)
	return result.Output
}

func (m *machine) reinstalling(files []string) string {
	return m.pick("apt-get -yq install --reinstall ", "dnf -yq --releasever=1 --disablerepo='*' reinstall ") + words(files)
}

func (m *machine) removing(names ...string) string { return words(m.manager.Remove(names...)) }

func (m *machine) purging(names ...string) string {
	return m.pick("apt-get -yq purge "+words(names), m.removing(names...))
}

func (m *machine) try(script string) sandbox.Result {
	m.Helper()
	ctx, cancel := context.WithTimeout(m.Context(), 2*patience)
	defer cancel()
	result, err := m.box.Run(ctx, "sh", "-ec", script)
	if err != nil {
		m.Fatalf("%s: %v\n%s", script, err, result.Output)
	}
	result.Output = strings.TrimSpace(result.Output)
	return result
}

// run runs shell commands that must succeed.
func (m *machine) run(script string) string {
	m.Helper()
	result := m.try(script)
	if result.Status != 0 {
		m.Fatalf("%s: exit %d\n%s", script, result.Status, result.Output)
	}
	return result.Output
}

// quietly is run for a package manager, which may exit 0 although a script failed.
func (m *machine) quietly(script string) string {
	m.Helper()
	output := m.run(script)
	for _, noise := range []string{"scriptlet failed", "not found", "No such file", "parameter not set", "unbound variable", "Failed to", "cannot "} {
		if strings.Contains(output, noise) {
			m.Fatalf("%s printed %q:\n%s", script, noise, output)
		}
	}
	return output
}

// fails runs commands that must fail, and print each phrase.
func (m *machine) fails(script string, phrases ...string) {
	m.Helper()
	result := m.try(script)
	if result.Status == 0 {
		m.Fatalf("%s succeeded:\n%s", script, result.Output)
	}
	m.says(result.Output, phrases...)
}

func (m *machine) says(output string, phrases ...string) {
	m.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			m.Fatalf("want %q in:\n%s", phrase, output)
		}
	}
}

func (m *machine) omits(output string, phrases ...string) {
	m.Helper()
	for _, phrase := range phrases {
		if strings.Contains(output, phrase) {
			m.Fatalf("want no %q in:\n%s", phrase, output)
		}
	}
}

// want checks what commands print, whatever their status.
func (m *machine) want(script string, lines ...string) {
	m.Helper()
	if got, want := m.try(script).Output, strings.Join(lines, "\n"); got != want {
		m.Fatalf("%s printed:\n%s\nwant:\n%s", script, got, want)
	}
}

// await repeats commands until they succeed.
func (m *machine) await(script string) {
	m.Helper()
	var result sandbox.Result
	if !eventually(func() bool { result = m.try(script); return result.Status == 0 }) {
		m.Fatalf("gave up on %s:\n%s", script, result.Output)
	}
}

// eventually asks less and less often, to leave the cores to the other tests.
func eventually(done func() bool) bool {
	began := time.Now()
	for !done() {
		if time.Since(began) > patience {
			return false
		}
		time.Sleep(min(200*time.Millisecond+time.Since(began)/5, time.Second))
	}
	return true
}

// reboot cuts the power.
func (m *machine) reboot() {
	m.Helper()
	check(m, m.box.Reboot(m.Context()))
}

// dropIn adds an administrator's settings to the service.
func (m *machine) dropIn(settings string) {
	m.Helper()
	const file = "/etc/systemd/system/acme.service.d/local.conf"
	check(m, m.box.WriteFile(m.Context(), file, 0o644, strings.NewReader(settings)))
	m.run("systemctl daemon-reload")
}

// crash kills the service's main process, as a fault of its own would.
func (m *machine) crash(name string) {
	m.Helper()
	m.run("pid=$(systemctl show --value -p MainPID " + name + `); [ "$pid" != 0 ]; kill -KILL "$pid"`)
}

func (m *machine) write(name, content string) {
	m.Helper()
	check(m, m.box.WriteFile(m.Context(), name, 0o755, strings.NewReader(content)))
}

// serves waits until the service answers with a version.
func (m *machine) serves(version string) {
	m.Helper()
	m.await(`[ "$(acme ping)" = ` + version + ` ]`)
}

// ping asks the version of the service that answers on /run/NAME.sock.
func ping(name string) string {
	return "AGENT_SOCKET=/run/" + name + ".sock /opt/acme/current/bin/agent ping"
}

// answers is serves for a service that answers on /run/NAME.sock.
func (m *machine) answers(name, version string) {
	m.Helper()
	m.await(`[ "$(` + ping(name) + `)" = ` + version + ` ]`)
}

// settled waits until the service runs a version that has passed its trial, and ctl has nothing left to do.
func (m *machine) settled(version string) {
	m.Helper()
	m.serves(version)
	m.idle()
	m.passed(version)
}

// idle waits until ctl has nothing running in the background.
func (m *machine) idle() {
	m.Helper()
	m.await(nothingInBackground)
}

// sound checks the package database, and the files against it.
func (m *machine) sound(version string) {
	m.Helper()
	m.want(m.pick(
		`dpkg --audit; ls /var/lib/dpkg/updates; dpkg --verify acme; dpkg-query -W -f '${Status} ${Version}' acme`,
		`rpm --verifydb; rpm -V acme; rpm -q --qf 'install ok installed %{EVR}' acme`,
	), "install ok installed "+version+"-1")
}

// keeps checks the versions on disk.
func (m *machine) keeps(versions ...string) {
	m.Helper()
	slices.Sort(versions)
	m.await("! ls -d /opt/acme/versions/.old.*")
	m.want(`ls -A /opt/acme/versions | grep -vx added | sed 's/-1\.[0-9]*$//'`, versions...)
}

// spawn starts commands in the background. The result waits for them, and returns what they printed.
func (m *machine) spawn(script string) func() string {
	m.Helper()
	var output strings.Builder
	command := m.box.Command(m.Context(), "sh", "-ec", script)
	command.Stdout, command.Stderr = &output, &output
	check(m, command.Start())
	return func() string {
		m.Helper()
		if err := command.Wait(); err != nil {
			m.Fatalf("%s: %v\n%s", script, err, &output)
		}
		return output.String()
	}
}

// reading starts a program that keeps opening the active version's files. The
// result stops it, and checks that no open failed.
func (m *machine) reading(command string) func() {
	m.Helper()
	m.run("rm -f /tmp/reader*")
	wait := m.spawn(command)
	m.await("[ -e /tmp/reader.started ]")
	return func() {
		m.Helper()
		m.run("touch /tmp/reader.stop")
		wait()
		m.want("head /tmp/reader", "done")
	}
}

// working starts a job in a thread of the service, which "acme busy" knows of. The
// result ends it, and checks that the service lived to report it.
func (m *machine) working(version string) func() {
	m.Helper()
	m.run("rm -f /tmp/job.*")
	wait := m.spawn("acme run sh -c 'touch /tmp/job.started; until [ -e /tmp/job.stop ]; do sleep 0.2; done'")
	m.await("[ -e /tmp/job.started ]")
	return func() {
		m.Helper()
		m.run("touch /tmp/job.stop")
		m.says(wait(), "job finished on "+version+" with status 0")
	}
}

const (
	// pastGrace is longer than ctl leaves a job to send its result. A restart that ctl did not hold comes sooner.
	pastGrace = "sleep 4"

	// untilGo holds a shell until the test lets it go on.
	untilGo = "until [ -e /tmp/go ]; do sleep 0.2; done"

	nothingInBackground = "! systemctl list-units --no-legend '*-ctl*' | grep ."

	reader = "acme-reader /tmp/reader"
	// launchingReader also keeps starting the product's command.
	launchingReader = reader + " acme"
	mainPID         = "systemctl show --value -p MainPID acme"
)
