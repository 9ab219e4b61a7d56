//go:build linux

package main

import (
	"archive/tar"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/pkgtool/pkgtool/fixtures"
)

// Every format has a digest or checksum over its payload, which the noise makes most of the file.
func TestDamagedPackagesNeverPass(t *testing.T) {
	dir, noise := t.TempDir(), make([]byte, 64<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	writeFile(t, dir+"/noise", noise)
	writeFile(t, dir+"/pkgtool.yaml", []byte(`
name: app
version: "1.0"
targets: [linux/amd64, darwin/arm64]
macos: {identifier: com.example.app}
contents: [{src: noise, dst: /opt/app/noise}]
`))
	expect(t, 0, pkgtool(t, dir, "build"))
	for _, format := range []string{"deb", "rpm", "pkg"} {
		names, _ := filepath.Glob(dir + "/dist/*." + format)
		sound, err := os.ReadFile(names[0])
		if err != nil {
			t.Fatal(err)
		}
		damaged := [][]byte{nil, sound[:7], sound[:200], sound[:len(sound)/2], sound[:len(sound)-2], make([]byte, len(sound))}
		for _, at := range []int{0, len(sound) / 4, len(sound) / 2, len(sound) * 3 / 4} {
			flipped := bytes.Clone(sound)
			flipped[at] ^= 0x10
			damaged = append(damaged, flipped)
		}
		for i, content := range damaged {
			writeFile(t, fmt.Sprintf("%s/%s/%d.%s", dir, format, i, format), content)
		}
		output := expect(t, 2, pkgtool(t, dir, "verify", format))
		if refused := strings.Count(output, "\nunread  ") + strings.Count(output, "\nFAILED  "); refused != len(damaged) {
			t.Errorf("%d of %d were refused:\n%s", refused, len(damaged), output)
		}
	}
}

// bomb writes a small tar archive that holds far more.
type bomb struct {
	t *testing.T
	*tar.Writer
}

func (b bomb) add(header tar.Header, content string) {
	header.Mode, header.Size = 0o755, int64(len(content))
	if err := b.WriteHeader(&header); err != nil {
		b.t.Fatal(err)
	}
	if _, err := b.Write([]byte(content)); err != nil {
		b.t.Fatal(err)
	}
}

func (b bomb) files(count int, pattern, content string) {
	for i := range count {
		b.add(tar.Header{Name: fmt.Sprintf(pattern, i)}, content)
	}
}

func TestBombsAreRefusedWithinOneGiB(t *testing.T) {
	module := strings.Repeat(" ", 15<<20)
	for limit, fill := range map[string]func(bomb){
		"500000 entries":           func(b bomb) { b.files(2600, "%d/"+strings.Repeat("d/", 200)+"f", "") },
		"nested deeper":            func(b bomb) { b.files(1, "%d/"+strings.Repeat("d/", 300)+"f", "") },
		"its paths add up":         func(b bomb) { b.files(20_000, "%d"+strings.Repeat("n", 4000), "") },
		"8 GiB plus":               func(b bomb) { _ = b.WriteHeader(&tar.Header{Name: "zeros", Size: 1 << 40}) },
		"scripts and units add up": func(b bomb) { b.files(300, "%d.sh", strings.Repeat("#", 1<<20)) },
		"commands in scripts":      func(b bomb) { b.files(2000, "bin/%d", "#!/bin/sh\n"+strings.Repeat("run\n", 1000)) },
		"steps in scripts": func(b bomb) {
			b.files(2000, "bin/%d",
				"#!/bin/sh\n"+strings.Repeat("for i in 1 2 3 4 5 6 7 8 9; do ", 6)+"x=$i"+strings.Repeat("; done", 6))
		},
		"32 MiB plus 50 times": func(b bomb) {
			b.files(1, "%d.zip", fixtures.Zip(map[string]string{"a.py": module, "b.py": module, "c.py": module}))
		},
	} {
		name := filepath.Join(t.TempDir(), "bomb.tar.zst")
		var packed bytes.Buffer
		compressor, err := zstd.NewWriter(&packed, zstd.WithEncoderLevel(zstd.SpeedFastest))
		if err != nil {
			t.Fatal(err)
		}
		archive := tar.NewWriter(compressor)
		fill(bomb{t, archive})
		// The header that claims a terabyte leaves the archive unfinished.
		_ = archive.Close()
		if err := compressor.Close(); err != nil {
			t.Fatal(err)
		}
		writeFile(t, name, packed.Bytes())

		command := exec.CommandContext(t.Context(), "sh", "-c",
			`ulimit -d 1048576 && exec pkgtool verify --strict --output json "$0"`, name)
		output, err := command.CombinedOutput()
		if statusOfRun(err) < 1 || !bytes.Contains(output, []byte(limit)) || !bytes.Contains(output, []byte(`"ok": false`)) {
			t.Errorf("%s: %v\n%.2000s", limit, err, output)
		}
		usage := command.ProcessState.SysUsage().(*syscall.Rusage)
		t.Logf("%s: %d bytes, %v of CPU, %d MiB", limit, packed.Len(),
			command.ProcessState.UserTime()+command.ProcessState.SystemTime(), usage.Maxrss>>10)
	}
}
