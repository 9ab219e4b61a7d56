package plan

import (
	"path/filepath"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/applesign"
	"github.com/pkgtool/pkgtool/internal/build/relocate"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/recipes"
)

// addProduct gathers a macOS target's packages as the components of one product.
func (p *planner) addProduct(r *recipes.Recipe, packages []*artifact.Package, installer *artifact.Identity) {
	mac := r.MacOS
	product := &artifact.Product{
		Identifier: mac.Identifier, Title: mac.Title, HostArchitectures: []artifact.Arch{r.Target.Arch},
		MinimumOS: oldestMacOS(p.plan.Policy.Supports),
		Welcome:   resource(mac.Welcome), License: resource(mac.License), Conclusion: resource(mac.Conclusion),
	}
	if r.Target.Arch == artifact.Universal {
		product.HostArchitectures = []artifact.Arch{artifact.AMD64, artifact.ARM64}
	}
	p.addArtifact(r, &artifact.Artifact{
		Format: r.Format, Packages: packages, Product: product, Keys: artifact.Keys{Installer: installer},
	})
}

// signCode signs each package's Mach-O files, if the recipe has an identity for that.
func (p *planner) signCode(r *recipes.Recipe, packages []*artifact.Package, identity *artifact.Identity) error {
	if identity == nil {
		return nil
	}
	for _, pkg := range packages {
		notes, err := p.workspace.Sign(p.ctx, pkg.Files, relocate.Signing{
			Identity: identity, Identifier: pkg.Component.Identifier, Entitlements: r.MacOS.Sign.Application.Entitlements.Data,
		})
		if err != nil {
			return err
		}
		p.noteFor(r.Target, notes)
	}
	return nil
}

func (p *planner) identity(purpose applesign.Purpose, key recipes.Key, sign recipes.MacSign) *artifact.Identity {
	if len(key.Secret) == 0 {
		return nil
	}
	identity, err := applesign.Load(purpose, applesign.Source{
		PKCS12: key.Secret, Password: key.Password, Chain: sign.ChainFile.Data, TimestampURL: sign.TimestampURL,
		Now: p.options.Now,
	})
	if err != nil {
		p.fail(key.Position, "this identity cannot sign: "+err.Error(), "")
		return nil
	}
	return identity
}

func resource(file recipes.File) *artifact.Resource {
	if !file.Given() {
		return nil
	}
	return &artifact.Resource{Name: filepath.Base(file.Path), Data: file.Data}
}

func oldestMacOS(supports []string) string {
	var oldest system.Version
	for _, name := range supports {
		if release, err := system.Lookup(name); err == nil && release.MacOS != 0 && (oldest == 0 || release.MacOS < oldest) {
			oldest = release.MacOS
		}
	}
	if oldest == 0 {
		return ""
	}
	return oldest.String()
}
