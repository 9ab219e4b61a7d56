package lifecycle

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

// python is a conda-forge CPython tree whose service writes its version to /tmp/service.
func python(t testing.TB, version, tree string) product {
	if runtime.GOARCH != "amd64" {
		t.Skip("the CPython trees are for amd64")
	}
	return product{version: version, foreign: true, recipe: fmt.Sprintf(`bundle:
  src: %q
  relocate: true
  commands: {acme: [bin/python3, -I]}
services:
  - name: acme
    command: [acme, -c, "import sys, time; print(*sys.version_info[:2], file=open('/tmp/service', 'w'), flush=True); time.sleep(1e6)"]
    health: {stable_for: 1s}
`, fixtures.Python(t, "linux-64", tree))}
}

// lateImports is started before the upgrade, and imports after it.
const lateImports = `import os, sys, time
open('/tmp/started', 'w').close()
while not os.path.exists('/tmp/upgraded'):
    time.sleep(0.1)
import decimal, email.parser, sqlite3, ssl
print(*sys.version_info[:2], *{m.__file__.split('/')[4] for m in (decimal, email.parser, sqlite3, ssl)})
`

func TestCPython(t *testing.T) {
	withEach(t, func(m *machine) {
		m.install(python(m, "3.10.0", "3.10"))
		m.await("grep -x '3 10' /tmp/service")
		m.sound("3.10.0")
		m.write("/tmp/late.py", lateImports)
		finish := m.spawn("acme /tmp/late.py")
		m.await("[ -e /tmp/started ]")

		m.install(python(m, "3.11.0", "3.11"))
		m.await("grep -x '3 11' /tmp/service")
		m.run("/opt/acme/ctl status; touch /tmp/upgraded")
		m.says(finish(), "3 10 3.10.0-1.1\n")
		m.sound("3.11.0")

		m.quietly(m.removing("acme"))
		m.want("systemctl is-active acme || ls -d /opt/acme 2>/dev/null", "inactive")
	})
}
