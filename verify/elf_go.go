package verify

import (
	"fmt"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/system"
)

// oldestARM gives the GOARM of the oldest processor that each name for 32-bit ARM admits.
// Debian's armhf is ARMv7, although Raspberry Pi OS uses the name for ARMv6.
var oldestARM = map[string]string{"armel": "5", "armv5tel": "5", "armv5tejl": "5", "armv6l": "6", "armv6hl": "6"}

// checkGoLevel holds a Go program's GOAMD64 or GOARM to the machines that install it.
func checkGoLevel(p *pass, entry *inventory.Entry, setting string) {
	finding := Finding{Evidence: []string{fmt.Sprintf("%s was built with %s", entry.Shipped, setting)}}
	if level, found := strings.CutPrefix(setting, "GOAMD64=v"); found {
		older := systemsWhere(p, func(release system.OSRelease) bool { return level > fmt.Sprint(release.ISALevel) })
		if len(older) > 0 && entry.Package.RPM.Arch != "x86_64_v"+level {
			finding.Message = fmt.Sprintf("This needs an x86-64-v%s processor, but %s also runs on older ones, "+
				"where it exits at once.", level, listed(older))
			finding.Fix = "Build it with GOAMD64=v1."
			p.reportFile(entry, finding)
		}
	}
	arch := entry.Package.Deb.Arch + entry.Package.RPM.Arch
	if level, found := strings.CutPrefix(setting, "GOARM="); found && oldestARM[arch] != "" && level > oldestARM[arch] {
		finding.Message = fmt.Sprintf("This needs an ARMv%s processor, but %s packages also install on ARMv%s.",
			level, arch, oldestARM[arch])
		finding.Fix = fmt.Sprintf("Build it with GOARM=%s.", oldestARM[arch])
		p.reportFile(entry, finding)
	}
}
