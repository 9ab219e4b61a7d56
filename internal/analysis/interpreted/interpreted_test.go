package interpreted

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/binary/pyc"
)

var searchingCode = fixtures.Marshal("ctypes", "HOMEBREW_PREFIX", "lib/libcrypto.dylib")

func scanText(t testing.TB, name, content string) (Result, error) {
	t.Helper()
	result, err := (&Scanner{}).Scan(name, strings.NewReader(content), int64(len(content)))
	if refused := new(*RefusedError); err != nil && !errors.As(err, refused) {
		t.Fatalf("%s: an error that is not a refusal: %v", name, err)
	}
	if result == nil {
		return Result{}, err
	}
	return *result, err
}

// searches spells each Search as "member: library library".
func searches(t *testing.T, name, content string) (spelled []string) {
	t.Helper()
	result, err := scanText(t, name, content)
	if err != nil || result.Skipped != nil {
		t.Errorf("%s: %v, skipped %q", name, err, result.Skipped)
	}
	for _, search := range result.Searches {
		spelled = append(spelled, search.Member+": "+strings.Join(search.Libraries, " "))
	}
	return spelled
}

func TestAllThreeCluesMustBeInCode(t *testing.T) {
	for _, test := range []struct{ name, source, want string }{
		{"signer.py", fixtures.HostSearch, ": libcrypto.dylib"},
		{"tool", "#!/usr/bin/env python3\n" + fixtures.HostSearch, ": libcrypto.dylib"},
		{"a.py", "from cffi import FFI\np = f'/opt/homebrew/opt/{name}/lib/libfoo.{major}.dylib'", ": libfoo.*.dylib"},
		{
			"a.rb", "require 'ffi'\nextend FFI::Library # it's here\nffi_lib \"/opt/local/lib/libvips.42.dylib\"",
			": libvips.42.dylib",
		},
		{"no API.py", "p = '/opt/homebrew/lib/libfoo.dylib'", ""},
		{"no marker.py", "import ctypes\np = '/opt/locale/libfoo.dylib'", ""},
		{"no name.py", "import ctypes\np = '/opt/homebrew/lib/lib%s.dylib' % name", ""},
		{"comment.py", "import ctypes\n# '/opt/homebrew'\np = 'libfoo.dylib'", ""},
		{"docstring.py", "'''Uses ctypes and\n/opt/homebrew/lib/libfoo.dylib\n'''\nimport ctypes", ""},
		{"system.py", "import ctypes\np = ['/opt/homebrew', '/usr/lib/libfoo.dylib']", ""},
		{"lib/ctypes/util.py", fixtures.HostSearch, ""},
		{"notes.txt", fixtures.HostSearch, ""},
	} {
		if got := strings.Join(searches(t, test.name, test.source), "|"); got != test.want {
			t.Errorf("%s: found %q, want %q", test.name, got, test.want)
		}
	}
}

func TestFindLibraryTrap(t *testing.T) {
	const asking = "import ctypes.util\nlib = ctypes.CDLL(ctypes.util.find_library('crypto'))\n"
	if result, _ := scanText(t, "a.py", asking); len(result.Traps) != 1 {
		t.Error("the lookup was missed")
	}
	if result, _ := scanText(t, "a.py", "if sys.platform == 'darwin': raise OSError\n"+asking); result.Traps != nil {
		t.Error("a module that knows of macOS was reported")
	}
}

func TestArchivesAreOpened(t *testing.T) {
	wheel := fixtures.Zip(map[string]string{"acme/signer.py": fixtures.HostSearch, "README": "x"})
	frozen := "\x7fELF\x02\x01\x01\x00" + cookieMagic + strings.Repeat("\xff",
		99) + string(fixtures.Freeze("acme.signer", searchingCode))
	for _, test := range []struct{ name, content, want string }{
		{"a.whl", wheel, "acme/signer.py"},
		{"app", "#!/usr/bin/env python3\n" + wheel, "acme/signer.py"},
		{"lib.zip", fixtures.Zip(map[string]string{"deps/a.egg": wheel}), "deps/a.egg > acme/signer.py"},
		{"app", frozen, "PYZ-00.pyz > acme/signer.pyc"},
		{"signed", frozen + strings.Repeat("s", 30_000), "PYZ-00.pyz > acme/signer.pyc"},
	} {
		if got := searches(t, test.name, test.content); !slices.Equal(got, []string{test.want + ": libcrypto.dylib"}) {
			t.Errorf("%s: found %q", test.name, got)
		}
	}
}

func TestLimitsAndDamageAreRefused(t *testing.T) {
	nested := fixtures.HostSearch
	for name, depth := "a.py", 0; depth <= maxNesting+1; name, depth = "a.zip", depth+1 {
		nested = fixtures.Zip(map[string]string{name: nested})
	}
	many := map[string]string{}
	for i := range 5 {
		many[fmt.Sprint(i, ".py")] = strings.Repeat(" ", maxModule)
	}
	flipped := []byte(fixtures.Zip(map[string]string{"a.py": fixtures.HostSearch}))
	flipped[60] ^= 0xff
	frozen := fixtures.Freeze("a", searchingCode)
	for _, test := range []struct{ name, content, want string }{
		{"deep.zip", nested, "nested deeper"},
		{"bomb.zip", fixtures.Zip(many), "expands to more"},
		{"huge.py", strings.Repeat(" ", maxModule+1), "larger than the limit"},
		{"flipped.zip", string(flipped), "a.py"},
		{"cut.pkg", string(frozen[9:]), "damaged"},
		{"zeroed.pkg", string(slices.Concat(make([]byte, 9), frozen[9:])), "PYZ-00.pyz"},
	} {
		if _, err := scanText(t, test.name, test.content); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.name, err, test.want)
		}
	}
	if result, err := scanText(t, "cut.zip", string(flipped[:99])); err != nil || len(result.Skipped) != 1 {
		t.Errorf("a zip with no listing gave %v and %+v", err, result)
	}
}

// Every .pyc that CPython wrote for its own library must parse to its last byte.
func TestRealBytecode(t *testing.T) {
	for _, version := range []string{"3.10", "3.11"} {
		parsed := 0
		err := filepath.WalkDir(fixtures.Python(t, "linux-64", version), func(name string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(name) != ".pyc" {
				return err
			}
			data, err := os.ReadFile(name)
			header, _ := pyc.ReadHeader(data)
			parsed++
			return errors.Join(err, walkBytecode(data, nil), walkBytecode(data[header.Length:], nil))
		})
		if err != nil || parsed < 100 {
			t.Errorf("Python %s: %v after %d files", version, err, parsed)
		}
	}
}

func FuzzScan(f *testing.F) {
	names := []string{"a.py", "a.pyc", "a.zip", "a.pkg"}
	f.Add(uint8(0), []byte(fixtures.HostSearch))
	f.Add(uint8(1), []byte("\xa7\r\r\n"+strings.Repeat("\x00", 12)+searchingCode))
	f.Add(uint8(2), []byte(fixtures.Zip(map[string]string{
		"a.py": fixtures.HostSearch, "b.zip": fixtures.Zip(map[string]string{"c.pyc": searchingCode}),
	})))
	f.Add(uint8(3), fixtures.Freeze("a", searchingCode, "libz.dylib"))
	f.Add(uint8(3), []byte(
		"PYZ\x00\xa7\r\r\n\x00\x00\x00\x0d\x00{z\x01a)\x03\xe9\x00\x00\x00\x00r\x00\x00\x00\x00i\x01\x00\x00\x000"))
	f.Fuzz(func(t *testing.T, kind uint8, content []byte) {
		pyc.ReadHeader(content)
		result, _ := scanText(t, names[int(kind)%len(names)], string(content))
		for _, search := range result.Searches {
			if search.API == "" || search.Markers == nil || search.Libraries == nil {
				t.Errorf("an incomplete search: %+v", search)
			}
		}
	})
}

func FuzzMarshal(f *testing.F) {
	f.Add([]byte(searchingCode))
	f.Add([]byte("c" + strings.Repeat("\x00", 20) + strings.Repeat("N",
		8) + "\x00\x00\x00\x00l\xff\xff\xff\xff00{:NNNg123456780"))
	f.Fuzz(func(t *testing.T, data []byte) {
		pyzEntries(data)
		_ = walkBytecode(data, func(text []byte) {
			if !bytes.Contains(data, text) {
				t.Errorf("%q is not in the input", text)
			}
		})
	})
}
