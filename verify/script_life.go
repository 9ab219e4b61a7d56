package verify

import (
	"iter"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// passage is one event of the package's life on a newly installed system.
type passage struct {
	scriptlet.Passage
	on *newMachine
}

// live takes the package through its life on each promised system. With no promise, it uses
// one machine that has whatever some release has.
func (s *installed) live(p *pass) (life []*passage) {
	if len(s.Scripts) == 0 && (s.previous == nil || len(s.previous.Scripts) == 0) || s.essential() {
		return nil
	}
	releases := p.promisedSystems()
	if len(releases) == 0 {
		releases = []system.OSRelease{{}}
	}
	var earlier *scriptlet.Release
	if s.previous != nil {
		earlier = &scriptlet.Release{Simulator: s.previous.Simulator, Payload: s.previous.payload}
	}
	own := scriptlet.Release{Simulator: s.Simulator, Payload: s.payload}
	for _, release := range releases {
		machine := s.newMachine(p, release)
		for _, event := range own.Live(machine.answers(), earlier) {
			life = append(life, &passage{event, machine})
		}
	}
	return life
}

// payload finds the file that the package unpacks at a real path.
func (s *installed) payload(name string) *artifact.File {
	entry := s.view.Get(name)
	if entry == nil || entry.Scripted || entry.Package == nil || entry.Role == artifact.Ghost ||
		entry.Package != s.Package && s.Files.Get(entry.Shipped) == nil {
		return nil
	}
	return entry.File
}

// everyRunOfLife lists the runs of the package's own scripts.
func (s *installed) everyRunOfLife() iter.Seq[*scriptlet.Run] {
	return func(yield func(*scriptlet.Run) bool) {
		for _, in := range s.life() {
			for i := range in.Runs {
				if !in.Runs[i].Earlier && !yield(&in.Runs[i]) {
					return
				}
			}
		}
	}
}

// neverReaches reports whether the tests before a command of an upgrade are false on every promised
// system. What an administrator or a running program may have left makes none of them false.
func (s *installed) neverReaches(at site) bool {
	upgraded := false
	for run := range s.everyRunOfLife() {
		if run.Event != system.Upgrade || run.Kind != at.run.Kind {
			continue
		}
		upgraded = true
		if run.Unseen() || run.Failure != nil || run.AskedOfState || slices.ContainsFunc(run.Commands,
			func(other *shelleval.Command) bool {
				return other.Place == at.Place && other.Text == at.Text && !other.Unlikely
			}) {
			return false
		}
	}
	return upgraded
}
