package supply

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/index"
)

// State says whether a machine has something. A greater one is better.
type State int

// The states.
const (
	// Absent means that nothing on the machine can have it.
	Absent State = iota
	// Unknown means that only something whose files are not known could.
	Unknown
	// Likely means that a dependency has it unless another alternative is taken, has
	// files in its directory, or is named for it. It is no ground for a finding.
	Likely
	Present
)

// Answer is what is known of one program, library or path.
type Answer struct {
	State State
	// Package supplies it or, if it is Absent or Unknown, would. It may be empty.
	Package string
	// Unseen lists the dependencies that leave it Unknown.
	Unseen []string
	// ByRule is set if the answer rests on another release's table or on a naming rule.
	ByRule bool
}

// Program looks for a command on root's PATH, or at an absolute path.
func (m *Machine) Program(program string) Answer {
	name, base := path.Base(program), m.Release.System.Base
	if path.IsAbs(program) && !system.IsProgramDir(path.Dir(program)) {
		if base.HasProgram(program) {
			return Answer{State: Present}
		}
		return m.Path(program)
	}
	places := []index.Place{index.Place(index.UsrBin + name), index.Place(index.UsrSbin + name)}
	if !m.exact && (base.HasProgram(name) || m.booted && base.HasWhenBooted(name)) ||
		slices.ContainsFunc(m.capabilities, func(required string) bool { return path.Base(required) == name }) {
		return Answer{State: Present}
	}
	if answer, found := m.find(places...); found {
		return answer
	}
	if m.table == 0 {
		return Answer{}
	}
	owner := m.table.Owner(places...)
	if owner == nil {
		if pkg := m.alternative(name); pkg != "" {
			return Answer{State: Likely, Package: pkg, ByRule: true}
		}
	}
	answer := m.notFound(owner, m.unseenBeyondLibraries())
	switch {
	// Distributions mostly agree on the name of a program's package.
	case slices.Contains(m.unseen, name), owner != nil && slices.Contains(m.unseen, owner.Name):
		answer.State = Likely
	case owner == nil && slices.Contains(alternativeNames, name) && m.hasExtraPrograms():
		answer.State = Unknown
	// A required file comes with the rest of its package, and with that package's dependencies.
	case owner != nil && slices.ContainsFunc(m.capabilities, func(required string) bool {
		place, _ := index.PlaceOf(required)
		return slices.Contains(owner.Places(), place)
	}):
		answer.State = Likely
	}
	return answer
}

// alternativeNames are commands that update-alternatives makes from programs of quite another name.
var alternativeNames = strings.Fields(`cc c++ c89 c99 vi view ex editor pager mail mailx nawk rsh rlogin rcp js
	netcat www-browser x-www-browser gnome-www-browser x-terminal-emulator x-window-manager x-session-manager`)

// alternative finds the package that links a command onto PATH as it is installed, which no index
// shows. By convention that package provides the name, or has a program such as NAME.basic or NAME8.2.
func (m *Machine) alternative(name string) string {
	if virtual := m.table.Package(name); virtual != nil {
		for _, provider := range virtual.Providers() {
			if m.packages[provider] != nil {
				return provider
			}
		}
	}
	found := ""
	for place, owners := range m.places {
		suffix, extends := strings.CutPrefix(string(place[1:]), name)
		isVariant := extends && place.IsProgram() && suffix != "" && strings.ContainsAny(suffix[:1], ".-0123456789")
		if (isVariant || place == index.Place(index.PrivateBin+name)) && (found == "" || owners[0].Name < found) {
			found = owners[0].Name
		}
	}
	return found
}

func (m *Machine) hasExtraPrograms() bool {
	for place, owners := range m.places {
		if place.IsProgram() && !m.isStandard(owners[0].Name) {
			return true
		}
	}
	return false
}

// Library looks for a soname in the directories that ld.so always searches.
func (m *Machine) Library(soname string) Answer {
	if system.BaseLibrary(soname) || slices.ContainsFunc(m.capabilities, func(required string) bool {
		return path.Base(required) == soname || strings.HasPrefix(required, soname+"(")
	}) || slices.Contains(m.unseen, soname) {
		return Answer{State: Present}
	}
	places := []index.Place{index.Place(index.Libraries + soname), index.Place(index.UsrLib + soname)}
	if answer, found := m.find(places...); found {
		return answer
	}
	if m.table == 0 {
		return Answer{}
	}
	// The tables leave out the file that a soname link leads to. BLAS and its like provide their soname.
	if shorter := strings.TrimSuffix(soname, path.Ext(soname)); strings.Contains(shorter, ".so.") {
		if answer := m.Library(shorter); answer.State >= Likely && m.table.Owner(places...) == nil {
			return Answer{State: Likely, Package: answer.Package}
		}
	}
	if pkg := m.alternative(soname); pkg != "" {
		return Answer{State: Likely, Package: pkg}
	}
	if pkg := m.otherBuild(soname); pkg != "" {
		return Answer{State: Likely, Package: pkg, ByRule: true}
	}
	owner := m.table.Owner(places...)
	var unseen []string
	for _, name := range m.unseen {
		switch {
		case IsNamedFor(name, soname), owner != nil && name == owner.Name:
			return Answer{State: Likely, Package: name, ByRule: true}
		case !isForOtherABI(name, soname):
			unseen = append(unseen, name)
		}
	}
	answer := m.notFound(owner, unseen)
	if answer.Package == "" && m.Release.System.Base.Indexed && !m.exact {
		answer.Package = LibraryPackage(soname)
	}
	switch {
	// Debian's minimal system stands in for that of a release whose own is not known.
	case !m.exact && owner != nil && m.isStandard(owner.Name):
		answer.State = Unknown
	// Such a package adds directories to the search, and the tables do not say what is in them.
	case owner == nil && slices.ContainsFunc(m.places["eld.so.conf.d"], func(pkg *index.Package) bool {
		return !m.isStandard(pkg.Name)
	}):
		answer.State = Unknown
	}
	return answer
}

// fullVersion matches a soname such as libdns-9.18.33-1.so, which changes with each update of its package.
var fullVersion = regexp.MustCompile(`^(.+?-\d+\.\d+\.)\d.*\.so$`)

// otherBuild finds the package that had such a library, of the same series, when the table was made.
func (m *Machine) otherBuild(soname string) (found string) {
	parts := fullVersion.FindStringSubmatch(soname)
	if parts == nil {
		return ""
	}
	for place, owners := range m.places {
		if strings.HasPrefix(string(place), index.Libraries+parts[1]) {
			found = max(found, owners[0].Name)
		}
	}
	return found
}

func (m *Machine) find(places ...index.Place) (best Answer, found bool) {
	for _, place := range places {
		for _, owner := range m.places[place] {
			if state := m.Package(owner.Name); state > best.State {
				best = Answer{State: state, Package: owner.Name, ByRule: !m.exact || owner.Is(index.Inherited)}
			}
		}
	}
	return best, best.State != Absent
}

// notFound is the answer for what no known package of the machine has.
func (m *Machine) notFound(owner *index.Package, unseen []string) Answer {
	answer := Answer{Unseen: unseen, ByRule: !m.exact}
	if owner != nil && m.Release.System.Base.Indexed {
		answer.Package = owner.Name
	}
	if len(unseen) > 0 {
		answer.State = Unknown
	}
	return answer
}

// unseenBeyondLibraries leaves out library packages, which Debian Policy 8.2 keeps free of programs and configuration.
func (m *Machine) unseenBeyondLibraries() []string {
	return slices.DeleteFunc(slices.Clone(m.unseen), func(name string) bool {
		return m.Release.System.Base.Indexed && isLibraryPackage(name)
	})
}
