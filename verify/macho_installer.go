package verify

import (
	"fmt"
	"slices"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/loadgraph"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

func declaredHosts(a *inventory.Artifact) []artifact.Arch {
	if a.Product == nil {
		return nil
	}
	return a.Product.HostArchitectures
}

var hostArchitectures = Rule{ID: "host-architectures", Severity: Error, OS: artifact.Darwin, check: func(p *pass) {
	code := nativeCode(p)
	servesARM := slices.ContainsFunc(p.release, func(view *inventory.View) bool {
		return view.System.HasComponents && view.Arch == artifact.ARM64
	})
	for _, a := range p.Artifacts {
		hosts := declaredHosts(a)
		hasNative := slices.ContainsFunc(code.Native, func(entry *inventory.Entry) bool {
			return entry.Package.Artifact == a
		})
		lacksArch := slices.ContainsFunc(code.Foreign, func(m loadgraph.ForeignCode) bool {
			return m.Package.Artifact == a && m.System == "" && m.Need == loadgraph.Needed
		})
		evidence := []string{"hostArchitectures lists " + listed(hosts)}
		switch {
		case a.Product == nil:
		case len(hosts) > 0 && lacksArch && !hasNative:
			p.report(a, Finding{
				Arch: p.Arch, Evidence: evidence,
				Message: fmt.Sprintf("The Distribution tells Installer that the product is native on %s Macs, "+
					"but the payload has no %s code at all.", p.Arch, p.Arch),
				Fix: fmt.Sprintf("Ship %s code, or take that architecture out of hostArchitectures (in a recipe, "+
					"out of `targets`).", p.Arch),
			})
		case len(hosts) > 0 && !servesARM:
			p.report(a, Finding{
				Severity: Warning, Evidence: evidence,
				Message: "The product is for Intel Macs only. On Apple silicon, Installer asks for Rosetta, " +
					"which Apple is phasing out.",
				Fix: "Release an arm64 or universal package too, and verify them together.",
			})
		case len(hosts) == 0 && p.Arch == artifact.ARM64 && hasNative:
			p.report(a, Finding{
				Severity: Warning, Evidence: []string{"the Distribution has no hostArchitectures"},
				Message: "The product does not declare arm64, " +
					"so Installer asks for Rosetta on Apple silicon although the code is native.",
				Fix: `Add hostArchitectures="arm64,x86_64", or "arm64" alone, to the Distribution's options.`,
			})
		}
	}
}}

var bundleRelocatable = Rule{ID: "bundle-relocatable", Severity: Warning, OS: artifact.Darwin, check: func(p *pass) {
	for _, pkg := range p.Packages {
		if bundles := pkg.Component.Relocatable; len(bundles) > 0 {
			p.report(pkg.Artifact, Finding{
				Message: "If a Mac has a copy of the app anywhere else, such as in Downloads, " +
					"Installer updates that copy and leaves the intended place as it was.",
				Evidence: []string{fmt.Sprintf("%s lets Installer relocate %s", pkg.Component.Identifier, listed(bundles))},
				Fix:      "Set BundleIsRelocatable to false in the component property list.",
			})
		}
	}
}}
