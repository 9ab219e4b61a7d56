package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// workload is a tree that every tool packages.
type workload struct {
	name, description string
	fill              func(tree string, s settings) error
	// repeat multiplies the runs, where one is too short to time well.
	repeat int
}

// treeDir is where a workload's files lie, which is also where dpkg-deb needs them.
const treeDir = "root/opt/bench"

func chooseWorkloads(s settings) (chosen []workload, err error) {
	for _, name := range s.workloads {
		switch name {
		case "tiny":
			chosen = append(chosen, workload{name, "A tiny package", generate(3, 4<<10), 10})
		case "python":
			if s.python == "" {
				return nil, errors.New("the python workload needs -python")
			}
			chosen = append(chosen, workload{
				name, "A CPython tree", func(tree string, s settings) error { return os.CopyFS(tree, os.DirFS(s.python)) }, 1,
			})
		case "many":
			chosen = append(chosen, workload{"tenth", "A tenth as many small files", generate(10_000, 1<<10), 1},
				workload{name, "Many small files", generate(100_000, 1<<10), 1})
		case "huge":
			chosen = append(chosen, workload{name, "One large file", generate(1, 2<<30), 1})
		default:
			return nil, fmt.Errorf("there is no workload %q: use tiny, python, many or huge", name)
		}
	}
	return chosen, nil
}

func (w workload) wants(j job) bool {
	switch {
	case w.name == "tenth":
		return slices.Contains(scaledJobs, j.name)
	case j.name == lintRPM:
		return w.name == "python"
	}
	return true
}

// prepare writes the tree and each tool's recipes, and describes the result.
func (w workload) prepare(dir string, s settings) (string, error) {
	tree := filepath.Join(dir, treeDir)
	if err := cmp.Or(os.MkdirAll(tree, 0o755), os.MkdirAll(filepath.Join(dir, "root/DEBIAN"), 0o755),
		w.fill(tree, s)); err != nil {
		return "", err
	}
	contents := "contents: [{src: " + treeDir + ", dst: /opt/bench, type: tree}]\n"
	// A tiny package is the same recipe for both tools. The rest are bundles, as users would make them.
	ours := "bundle: {src: " + treeDir + ", relocate: true}\n"
	if w.name == "tiny" {
		ours = contents
	}
	files := map[string]string{
		"root/DEBIAN/control": "Package: bench\nVersion: 1.0.0-1\nArchitecture: amd64\nMaintainer: " +
			"Bench <bench@example.com>\nDescription: Benchmark\n",
	}
	for _, codec := range codecs {
		common := "name: bench\nversion: 1.0.0\nmaintainer: Bench <bench@example.com>\ndescription: Benchmark\n" +
			fmt.Sprintf("deb: {compression: %s}\nrpm: {compression: %[1]s}\n", codec)
		files["nfpm-"+codec+".yaml"] = common + "arch: amd64\n" + contents
		files["pkgtool-"+codec+".yaml"] = common +
			"targets: [linux/amd64, darwin/arm64]\nmacos: {identifier: com.example.bench}\n" + ours
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			return "", err
		}
	}
	entries, size, err := count(tree)
	return fmt.Sprintf("%s: %d entries, %s", w.description, entries, megabytes(size)), err
}

func count(tree string) (entries int, size int64, err error) {
	err = filepath.WalkDir(tree, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == tree {
			return err
		}
		entries++
		info, err := entry.Info()
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return err
	})
	return entries, size, err
}

// generate makes files of seeded text, a hundred to a directory. It compresses
// to about a third, as programs do.
func generate(files int, size int64) func(string, settings) error {
	return func(tree string, _ settings) error {
		text := bufio.NewReaderSize(newProse(), 1<<16)
		for i := range files {
			dir := filepath.Join(tree, fmt.Sprintf("dir%04d", i/100))
			if err := os.MkdirAll(dir, 0o755); err != nil {
				return err
			}
			file, err := os.Create(filepath.Join(dir, fmt.Sprintf("file%06d.txt", i)))
			if err != nil {
				return err
			}
			_, err = io.CopyN(file, text, size)
			if err := cmp.Or(err, file.Close()); err != nil {
				return err
			}
		}
		return nil
	}
}

// prose is an endless stream of made-up words, some much commoner than others.
type prose struct {
	words  []string
	random *rand.Rand
}

func newProse() *prose {
	p := &prose{random: rand.New(rand.NewPCG(1, 2))}
	for range 1 << 12 {
		var word strings.Builder
		for range 2 + p.random.IntN(12) {
			word.WriteByte(byte('a' + p.random.IntN(26)))
		}
		p.words = append(p.words, word.String()+" ")
	}
	return p
}

func (p *prose) Read(buffer []byte) (n int, _ error) {
	for n < len(buffer) {
		n += copy(buffer[n:], p.words[p.random.IntN(len(p.words)>>p.random.IntN(8))])
	}
	return n, nil
}
