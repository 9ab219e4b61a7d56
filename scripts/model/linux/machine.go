// Package linux is a fake machine for the model: systemd, dpkg or rpm, /proc and
// the tools that the scripts use. It runs the packages that pkgtool really built.
// Whatever it is asked and does not know, it refuses with a panic.
package linux

import (
	"fmt"
	"io"
	"math/rand/v2"
	"time"

	"github.com/pkgtool/pkgtool/scripts/model"
	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

// Formats are what a Machine installs.
var Formats = []string{"deb", "rpm"}

// The places that docs/upgrades.md and the model's product give.
const (
	prefix     = "/opt/acme"
	configFile = "/etc/acme/acme.conf"
	world      = "/var/lib/world/"
)

var baseDirectories = []string{
	"/dev", "/etc", wantsDirectory, "/opt", "/tmp", "/usr", "/usr/bin", "/usr/lib", "/usr/lib/systemd",
	"/usr/lib/systemd/system", "/usr/local/lib", "/var/lib/dpkg", "/var/lib/rpm", world,
}

// Machine implements model.Machine.
type Machine struct {
	*kernel.Kernel
	// Verbose has the log show every program that starts.
	Verbose bool
	setup   model.Setup
	builder *Builder
	manager manager
	systemd *systemd
	// admin reads and writes files from outside any task.
	admin *kernel.Process
	// journal takes what every process prints.
	journal *kernel.File
	boots   int
	booted  time.Duration
	log     io.Writer
	history
}

// Boot starts a machine. Its speed depends on seed. It tells log, which may be nil, what happens.
func Boot(builder *Builder, setup model.Setup, seed uint64, log io.Writer) *Machine {
	k := &kernel.Kernel{Root: &kernel.Node{Kind: kernel.Directory, Mode: 0o755}}
	k.ForkCost = time.Duration(200+rand.New(rand.NewPCG(seed, 1)).IntN(800)) * time.Microsecond
	m := &Machine{Kernel: k, setup: setup, builder: builder, journal: kernel.Pipe(""), log: log}
	m.admin = &kernel.Process{Kernel: k, Dir: k.Root}
	k.OnExec, k.OnPut = m.noteExec, m.notePut
	for _, dir := range baseDirectories {
		must(m.admin.MkdirAll(dir))
	}
	database := newDatabase()
	query := programs{"rpm": database.query}
	if m.manager = (rpm{database}); setup.Format == "deb" {
		m.manager = &dpkg{database, map[string]bool{}, map[string]*pack{}}
		query = programs{"dpkg-query": database.query}
	}
	for _, tools := range []programs{fileTools, textTools, processTools, m.systemdTools(), query} {
		for name, program := range tools {
			m.place("/usr/bin/"+name, &kernel.Node{Mode: 0o755, Program: program})
		}
	}
	m.place("/bin", link("usr/bin"))
	m.place("/dev/null", &kernel.Node{Kind: kernel.Device})
	m.place("/proc", m.proc())
	m.boot()
	return m
}

func (m *Machine) place(path string, node *kernel.Node) { m.Put(m.admin.Find(path, false), node) }

func (m *Machine) boot() {
	m.boots++
	m.booted = m.Now
	m.place("/run", m.New(kernel.Directory, 0o755, ""))
	for _, dir := range []string{"/run/systemd/system", "/run/sysctl/kernel/random", "/run/namespaces"} {
		must(m.admin.MkdirAll(dir))
	}
	m.place("/run/sysctl/kernel/random/boot_id", file(fmt.Sprintf("b007-%d\n", m.boots)))
	for _, name := range []string{"mnt", "net", "user"} {
		m.place("/run/namespaces/"+name, file(""))
	}
	m.SyncAll()
	m.systemd = &systemd{Machine: m}
	m.Start(nil, m.systemd.main)
	m.Run(1500*time.Millisecond, nil)
}

// reboot ends every process at once. Unless the power is cut, the disk is then flushed.
func (m *Machine) reboot(powerCut bool) {
	for _, u := range m.systemd.units {
		m.endRun(u.group(), model.ByAdmin)
	}
	if m.Halt(); powerCut {
		m.LoseUnsynced()
		m.noteSwap(true)
	}
	m.Now += time.Second
	m.boot()
}

// Close frees the machine's tasks.
func (m *Machine) Close() { m.Halt() }

func (m *Machine) trace(format string, args ...any) {
	if m.log == nil {
		return
	}
	for _, line := range lines(m.journal.ReadAll()) {
		fmt.Fprintf(m.log, "%9s    | %s\n", "", line)
	}
	if format != "" {
		fmt.Fprintf(m.log, "%9.3f    %s\n", m.Now.Seconds(), fmt.Sprintf(format, args...))
	}
}
