package model_test

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox/sandboxtest"
	"github.com/pkgtool/pkgtool/scripts/model"
	"github.com/pkgtool/pkgtool/scripts/model/linux"
)

// TestReplay keeps the fake honest. It plays PKGTOOL_MODEL_REPLAYS sequences on
// it and under a real systemd, and after each event waits for the real machine
// to come to the state in which the fake one came to rest.
func TestReplay(t *testing.T) {
	sandboxtest.Need(t)
	fixtures.Need(t, "dpkg", "dnf")
	snapshot := string(fixtures.Must(os.ReadFile("testdata/snapshot.sh"))(t))
	first := setting(t, "PKGTOOL_MODEL_SEED", "1")
	for seed := first; seed < first+setting(t, "PKGTOOL_MODEL_REPLAYS", "4"); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			sequence := unhurried(model.Generate(seed, linux.Formats...))
			fake := &recorder{Machine: linux.Boot(today, sequence.Setup, seed, nil), snapshot: snapshot}
			defer fake.Close()
			if found := model.Play(sequence, fake, io.Discard); found != nil {
				t.Fatalf("%s\n%s", found, sequence)
			}
			box := bootReal(t, sequence.Setup)
			for _, step := range fake.steps {
				if step.Kind == model.Wait {
					box.await(snapshot, step.states)
				} else {
					box.do(step.Event)
				}
			}
		})
	}
}

// unhurried takes the races out of a sequence, since their winner depends on the machine's speed.
func unhurried(s model.Sequence) model.Sequence {
	var events []model.Event
	for _, e := range s.Events {
		e.CutAt, e.Power, e.ByService = 0, false, false
		if e.Kind != model.Wait && e.Condition != model.Swamped {
			events = append(events, e, model.Event{Kind: model.Wait, For: 2 * time.Minute})
		}
	}
	return model.Sequence{Setup: s.Setup, Events: events}
}

// recorder notes the events that the fake machine is given.
type recorder struct {
	*linux.Machine
	snapshot string
	steps    []step
}

type step struct {
	model.Event
	// states has those seen at the end of a wait. A crash loop has several.
	states []string
}

func (r *recorder) Do(e model.Event) model.Outcome {
	outcome, s := r.Machine.Do(e), step{Event: e}
	for i := 0; e.Kind == model.Wait && i < 20; i++ {
		r.Machine.Do(model.Event{Kind: model.Wait, For: 450 * time.Millisecond})
		if state := r.Shell(r.snapshot); !slices.Contains(s.states, state) {
			s.states = append(s.states, state)
		}
	}
	r.steps = append(r.steps, s)
	return outcome
}

// realMachine is a container.
type realMachine struct {
	*testing.T
	box       *sandbox.Container
	setup     model.Setup
	manager   sandbox.Manager
	installed model.Release
}

func bootReal(t *testing.T, setup model.Setup) *realMachine {
	box := sandboxtest.Start(t, "mkdir /var/lib/world")
	manager := fixtures.Must(box.Manager(t.Context(), artifact.Format(setup.Format)))(t)
	return &realMachine{T: t, box: box, setup: setup, manager: manager}
}

// run runs a command. Whether it fails shows in the state.
func (m *realMachine) run(argv ...string) {
	m.Log(fixtures.Must(m.box.Run(m.Context(), argv...))(m).Output)
}

func (m *realMachine) do(e model.Event) {
	m.Log(e)
	switch e.Kind {
	case model.Install:
		m.install(e)
	case model.Remove, model.Purge:
		if m.installed = (model.Release{}); m.setup.Format == "deb" {
			m.run("dpkg", "--"+string(e.Kind), "acme-second", "acme-main", "acme")
		} else {
			m.run(m.manager.Remove("acme")...)
		}
	case model.Rollback, model.Activate, model.Collect:
		m.run("/opt/acme/ctl", string(e.Kind))
	case model.StartUp, model.Stop, model.Restart, model.Disable:
		m.run("systemctl", string(e.Kind), e.Service)
	case model.Reboot, model.PowerCut:
		if err := m.box.Reboot(m.Context()); err != nil {
			m.Fatal(err)
		}
	case model.Begin:
		if m.run("touch", "/var/lib/world/"+string(e.Condition)); e.Condition == model.Broken {
			m.run("systemctl", "kill", "--signal=KILL", model.Second)
		}
	case model.Finish:
		m.run("rm", "/var/lib/world/"+string(e.Condition))
	case model.EditConfig:
		m.run("sh", "-c", `printf %s "$0" >/etc/acme/acme.conf`, e.Content)
	case model.AddFile:
		file, write := "/opt/acme/current/"+e.Path, `printf %s "$2" >"$1"`
		if e.Replace {
			write = `printf %s "$2" >"$1.new" && mv -T "$1.new" "$1"`
		}
		m.run("sh", "-c", `mkdir -p "$0" && `+write, path.Dir(file), file, e.Content)
	default:
		m.Fatalf("the replay cannot %s", e)
	}
}

// install builds the release as it is, where the fake machine stamps a blank.
func (m *realMachine) install(e model.Event) {
	sources := model.Sources(m.setup, e.Release, true)
	for name, text := range sources {
		sources[name] = e.Release.Stamp().Replace(text)
	}
	var files []string
	for _, file := range fixtures.Must(today.Make(m.TempDir(), m.setup.Format, sources))(m) {
		files = append(files, "/srv/"+filepath.Base(file))
		if err := m.box.CopyIn(m.Context(), file, files[len(files)-1]); err != nil {
			m.Fatal(err)
		}
	}
	command := m.manager.Install(files...)
	if m.setup.Format == "deb" {
		// In the order of their names, the members come first.
		if !e.MembersFirst {
			slices.Reverse(files)
		}
		if m.setup.Split && !e.Release.Second {
			m.run("dpkg", "--remove", "acme-second")
		}
		command = append([]string{"dpkg", "--install"}, files...)
	} else if m.installed == e.Release {
		command[slices.Index(command, "install")] = "reinstall"
	}
	m.run(command...)
	m.installed = e.Release
}

// await waits for one of the states. The limit is generous, because only a failure meets it.
func (m *realMachine) await(snapshot string, states []string) {
	for deadline := time.Now().Add(5 * time.Minute); ; time.Sleep(700 * time.Millisecond) {
		state := fixtures.Must(m.box.Run(m.Context(), "sh", "-c", snapshot))(m).Output
		if slices.Contains(states, state) {
			return
		} else if time.Now().After(deadline) {
			m.run("cat", "/opt/acme/.state/log")
			m.Fatalf("the real machine stays at\n%s\nbut the fake one came to\n%s", state, strings.Join(states, "or\n"))
		}
	}
}
