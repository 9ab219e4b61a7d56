package deb

import (
	"bytes"
	"context"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/tarball"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
)

var scriptKinds = map[string]artifact.ScriptKind{
	"preinst": artifact.PreInstall, "postinst": artifact.PostInstall, "prerm": artifact.PreRemove,
	"postrm": artifact.PostRemove,
	"config": artifact.DebConfig, "templates": artifact.DebTemplates, "rules": artifact.DebRules,
}

type reader struct {
	in      *unpack.Reader
	result  *artifact.Artifact
	pkg     *artifact.Package
	control []controlFile
	// unlisted holds the directories that an entry needed before the payload listed them.
	unlisted map[string]bool
	// extended is set once a PAX header has been reported.
	extended bool
}

func newReader(ctx context.Context, size int64, visit artifact.Visitor) *reader {
	pkg := &artifact.Package{Files: artifact.NewTree()}
	result := &artifact.Artifact{Format: artifact.Deb, Packages: []*artifact.Package{pkg}}
	return &reader{in: unpack.New(ctx, result, size, visit), result: result, pkg: pkg, unlisted: map[string]bool{}}
}

// Read reads any tool's deb.
func Read(ctx context.Context, file io.ReaderAt, size int64, options artifact.ReadOptions) (*artifact.Artifact, error) {
	r := newReader(ctx, size, options.Visit)
	members, err := r.read(file, size)
	if err != nil {
		return nil, err
	}
	if r.result.Signature, err = checkSignatures(members, options.Keyring); err != nil {
		return nil, err
	}
	return r.result, nil
}

func (r *reader) read(file io.ReaderAt, size int64) ([]member, error) {
	members, err := readMembers(file, size)
	if err != nil {
		return nil, err
	}
	main := installedMembers(members)
	if len(main) < 3 || main[0].name != "debian-binary" {
		return nil, errors.New("it lacks one of debian-binary, control.tar and data.tar")
	}
	if err := checkFormatVersion(main[0]); err != nil {
		return nil, err
	}
	r.pkg.BuildTime = main[1].modTime
	if err := r.unpack(main[1], "control.tar", r.readControlFiles); err != nil {
		return nil, err
	}
	if err := r.applyControlFiles(); err != nil {
		return nil, err
	}
	return members, r.readData(main[2])
}

func checkFormatVersion(m member) error {
	text, err := unpack.ReadAll(m.open(), m.name, 1024)
	if err != nil {
		return err
	}
	line, _, ended := strings.Cut(string(text), "\n")
	minor, known := strings.CutPrefix(line, "2.")
	if _, err := strconv.ParseUint(minor, 10, 32); err != nil || !known || !ended {
		return fmt.Errorf("its format version is %.20q, and only 2.x is known", text)
	}
	return nil
}

// installedMembers picks the three that dpkg reads. It passes over names that start with "_".
func installedMembers(members []member) []member {
	main := slices.DeleteFunc(slices.Clone(members), func(m member) bool { return strings.HasPrefix(m.name, "_") })
	return main[:min(len(main), 3)]
}

// unpack goes by the member's name, as dpkg does.
func (r *reader) unpack(m member, stem string, read func(io.Reader) error) error {
	for codec, extension := range extensions {
		if m.name == stem+extension {
			r.pkg.Compression.Codec = codec
			return r.in.Unpack(m.name, m.open(), codec, read)
		}
	}
	return fmt.Errorf("it has %q where dpkg expects %s", m.name, stem)
}

func (r *reader) applyControlFiles() error {
	control, found := r.controlFile("control")
	if !found {
		return errors.New("it has no control file")
	}
	if err := r.applyControl(string(control.body)); err != nil {
		return fmt.Errorf("control file: %w", err)
	}
	r.checkTriggers()
	for _, file := range r.control {
		if kind := scriptKinds[file.name]; kind != "" {
			r.pkg.Scripts = append(r.pkg.Scripts, artifact.Script{Kind: kind, Name: file.name, Mode: file.mode, Body: file.body})
		}
	}
	for directive, name := range r.wordPairs("triggers") {
		r.pkg.Deb.Triggers = append(r.pkg.Deb.Triggers, artifact.Trigger{Directive: directive, Name: name})
	}
	for library, version := range r.wordPairs("shlibs") {
		// A line that starts like "udeb:" is for another type of package.
		if !strings.HasSuffix(library, ":") {
			r.pkg.Deb.Shlibs = append(r.pkg.Deb.Shlibs, library+" "+version)
		}
	}
	return nil
}

// wordPairs yields the first two words of each line of a control file, less its comments.
func (r *reader) wordPairs(name string) iter.Seq2[string, string] {
	file, _ := r.controlFile(name)
	return func(yield func(string, string) bool) {
		for line := range strings.Lines(string(file.body)) {
			line, _, _ = strings.Cut(line, "#")
			if words := strings.Fields(line); len(words) >= 2 && !yield(words[0], words[1]) {
				return
			}
		}
	}
}

func (r *reader) readData(data member) error {
	entries := tarball.Entries{Reader: r.in, Package: r.pkg, Roles: map[string]artifact.Role{}, Inspect: r.checkEntry}
	kept, dropped := r.readConffiles()
	for _, name := range kept {
		entries.Roles[name] = artifact.ConfigNoReplace
	}
	md5sums, listed := r.controlFile("md5sums")
	if listed {
		entries.MD5 = map[*artifact.File][md5.Size]byte{}
	}
	if err := r.unpack(data, "data.tar", entries.Read); err != nil {
		return err
	}
	r.checkConffiles(kept, dropped)
	r.pkg.Deb.UnlistedDirs = slices.Sorted(maps.Keys(r.unlisted))
	for line := range bytes.Lines(md5sums.body) {
		if line = bytes.TrimSuffix(line, []byte("\n")); len(line) > 0 {
			r.checkMD5(string(line), entries.MD5)
		}
	}
	return nil
}

func (r *reader) checkMD5(line string, sums map[*artifact.File][md5.Size]byte) {
	// md5sum(1) marks a line in which it has doubled the backslashes.
	if escaped, marked := strings.CutPrefix(line, `\`); marked {
		line = strings.ReplaceAll(escaped, `\\`, `\`)
	}
	digits, name, _ := strings.Cut(line, " ")
	want, err := hex.DecodeString(digits)
	if err != nil || len(want) != md5.Size || len(name) < 2 || len(name) > unpack.MaxPath {
		r.in.Corrupt("md5sums", fmt.Sprintf("the line %.100q is not a digest and a path", line))
		return
	}
	if name[0] == ' ' || name[0] == '*' {
		name = name[1:]
	}
	path := unpack.Clean(name)
	file := r.pkg.Files.Get(path)
	if file == nil {
		r.in.Corrupt(path, "md5sums lists it, but the payload does not have it")
	} else if got, regular := sums[file]; regular && got != [md5.Size]byte(want) {
		r.in.Corrupt(path, fmt.Sprintf("its MD5 is %x, but md5sums has %x", got, want))
	}
}
