package verify

import (
	"fmt"
	"path"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/layout"
)

var bundlePath = Rule{ID: "bundle-path", Severity: Error, check: func(p *pass) {
	for _, bundle := range p.Bundles {
		for _, entry := range p.Entries {
			named := entry.PrefixPaths
			if !artifact.Within(bundle.Prefix, entry.Path) {
				named = inventory.PathsUnder(bundle.Prefix, entry.Path, entry.Text())
			}
			for _, name := range named {
				if !artifact.Within(bundle.Meta(), entry.Path) && !isSample(entry.Path) && !recordsBuild(entry.Path) {
					checkPrefixPath(p, bundle, entry, name)
				}
			}
		}
	}
}}

// recordsBuild recognises the modules in which CPython and Ruby note how they were configured.
// Both work out their real place as they start.
func recordsBuild(name string) bool {
	base := path.Base(name)
	return strings.HasPrefix(base, "_sysconfig") || base == "rbconfig.rb" || base == "python-config.py" ||
		base == "pyvenv.cfg" || base == "build-details.json"
}

func checkPrefixPath(p *pass, bundle layout.Bundle, from *inventory.Entry, name string) {
	rest, within := strings.CutPrefix(name, bundle.Prefix+"/")
	meant := p.Find(bundle.Current() + "/" + rest)
	if !within || meant == nil || p.Find(name) != nil || isLinkedByScript(p, name) {
		return
	}
	// One link at the first missing step serves all that lies below it.
	link := name
	for p.Find(path.Dir(link)) == nil {
		link = path.Dir(link)
	}
	isSettings := from.Role.IsConfig() || inventory.IsConfigName(from.Path) || unitfile.Wanted(from.Path)
	p.reportFile(from, Finding{
		Severity: errorIf(isSettings || meant.Kind == artifact.Regular),
		Message: fmt.Sprintf("This names a path in %s, which is not there: the bundle's files are under %s.",
			link, bundle.Current()),
		Evidence: []string{fmt.Sprintf("%s names %s", from.Shipped, name)},
		Fix:      linkFix(link, bundle.Current()+strings.TrimPrefix(link, bundle.Prefix)),
	})
}

// isLinkedByScript is isMade without what a bundle's own scripts may write anywhere under the prefix.
func isLinkedByScript(p *pass, name string) bool {
	for _, pkg := range p.Packages {
		for _, change := range p.Made(pkg).Changes {
			if string(change.Path) == name {
				return true
			}
		}
	}
	return false
}

// stablePath is the name of an installed file that stays the same from one version to the next.
func stablePath(p *pass, name string) string {
	if bundle, staged := p.Bundle(name); staged {
		return bundle.Current() + strings.TrimPrefix(name, bundle.Dist())
	}
	return name
}

func linkFix(link, target string) string {
	return fmt.Sprintf("Name %s instead, or add the entry `{type: symlink, src: %[1]s, dst: %s}` to `contents`.",
		target, link)
}
