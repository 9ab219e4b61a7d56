package verify

import (
	"fmt"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/supply"
)

// needs is what some of a package's relations ask of the system, beyond the
// packages of the view. Its answers leave out the view's own files.
type needs struct {
	// relations are those that no package of the view meets.
	relations []artifact.Relation
	releases  []system.OSRelease
	promised  bool
	booted    bool
	// binding is set if a library must come with whichever alternative is taken.
	binding bool
	// own is the package's name. What a table says of that name is about another build of it.
	own string

	installed []*supply.Machine
	whole     *needs
	verdicts  map[[2]string]verdict
}

// verdict is the answer for the worst promised system or, if none is promised, for the best that the package fits.
type verdict struct {
	supply.Answer
	// On names the promised systems of which the answer holds.
	On []string
	// Instead is an alternative that meets the dependency and lacks what was asked for.
	Instead string
}

// there reports whether there is no ground for a finding.
func (v verdict) there() bool { return v.State >= supply.Likely }

// absent reports whether there is ground for an error.
func (v verdict) absent() bool { return v.State == supply.Absent }

// evidence says in a line why something is absent, or what leaves it unknown.
func (v verdict) evidence(name string) string {
	text := "neither a minimal system nor a dependency has " + name
	if len(v.Unseen) > 0 {
		text = fmt.Sprintf("%s could only come from %s, whose files are not known", name, listed(v.Unseen))
	}
	if v.Instead != "" {
		text = fmt.Sprintf("the alternative %s meets the dependency, and does not bring %s", v.Instead, name)
	}
	if len(v.On) > 0 {
		text = "on " + listed(v.On) + ", " + text
	}
	if v.Package != "" {
		text += "; it is in " + v.Package
	}
	if v.ByRule && v.Package != "" {
		text += ", going by another release's table or Debian's naming rule"
	}
	return text
}

// needsOf follows a package's relations of some kinds, and from there every hard one, through the view.
func needsOf(p *pass, pkg *inventory.Package, kinds ...artifact.RelationKind) *needs {
	n := &needs{own: pkg.Name, releases: p.promisedSystems(), verdicts: map[[2]string]verdict{}}
	if n.promised = len(n.releases) > 0; !n.promised {
		n.releases = assumedSystems(p)
	}
	seen := map[*inventory.Package]bool{pkg: true}
	for queue := []*inventory.Package{pkg}; len(queue) > 0; queue, kinds = queue[1:], hardRelations {
		for _, relation := range queue[0].Relations {
			if !slices.Contains(kinds, relation.Kind) {
				continue
			}
			providers := providersOf(p, relation)
			if len(providers) == 0 {
				n.relations = append(n.relations, relation)
			}
			for _, provider := range providers {
				if !seen[provider] {
					seen[provider], queue = true, append(queue, provider)
				}
			}
		}
	}
	return n
}

// systemsOfFormat lists the releases that a promise could bind the view to.
func systemsOfFormat(p *pass) []system.OSRelease {
	return slices.DeleteFunc(system.OSReleases(), func(release system.OSRelease) bool {
		return release.System != p.System && (p.System.Installs() || release.System.OS.Name != p.OS)
	})
}

// assumedSystems stands in for a promise: the releases that have a table or, failing that, the newest.
func assumedSystems(p *pass) (assumed []system.OSRelease) {
	var newest []system.OSRelease
	for _, release := range systemsOfFormat(p) {
		if _, exact := supply.Table(release); exact {
			assumed = append(assumed, release)
		}
		newest = []system.OSRelease{release}
	}
	if assumed == nil {
		return newest
	}
	return assumed
}

// onBoot is the same needs on a whole machine, which has its service manager, and not in the smallest container.
func (n *needs) onBoot() *needs {
	if n.whole == nil {
		n.whole = &needs{
			relations: n.relations, releases: n.releases, promised: n.promised, booted: true, own: n.own,
			verdicts: map[[2]string]verdict{},
		}
	}
	return n.whole
}

// machines has one for each promised system. With no promise, they are those that lack the fewest dependencies.
func (n *needs) machines() []*supply.Machine {
	if n.installed != nil {
		return n.installed
	}
	install := supply.Minimal
	if n.booted {
		install = supply.Booted
	}
	for _, release := range n.releases {
		n.installed = append(n.installed, install(release, n.relations))
	}
	if !n.promised && len(n.installed) > 0 {
		doubt := func(m *supply.Machine) int { return len(m.Unseen()) + len(m.Lacking()) }
		least := doubt(slices.MinFunc(n.installed, func(a, b *supply.Machine) int { return doubt(a) - doubt(b) }))
		n.installed = slices.DeleteFunc(n.installed, func(m *supply.Machine) bool { return doubt(m) > least })
	}
	return n.installed
}

func (n *needs) ask(kind, name string, question func(*supply.Machine, string) supply.Answer) verdict {
	if known, asked := n.verdicts[[2]string{kind, name}]; asked {
		return known
	}
	v := verdict{Answer: supply.Answer{State: supply.Unknown}}
	for i, m := range n.machines() {
		answer := question(m, name)
		if kind == "library" && answer.Package == n.own {
			answer = supply.Answer{State: supply.Unknown, Unseen: m.Unseen()}
			if len(answer.Unseen) == 0 {
				answer.State = supply.Absent
			}
		}
		if i == 0 || answer.State != v.State && answer.State < v.State == n.promised {
			v = verdict{Answer: answer}
		}
		if n.promised && answer.State == v.State {
			v.On = append(v.On, m.Release.Title)
		}
		if !n.promised && v.there() {
			break
		}
	}
	n.verdicts[[2]string{kind, name}] = v
	return v
}

// program takes a bare name or an absolute path.
func (n *needs) program(name string) verdict {
	return n.ask("program", name, (*supply.Machine).Program)
}

func (n *needs) library(soname string) verdict {
	key := [2]string{"library", soname}
	if known, asked := n.verdicts[key]; asked {
		return known
	}
	v := n.ask("library", soname, (*supply.Machine).Library)
	if !n.binding || !v.there() {
		return v
	}
	// With or without a promise, an alternative claims that the package works with it.
	for _, release := range n.releases {
		if choice := supply.ChoiceWithout(release, n.relations, soname); choice != "" {
			v = verdict{Answer: supply.Answer{Package: v.Package}, On: []string{release.Title}, Instead: choice}
			n.verdicts[key] = v
			break
		}
	}
	return v
}

func (n *needs) path(name string) verdict { return n.ask("path", name, (*supply.Machine).Path) }

// installs asks after a package by Debian's name for it.
func (n *needs) installs(name string) verdict {
	return n.ask("package", name, func(m *supply.Machine, name string) supply.Answer {
		return supply.Answer{State: m.Package(name), Unseen: m.Unseen()}
	})
}

// unseenPackages lists the dependencies whose files are not known on some machine.
func (n *needs) unseenPackages() (names []string) {
	for _, m := range n.machines() {
		names = append(names, m.Unseen()...)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// mayCreate reports whether a dependency's scripts may make accounts, or files that no index lists.
func (n *needs) mayCreate() bool {
	return n.some((*supply.Machine).MayCreate)
}

// some reports whether something holds of any of the machines.
func (n *needs) some(holds func(*supply.Machine) bool) bool {
	return slices.ContainsFunc(n.machines(), holds)
}
