package verify

import (
	"encoding/binary"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

func shippingPython(version string) *fixtures.Builder {
	return fixtures.Deb().Binary("/opt/acme/bin/python"+version, fixtures.Binary("elf/static-amd64"))
}

func TestPythonABI(t *testing.T) {
	const site = "/opt/acme/lib/python3.11/site-packages/"
	const old, current = site + "_fast.cpython-310-x86_64-linux-gnu.so", site + "_fast.cpython-311-x86_64-linux-gnu.so"
	plugin := fixtures.Binary("elf/libgreet-amd64")

	given(t, shippingPython("3.11").Binary(current, plugin)).want()
	given(t, shippingPython("3.11").Binary(old, plugin)).want("error python-abi "+old).says("for Python 3.10", "is 3.11")
	given(t, shippingPython("3.11").Binary(old, plugin).Binary(current, plugin)).want()
	given(t, shippingPython("3.11").Binary(old, plugin).Binary(site+"_fast.abi3.so", plugin)).want()
	given(t, shippingPython("3.11").Binary(old, plugin).File(site+"_fast.py", "")).want("warning python-abi " + old)
	given(t, shippingPython("3.11").Binary("/opt/acme/bin/python3.10", fixtures.Binary("elf/static-amd64")).
		Binary(old, plugin)).want("error python-abi " + old)
	given(t, shippingPython("3.11").
		Binary("/usr/lib/python3/dist-packages/_fast.cpython-310-x86_64-linux-gnu.so", plugin)).want()

	const threaded = "/opt/acme/_fast.cpython-313t-x86_64-linux-gnu.so"
	given(t, shippingPython("3.13").Binary(threaded, plugin)).want("error python-abi " + threaded)
	given(t, fixtures.Deb().Binary("/opt/acme/libpython3.13t.so.1.0", plugin).Binary(threaded, plugin)).want()
}

func TestPycStale(t *testing.T) {
	const source, cached = "pass\n", "/opt/acme/lib/__pycache__/a.cpython-311.opt-1.pyc"
	built := uint32(fixtures.BuildTime.Unix())
	compiled := func(b *fixtures.Builder, header ...uint32) *fixtures.Builder {
		data, err := binary.Append([]byte("\xa7\r\r\n"), binary.LittleEndian, header)
		if err != nil {
			t.Fatal(err)
		}
		return b.File(cached, string(data))
	}
	module := func(version string) *fixtures.Builder {
		return shippingPython(version).File("/opt/acme/lib/a.py", source)
	}

	given(t, compiled(module("3.11"), 0, built, uint32(len(source)))).want()
	given(t, compiled(module("3.11"), 0, built-1, uint32(len(source)))).want("warning pyc-stale " + cached).says("time")
	given(t, compiled(module("3.11"), 0, built, 9)).want("warning pyc-stale " + cached).says("9 bytes")
	given(t, compiled(module("3.11"), 1, 7, 7)).want()
	given(t, compiled(module("3.12"), 0, 7, 7)).want()
	given(t, compiled(shippingPython("3.11"), 0, 7, 7)).want()
}
