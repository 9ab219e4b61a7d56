package verify

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/unitfile"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

// One class's permission bits.
const (
	mayExecute artifact.Mode = 1 << iota
	mayWrite
	mayRead
)

// account names an owner or group as the target will see it: by name if the format stores one.
func account(name string, id int) string {
	if name == "" && id == 0 {
		return "root"
	}
	return cmp.Or(name, strconv.Itoa(id))
}

func ownership(file *artifact.File) string {
	return fmt.Sprintf("%s:%s, mode %s", account(file.Owner, file.UID), account(file.Group, file.GID), file.Mode)
}

var modeUnusable = Rule{ID: "mode-unusable", Severity: Error, check: func(p *pass) {
	checked := map[*unitfile.Service]map[*inventory.Entry]bool{}
	for _, point := range entryPoints(p) {
		if !point.certain {
			continue
		}
		if point.Entry != nil && !point.Mode.Executable() && !isAdjusted(p, point.Entry) {
			p.reportFile(point.Entry, Finding{
				Message:  "This is there to be run, but is not executable, so it fails with \"Permission denied\".",
				Evidence: []string{fmt.Sprintf("%s has mode %s, and %s runs it", point.Shipped, point.Mode, point.via)},
				Fix:      "Give it mode 0755.",
			})
		} else if unit := point.service; unit != nil && !point.asRoot && !unit.PerUser {
			if checked[unit] == nil {
				checked[unit] = map[*inventory.Entry]bool{}
			}
			checkServiceAccess(p, point, checked[unit])
		} else if unit == nil && point.Entry != nil {
			checkOpenToAll(p, point)
		}
	}
}}

// checkOpenToAll looks for what keeps a command from ordinary users. One that a group may run is restricted on purpose.
func checkOpenToAll(p *pass, point entryPoint) {
	if !p.System.Installs() || strings.Contains(point.via, "/sbin/") || strings.Contains(point.via, "/etc/") {
		return
	}
	if point.Mode&0o011 == 0 && !isAdjusted(p, point.Entry) {
		p.reportFile(point.Entry, Finding{
			Severity: Warning,
			Message:  "Only its owner can run this, so a command that is on everyone's PATH fails for the others.",
			Evidence: []string{fmt.Sprintf("%s is %s, and %s runs it", point.Shipped, ownership(point.File), point.via)},
			Fix:      "Give it mode 0755, or move the command to /usr/sbin.",
		})
	}
	if point.Mode&0o011 == 0o010 {
		return
	}
	for _, dir := range slices.Backward(ancestors(p, point.Path)) {
		if dir.Mode&0o011 == 0 && !scriptlet.Shared(dir.Path) && !isAdjusted(p, dir) {
			p.reportFile(dir, Finding{
				Message: "Ordinary users cannot enter this directory, so a command that is meant for everyone fails for them.",
				Evidence: []string{
					fmt.Sprintf("%s is %s, and %s runs %s", dir.Shipped, ownership(dir.File), point.via, point.Shipped),
				},
				Fix: "Give the directory mode 0755.",
			})
			return
		}
	}
}

func checkServiceAccess(p *pass, point entryPoint, checked map[*inventory.Entry]bool) {
	unit := point.service
	demand := func(entry *inventory.Entry, needs artifact.Mode, severity Severity) {
		// What lies behind a closed directory is no second fault.
		steps := append([]*inventory.Entry{entry}, ancestors(p, entry.Path)...)
		for i, step := range slices.Backward(steps) {
			wanted := mayExecute
			if i == 0 {
				wanted = needs
			}
			if permits(p, unit, step, wanted) {
				continue
			}
			if !checked[step] {
				checked[step] = true
				p.reportFile(step, Finding{
					Severity: severity,
					Message: fmt.Sprintf("%s runs as %s, who is denied access to files that it uses.", unit.Name,
						cmp.Or(unit.User, "a dynamic user")),
					Evidence: []string{fmt.Sprintf("%s is %s", step.Shipped, ownership(step.File))},
					Fix: "Open the mode to others, or give the file to the service's user or group. " +
						"A umask of 077 at build time is the usual cause.",
				})
			}
			return
		}
	}
	if dir := p.Find(unit.WorkingDir); dir != nil && dir.Package != nil {
		demand(dir, mayExecute, Error)
	}
	for _, input := range point.inputs {
		demand(input, mayRead, Error)
	}
	if point.Entry == nil {
		return
	}
	if point.Shebang != "" {
		demand(point.Entry, mayRead|mayExecute, Error)
	}
	demand(point.Entry, mayExecute, Error)
	for _, library := range linkedLibraries(p)[point.Entry] {
		demand(library, mayRead, Error)
	}
	for _, module := range importableCode(p, point.Entry) {
		if module.Mode&mayRead == 0 || p.Get(path.Dir(module.Path)).Mode&mayExecute == 0 {
			demand(module, mayRead, Warning)
		}
	}
}

// permits reports whether a service's user may have the access. It says yes when in doubt.
func permits(p *pass, unit *unitfile.Service, entry *inventory.Entry, needs artifact.Mode) bool {
	if entry.Mode&needs == needs || entry.Implicit {
		return true
	}
	owner, group := account(entry.Owner, entry.UID), account(entry.Group, entry.GID)
	isOwner := owner == unit.User || entry.Owner == "" && entry.UID != 0
	// Scripts and admins add users to groups, so any group but root's may be the user's.
	inGroup := group != "root" || unit.Group == group || slices.Contains(unit.SupplementaryGroups, group)
	return isOwner && entry.Mode>>6&needs == needs || inGroup && entry.Mode>>3&needs == needs || isAdjusted(p, entry)
}

// linkedLibraries lists the shipped libraries that each program loads as it starts.
var linkedLibraries = shared(func(p *pass) map[*inventory.Entry][]*inventory.Entry {
	libraries := map[*inventory.Entry][]*inventory.Entry{}
	for u := range p.uses() {
		if !u.run.Plugin && u.entry != u.run.Root {
			libraries[u.run.Root] = append(libraries[u.run.Root], u.entry)
		}
	}
	return libraries
})

// importableCode lists the modules of a bundled Python. Any other program has none.
func importableCode(p *pass, program *inventory.Entry) []*inventory.Entry {
	return pythonModules(p)[program]
}

var pythonModules = shared(func(p *pass) map[*inventory.Entry][]*inventory.Entry {
	modules := map[*inventory.Entry][]*inventory.Entry{}
	if len(bundledPythons(p)) == 0 {
		return modules
	}
	for _, entry := range p.Entries {
		isCode := entry.Object != nil ||
			entry.Kind == artifact.Regular && slices.Contains([]string{".py", ".pyc", ".pth"}, path.Ext(entry.Path))
		if !isCode || isSample(entry.Path) {
			continue
		}
		for _, python := range bundledPythons(p) {
			if python.file.IsProgram() && python.serves(entry.Path) {
				modules[python.file] = append(modules[python.file], entry)
			}
		}
	}
	return modules
})
