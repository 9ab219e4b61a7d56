package lifecycle

import (
	"testing"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Packages built by every later release will meet these files on installed
// machines. Lines may be added here, but changing one needs a new format number,
// which the released ctl would refuse after a downgrade.
func TestTheStateKeepsItsFormat(t *testing.T) {
	t.Parallel()
	m := boot(t, artifact.Deb)
	m.establish(imageProduct("1.0.0"))
	m.establish(imageProduct("2.0.0"))
	m.want(`cd /opt/acme/.state; grep -r '' --exclude=ctl --exclude=log --exclude-dir=2.0.0-1.2 --exclude-dir=launchers \
			--exclude-dir=units | sed -E 's/[0-9a-f-]{36} [0-9]+/BOOT TIME/; s|[0-9a-f-]{36}/\w+ 0 [0-9]+|BOOT/RUN 0 TIME|' |
			grep -v /description: | LC_ALL=C sort -s -t : -k 1,1
		find . -type f \( -empty -o -path './generations/1*/packages/*' \) | LC_ALL=C sort
		cd /var/lib/pkgtool/acme; grep -r '' | cut -c 1-34`,
		"aligned:2.0.0-1.2",
		"baselines/acme.service:healthy",
		"format:1",
		"generations/1.0.0-1.1/packages/acme/defaults/etc/acme/acme.conf:1.0.0",
		"generations/1.0.0-1.1/progress/acme.service:passed BOOT/RUN 0 TIME 0 0",
		"packages/acme:id 2.0.0-1",
		"packages/acme:version 2.0.0-1",
		"packages/acme:service acme acme.service acme yes auto yes 60 900 30 1 daemon",
		"packages/acme:unit /usr/lib/systemd/system/acme.service",
		"packages/acme:unit /usr/lib/systemd/system/acme.service.d/pkgtool.conf",
		"packages/acme:launcher acme",
		"packages/acme:launcher acme-health",
		"packages/acme:launcher acme-reader",
		"packages/acme:config 0640 root acme /etc/acme/acme.conf:",
		"previous:1.0.0-1.1",
		"serial:2",
		"services/acme/settings:acme acme.service acme yes auto yes 60 900 30 1 daemon",
		"services/acme/since:BOOT TIME",
		"staged:2.0.0-1.2",
		"swaps:BOOT TIME unversioned",
		"swaps:BOOT TIME unversioned",
		"swaps:BOOT TIME mixed",
		"swaps:BOOT TIME 1.0.0-1.1",
		"swaps:BOOT TIME mixed",
		"swaps:BOOT TIME 2.0.0-1.2",
		"./files",
		"./generations/1.0.0-1.1/made",
		"./generations/1.0.0-1.1/packages/acme/defaults/etc/acme/acme.conf",
		"./generations/1.0.0-1.1/packages/acme/description",
		"./generations/1.0.0-1.1/packages/acme/launchers/acme",
		"./generations/1.0.0-1.1/packages/acme/launchers/acme-health",
		"./generations/1.0.0-1.1/packages/acme/launchers/acme-reader",
		"./generations/1.0.0-1.1/packages/acme/units/usr/lib/systemd/system/acme.service",
		"./generations/1.0.0-1.1/packages/acme/units/usr/lib/systemd/system/acme.service.d/pkgtool.conf",
		"./generations/2.0.0-1.2/made",
		"./good/1.0.0-1.1",
		"./good/2.0.0-1.2",
		"./lock",
		"./services/acme/introduced",
		"config/etc/acme/acme.conf:f22abd67",
	)

	// What a later release adds must not upset this one, to which a downgrade returns.
	m.run(`cd /opt/acme/.state; echo x >later; echo 'later x' >>packages/acme; sed -i 's/$/ later/' services/acme/settings`)
	m.quietly("/opt/acme/ctl status && /opt/acme/ctl rollback")
	m.serves("1.0.0")
}
