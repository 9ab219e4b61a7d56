package verify

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// eachUpgrade makes a rule's check out of one that compares a package with the version it replaces.
func eachUpgrade(check func(s, old *installed)) func(*pass) {
	return eachPackage(func(s *installed) {
		if s.previous != nil {
			check(s, s.previous)
		}
	})
}

// predecessor finds the package that this one upgrades.
func (s *installed) predecessor(earlier []*installed) *installed {
	identity := func(of *installed) string { return cmp.Or(of.Component.Identifier, of.Name) }
	for _, same := range []func(*installed) bool{
		func(old *installed) bool { return identity(old) == identity(s) },
		// A component's name is its directory in the product, which may outlive a change of identifier.
		func(old *installed) bool {
			return s.view.System.HasComponents && (old.Name == s.Name || len(earlier) == 1 && len(s.peers) == 1)
		},
	} {
		if i := slices.IndexFunc(earlier, same); i >= 0 {
			return earlier[i]
		}
	}
	return nil
}

// upgradeFrom lists the commands of the real upgrade: the old version's
// removal scripts among this one's install scripts.
func (s *installed) upgradeFrom(old *installed) []site {
	leaving := slices.Clone(old.Simulate(scriptlet.Scenario{Event: system.Upgrade, Other: s.Version.String()}))
	arriving := slices.Clone(s.Simulate(scriptlet.Scenario{Event: system.Upgrade, Other: old.Version.String()}))
	runs := append(
		slices.DeleteFunc(leaving, func(run scriptlet.Run) bool { return !run.Outgoing() }),
		slices.DeleteFunc(arriving, scriptlet.Run.Outgoing)...)
	slices.SortFunc(runs, func(a, b scriptlet.Run) int { return a.Order - b.Order })
	return s.sitesOf(runs)
}

func checkVersionOrder(s, old *installed) {
	order := s.view.System.Versions.Compare(s.Version, old.Version)
	if order > 0 {
		return
	}
	finding := Finding{
		Severity: Error,
		Message: fmt.Sprintf("%s %s sorts before the previous %s, "+
			"so machines that have that one never take it as an upgrade.", s.Name, s.Version, old.Version),
		Fix: "Choose a later version, mark pre-releases with `~`, or raise the epoch.",
	}
	if order == 0 {
		finding.Message = fmt.Sprintf("%s %s sorts the same as the previous %s, "+
			"so machines that have that one never take it as an upgrade.", s.Name, s.Version, old.Version)
		finding.Fix = "Raise the version or the release."
	}
	s.flag(finding)
}

// eachReplacedFile pairs each file of a package with the one that the previous release had at its path.
func (s *installed) eachReplacedFile(visit func(now, before *inventory.Entry)) {
	for _, now := range s.view.Entries {
		if now.Package != s.Package {
			continue
		}
		if before := s.previous.view.Get(now.Path); before != nil && before.Package != nil && !before.Scripted {
			visit(now, before)
		}
	}
}

func checkTypeChanges(s, old *installed) {
	change, was := s.view.System.Unpacking.TypeChange, map[string]*artifact.File{}
	var changed []*inventory.Entry
	s.eachReplacedFile(func(now, before *inventory.Entry) {
		toLink := before.Kind == artifact.Directory && now.Kind == artifact.Symlink
		toDir := before.Kind == artifact.Symlink && now.Kind == artifact.Directory && !old.leadsToFile(before)
		toFile := before.Kind == artifact.Directory && now.Kind == artifact.Regular && now.Role != artifact.Ghost
		if toLink || toDir || toFile && change.ToFile {
			changed, was[now.Path] = append(changed, now), before.File
		}
	})
	if changed == nil {
		return
	}
	// The scripts meet the old kind of file, and test for it.
	upgrading := *s
	upgrading.files.Get = func(name string) *artifact.File { return cmp.Or(was[name], s.files.Get(name)) }
	upgrading.Simulator = scriptlet.NewSimulator(s.view.System, s.Package.Package, upgrading.files)
	upgrade := upgrading.upgradeFrom(old)
	for _, now := range changed {
		if !s.makesWay(now.Shipped, upgrade) {
			s.flag(Finding{
				Severity: errorIf(change.Certain), Paths: []string{now.Shipped}, Fix: change.Remedy,
				Message: fmt.Sprintf("This path was a %s in %s and is now a %s. %s", was[now.Path].Kind, old.Version,
					now.Kind, change.Outcome),
			})
		}
	}
}

func (s *installed) leadsToFile(link *inventory.Entry) bool {
	target := s.view.Find(link.Path)
	return target != nil && target.Kind != artifact.Directory
}

// makesWay reports whether the scripts deal with what the old version has at a path.
func (s *installed) makesWay(name string, upgrade []site) bool {
	if script, found := s.Script(artifact.RPMPreTrans); found && shelleval.Interpreter(script)[0] == "<lua>" {
		return true
	}
	return slices.ContainsFunc(upgrade, func(at site) bool {
		if only := s.view.System.Unpacking.TypeChange.OnlyScript; only != "" && at.run.Kind != only {
			return false
		}
		named := slices.ContainsFunc(at.Args, func(arg shelleval.Word) bool { return at.Abs(arg) == shelleval.Word(name) })
		return named && (at.Name() == "dpkg-maintscript-helper" || at.Name() == "rmdir") ||
			slices.ContainsFunc(at.changes, func(change scriptlet.Change) bool {
				return change.Kind == scriptlet.Removes && scriptlet.Covers(change.Path, name)
			})
	})
}

func checkOldScripts(s, old *installed) {
	s.checkEarlierScriptFails()
	upgrade := s.upgradeFrom(old)
	flag := func(at site, does string, paths []string, fix string) {
		s.flag(Finding{
			Severity: errorIf(at.Certain), Paths: paths, Fix: fix,
			Message:  fmt.Sprintf("On the upgrade from %s, that version's %s %s.", old.Version, at.File, does),
			Evidence: []string{at.cite()},
		})
	}
	harmful := map[*shelleval.Command]bool{}
	for _, h := range s.removals(upgrade) {
		if h.run.Outgoing() && !h.repaired {
			harmful[h.Command] = true
			flag(h.site, h.does, h.paths,
				"That script is already on your users' machines. Make up for it in a script that runs later: "+
					"postinst, or %posttrans.")
		}
	}
	for i, at := range upgrade {
		for _, d := range old.allDaemons() {
			if at.run.Outgoing() && !harmful[at.Command] && d.Resident && d.namedBy(at, scriptlet.Stop) &&
				old.mayRunUpgrade(d) && interrupts(at, upgrade[:i]) {
				// Only an upgrade that the service runs itself is hurt.
				at.Command = &shelleval.Command{Reach: at.Reach}
				at.Certain = false
				flag(at, fmt.Sprintf("stops %s, which kills the upgrade if the service is running it", d.Name), []string{d.shipped},
					"No new script runs early enough to prevent it. "+
						"Start this one upgrade from outside the service, as with `systemd-run`.")
				break
			}
		}
	}
}

// releasedFor reports whether another artifact of the release serves an architecture.
func (s *installed) releasedFor(arch artifact.Arch) bool {
	return slices.ContainsFunc(s.release, func(view *inventory.View) bool {
		return view.Format == s.view.Format && view.Arch == arch
	})
}

func checkSupportDrop(s, old *installed) {
	flag := func(message, fix string, paths ...string) {
		s.flag(Finding{Severity: Warning, Message: message, Fix: fix, Paths: paths})
	}
	const announce = "Restore it, or waive this finding and tell those users."
	if was, now := old.Component.Identifier, s.Component.Identifier; was != now {
		flag(fmt.Sprintf("The identifier was %s and is now %s, so Installer sees a second product and leaves the "+
			"old version's files behind.", was, now), "Keep the identifier.")
	}
	if was, now := old.Artifact.Product, s.Artifact.Product; was != nil && now != nil {
		for _, arch := range was.HostArchitectures {
			if len(now.HostArchitectures) > 0 && !slices.Contains(now.HostArchitectures, arch) && !s.releasedFor(arch) {
				flag(fmt.Sprintf("%s supported %s Macs and this version does not, so they cannot upgrade.",
					old.Version, arch), announce)
			}
		}
		oldFloor, _ := system.ParseVersion(cmp.Or(was.MinimumOS, "0"))
		if floor, _ := system.ParseVersion(cmp.Or(now.MinimumOS, "0")); floor > oldFloor {
			flag(fmt.Sprintf("The installer now needs macOS %s, so older Macs that took %s cannot upgrade.",
				now.MinimumOS, old.Version), announce)
		}
	}
	glibc := s.glibcNeeded()
	if lost := leftBehind(s.view.System, old.glibcNeeded(), glibc); len(lost) > 0 {
		flag(fmt.Sprintf("The code now needs glibc %s, so it no longer runs on %s, as %s did.", glibc,
			listed(lost), old.Version),
			"Build it on the oldest system that you support, or waive this finding and tell those users.")
	}
	s.eachReplacedFile(func(now, before *inventory.Entry) {
		if before.Role.IsConfig() && !now.Role.IsConfig() && now.Kind == artifact.Regular && now.Role != artifact.Ghost {
			flag(fmt.Sprintf("This was a configuration file in %s and is now an ordinary one, "+
				"so the upgrade overwrites the administrator's edits.", old.Version),
				"Mark it as a configuration file again.", now.Shipped)
		}
	})
}

// glibcNeeded is the oldest glibc that has every symbol version which the package's code asks for.
func (s *installed) glibcNeeded() (floor system.Version) {
	for _, entry := range s.view.Entries {
		if entry.Package != s.Package || entry.Object == nil {
			continue
		}
		if image := entry.Object.Image(s.view.Arch); image != nil && image.ELF != nil {
			for _, need := range image.ELF.VersionNeeds {
				if system.InGlibc(need.Library) && !need.Weak {
					floor = max(floor, system.GlibcFor(need.Version))
				}
			}
		}
	}
	return floor
}

// leftBehind names the systems whose glibc was new enough and no longer is.
func leftBehind(s *system.PackageSystem, was, now system.Version) (titles []string) {
	for _, release := range system.OSReleases() {
		if release.System == s && was <= release.Glibc && release.Glibc < now {
			titles = append(titles, release.Title)
		}
	}
	return titles
}
