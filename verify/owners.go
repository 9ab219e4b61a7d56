package verify

import (
	"fmt"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

var ownerUnknown = Rule{ID: "owner-unknown", Severity: Warning, check: func(p *pass) {
	if !p.System.Installs() {
		return
	}
	type key struct {
		pkg        *inventory.Package
		kind, name string
		id         int
	}
	verdicts := map[key]*Finding{}
	for _, entry := range p.Entries {
		if entry.Kind == artifact.Symlink || entry.Role == artifact.Ghost ||
			entry.Kind == artifact.Directory && scriptlet.Shared(entry.Path) {
			continue
		}
		for _, who := range []key{
			{entry.Package, "user", entry.Owner, entry.UID}, {entry.Package, "group", entry.Group, entry.GID},
		} {
			if account(who.name, who.id) == "root" {
				continue
			}
			finding, judged := verdicts[who]
			if !judged {
				finding = judgeAccount(p, who.pkg, who.kind, who.name, who.id)
				verdicts[who] = finding
			}
			// A user's own group is not a second fault.
			if finding != nil && !isAdjusted(p, entry) {
				p.reportFile(entry, *finding)
				break
			}
		}
	}
}}

func judgeAccount(p *pass, pkg *inventory.Package, kind, name string, id int) *Finding {
	if name == "" {
		if id < p.System.OS.FirstDynamicID {
			return nil
		}
		return &Finding{
			Message: fmt.Sprintf("These belong to %s number %d, as on the build machine. "+
				"On the target that is whoever has the number.", kind, id),
			Fix: "Package them as root's, and hand over in a script whatever a service must write.",
		}
	}
	if p.System.Base.HasAccount(name) || p.System.Unpacking.NumericOwners {
		return nil
	}
	finding := &Finding{
		Message: fmt.Sprintf("These belong to the %s %q, which nothing creates, so they go to someone else.", kind, name),
		Fix: "List the user under `users`, or create it before the files are unpacked. " +
			"If it is the build machine's, package the files as root's.",
	}
	suppliers := suppliersOf(p, pkg)
	for _, other := range p.Packages {
		made := p.Made(other)
		accounts := made.Users
		if kind == "group" {
			accounts = made.Groups
		}
		for _, created := range accounts {
			switch {
			case !suppliers.given[other] || !created.Name.Could(name):
			case other != pkg || created.Script == artifact.PreInstall || created.Script == artifact.RPMPreTrans:
				return nil
			default:
				finding.Message = fmt.Sprintf("These belong to the %s %q, which is created only after they are "+
					"unpacked, so on a first install they go to someone else.", kind, name)
			}
		}
	}
	if suppliers.declares(kind+"("+name+")") || suppliers.mayCreate() || p.Made(pkg).Opaque {
		return nil
	}
	return finding
}
