package lifecycle

import (
	"testing"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Packages built by every later release will meet these files on installed
// machines. Lines may be added here, but changing one needs a new format number.
func TestTheStateKeepsItsFormat(t *testing.T) {
	t.Parallel()
	m := boot(t, artifact.Deb)
	m.install(imageProduct("1.0.0"))
	m.install(imageProduct("2.0.0"))
	m.want(`cd /opt/acme/.state; grep -r '' --exclude=ctl --exclude=probe-output | sed -E 's/running:[0-9]+/running:INSTANCE/' | sort
		find . -empty -type f | sort; cd /var/lib/pkgtool/acme; grep -r '' | cut -c 1-34`,
		"format:1",
		"good/1.0.0-1.1:",
		"good/2.0.0-1.2:",
		"packages/acme:id 2.0.0-1",
		"packages/acme:needs acme",
		"packages/acme:service acme acme.service acme yes auto yes 60 900 30",
		"previous:1.0.0-1.1",
		"serial:2",
		"services/acme/checked:2.0.0-1.2",
		"services/acme/running:INSTANCE 1.0.0-1.1",
		"services/acme/settings:acme acme.service acme yes auto yes 60 900 30",
		"staged:2.0.0-1.2",
		"./lock",
		"./services/acme/introduced",
		"./services/acme/proven",
		"config/etc/acme/acme.conf:f22abd67",
	)

	// What a later release adds must not upset this one, to which a downgrade returns.
	m.run(`cd /opt/acme/.state; echo x >later; echo 'later x' >>packages/acme; sed -i 's/$/ later/' services/acme/settings`)
	m.quietly("/opt/acme/ctl status && /opt/acme/ctl rollback")
	m.serves("1.0.0")
}
