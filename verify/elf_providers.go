package verify

import (
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// claims reports whether a package's own metadata says that it holds a library.
func claims(pkg *inventory.Package, soname string) bool {
	return slices.ContainsFunc(related(pkg, artifact.Provides), func(provided artifact.Requirement) bool {
		return provided.Name == soname || strings.HasPrefix(provided.Name, soname+"(")
	}) || slices.ContainsFunc(pkg.Deb.Shlibs, func(line string) bool {
		name, version, _ := strings.Cut(line, " ")
		return soname == name+".so."+version || soname == name+"-"+version+".so"
	})
}

// declares reports whether one of the relations names a package itself.
func (n *needs) declares(name string) bool {
	return slices.ContainsFunc(n.relations, func(relation artifact.Relation) bool {
		return slices.ContainsFunc(relation.AnyOf, func(choice artifact.Requirement) bool { return choice.Name == name })
	})
}

// needsFor is what may supply a file. What is not sure to run may also use what is recommended or suggested.
func needsFor(p *pass, pkg *inventory.Package, sureToRun bool) *needs {
	if sureToRun {
		return suppliersOf(p, pkg).needs
	}
	return suppliersOf(p, pkg).wanted
}
