package plan

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pkgtool/pkgtool/fixtures"
)

var epoch = time.Unix(1_600_000_000, 0)

func touch(t *testing.T, root string, when time.Time) {
	t.Helper()
	fixtures.Check(t, filepath.WalkDir(root, func(name string, _ fs.DirEntry, _ error) error {
		return os.Chtimes(name, when, when)
	}))
}

func TestTheSameBytesElsewhere(t *testing.T) {
	const recipe = head + `targets: [linux/amd64, darwin/arm64]
macos: {identifier: com.example.acme}
bundle: {src: t, commands: {app: bin/app}}
contents: [{src: t, dst: /opt/x, type: tree}, {dst: /var/lib/x, type: dir}]
`
	var builds [2][][]byte
	for i := range builds {
		sources(t, "t/bin/app 0755", "t/bin/same => t/bin/app", "t/link -> bin", "t/a/b/c", "t/d/e")
		touch(t, "t", epoch.Add(time.Duration(i+1)*time.Hour))
		for _, built := range planned(t, recipe, Options{SourceDateEpoch: epoch}) {
			data, err := os.ReadFile(written(t, built))
			fixtures.Check(t, err)
			builds[i] = append(builds[i], data)
		}
	}
	for i := range builds[0] {
		if !bytes.Equal(builds[0][i], builds[1][i]) {
			t.Errorf("artifact %d differs", i)
		}
	}
}

func TestTimes(t *testing.T) {
	sources(t, "t/old", "t/new")
	old, recent, chosen := epoch.Add(-time.Hour), epoch.Add(time.Hour), time.Date(2001, 2, 3, 0, 0, 0, 0, time.UTC)
	touch(t, "t/old", old)
	touch(t, "t/new", recent)
	for _, c := range []struct {
		keys            string
		limit, old, new time.Time
	}{
		{old: old, new: recent},
		{limit: epoch, old: old, new: epoch},
		{keys: "mtime: 2001-02-03\n", old: chosen, new: chosen},
	} {
		pkg := planned(t, head+c.keys+"contents: [{src: t, dst: /x}]\n", Options{SourceDateEpoch: c.limit})[0].Packages[0]
		got := []time.Time{
			pkg.Files.Get("/x/old").ModTime, pkg.Files.Get("/x/new").ModTime, pkg.Files.Get("/x").ModTime, pkg.BuildTime,
		}
		for i, want := range []time.Time{c.old, c.new, c.new, c.new} {
			if !got[i].Equal(want) {
				t.Errorf("%+v: time %d is %v, want %v", c, i, got[i], want)
			}
		}
	}
}

func TestBytecodeHeaders(t *testing.T) {
	sources(t, "t/a.py", "t/__pycache__/")
	written := epoch.Add(time.Hour)
	touch(t, "t/a.py", written)
	header := func(lead string, when time.Time) string {
		return string(binary.LittleEndian.AppendUint32([]byte(lead), uint32(when.Unix()))) + "the rest"
	}
	const timed, hashed, python36 = "\xa7\r\r\n\x00\x00\x00\x00", "\xa7\r\r\n\x01\x00\x00\x00", "\x33\r\r\n"
	stale := header(timed, written.Add(time.Second))
	for name, c := range map[string][2]string{
		"__pycache__/a.cpython-311.opt-1.pyc": {header(timed, written), header(timed, epoch)},
		"__pycache__/a.cpython-36.pyc":        {header(python36, written), header(python36, epoch)},
		"a.pyc":                               {header("\x03\xf3\r\n", written), header("\x03\xf3\r\n", epoch)},
		"__pycache__/a.hashed.pyc":            {header(hashed, written), header(hashed, written)},
		"__pycache__/a.stale.pyc":             {stale, stale},
		"__pycache__/a.short.pyc":             {"x", "x"},
	} {
		fixtures.Check(t, os.WriteFile("t/"+name, []byte(c[0]), 0o644))
		built := planned(t, head+"bundle: {src: t}\n", Options{SourceDateEpoch: epoch})[1]
		if got := content(t, built, dist+"/"+name); string(got) != c[1] {
			t.Errorf("%s is %q, want %q", name, got, c[1])
		}
	}
}

func TestPythonAcceptsClampedBytecode(t *testing.T) {
	sources(t, "t/bin/python3 0755", "t/plain.py", "t/tool.py")
	here, err := os.Getwd()
	fixtures.Check(t, err)
	fixtures.Check(t, os.WriteFile("t/plain.py", []byte("x = 1\n"), 0o644))
	fixtures.Check(t, os.WriteFile("t/tool.py", []byte("#!"+here+"/t/bin/python3\nx = 2\n"), 0o644))
	fixtures.Check(t, os.Chmod("t/tool.py", 0o755))
	fixtures.Output(t, "python3", "-m", "compileall", "--invalidation-mode=timestamp", "t")
	built := planned(t, head+"bundle: {src: t, relocate: true}\n", Options{SourceDateEpoch: epoch})[0]
	fixtures.Output(t, "dpkg-deb", "-x", written(t, built), "root")
	log := fixtures.Output(t, "python3", "-vB", "-c", "import sys; sys.path.insert(0, 'root"+dist+"'); import plain, tool")
	if strings.Contains(log, "bytecode is stale") || !strings.Contains(log, "matches "+here+"/root"+dist+"/plain.py") {
		t.Errorf("Python did not use the bytecode:\n%s", log)
	}
}
