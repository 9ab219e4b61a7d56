// Package index holds what the packages of Debian's releases contain and depend on.
// `make tables` derives it from the main component's signed indexes for amd64.
package index

import (
	"bytes"
	_ "embed"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// A table is text, sorted by name, and is searched without being parsed. A line has these
// fields, separated by tabs: name, releases, flags, series, depends, providers, places.
// The lines of one name are adjacent, and the first alone need be read to find it.
// Fields that are the same as in the line before hold only Ditto.
const (
	Ditto = `"`
	// OwnName stands for the package's name within its places.
	OwnName = "\x01"
)

// The packages that most others need are apart, so that most runs unpack only those.
var (
	//go:embed tables/common.zst
	commonTable []byte
	//go:embed tables/other.zst
	otherTable []byte

	tables = []func() []byte{unpackOnce(commonTable), unpackOnce(otherTable)}
)

func unpackOnce(packed []byte) func() []byte {
	return sync.OnceValue(func() []byte {
		decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		if err != nil {
			panic(err)
		}
		defer decoder.Close()
		text, err := decoder.DecodeAll(packed, nil)
		if err != nil {
			panic(err)
		}
		return text
	})
}

// Release is a release that has a table, by the letter that marks its lines.
type Release byte

// Suite describes a Release.
type Suite struct {
	Release Release
	// Name is as in `supports`.
	Name, Codename string
}

// Suites lists the releases that have a table, from the oldest.
var Suites = []Suite{{'a', "debian-11", "bullseye"}, {'b', "debian-12", "bookworm"}, {'c', "debian-13", "trixie"}}

// Named finds the table for a name in `supports`, or returns zero.
func Named(name string) Release {
	for _, suite := range Suites {
		if suite.Name == name {
			return suite.Release
		}
	}
	return 0
}

// These are in each table as packages that depend on what such a system has.
const (
	// Minimal is the packages of priority "required", and apt: a container image.
	Minimal = "+minimal"
	// Booted is what systemd and udev add to that.
	Booted = "+booted"
	// Standard is Booted and the packages of priority "important" and "standard".
	Standard = "+standard"
)

// Flag is a fact about a package.
type Flag byte

// The flags.
const (
	Essential Flag = 'E'
	// Virtual names are only provided.
	Virtual Flag = 'V'
	// Unlisted packages have no record of their places, or of their dependencies.
	Unlisted Flag = 'U'
	// Inherited places are those of the release before, because this one's Contents did not verify.
	Inherited Flag = 'I'
)

// Package is one name of one release.
type Package struct {
	Name string
	// Series is the start of its version that no update to the release changes, such as "1:2.36". It may be empty.
	Series string

	flags, depends, providers, places string
}

// Is reports whether the package has a flag.
func (p *Package) Is(flag Flag) bool { return strings.IndexByte(p.flags, byte(flag)) >= 0 }

// Depends lists the alternatives of each hard dependency. It leaves out
// those that another of them, or the minimal system, is sure to bring.
func (p *Package) Depends() (groups [][]string) {
	for group := range strings.FieldsSeq(p.depends) {
		groups = append(groups, strings.Split(group, "|"))
	}
	return groups
}

// Providers lists the packages that provide the name.
func (p *Package) Providers() []string { return strings.Fields(p.providers) }

// Places lists where the package has files.
func (p *Package) Places() (places []Place) {
	for place := range strings.FieldsSeq(p.places) {
		places = append(places, Place(strings.ReplaceAll(place, OwnName, p.Name)))
	}
	return places
}

// Package finds a real or virtual package, or returns nil.
func (r Release) Package(name string) *Package {
	for _, table := range tables {
		text := table()
		if start := search(text, name); start < len(text) && string(nameAt(text, start)) == name {
			return r.parse(text, start)
		}
	}
	return nil
}

// WithPrefix lists the packages whose names start with a prefix.
func (r Release) WithPrefix(prefix string) (packages []*Package) {
	for _, table := range tables {
		text := table()
		for at := search(text, prefix); at < len(text) && bytes.HasPrefix(text[at:], []byte(prefix)); {
			if pkg := r.parse(text, at); pkg != nil {
				packages = append(packages, pkg)
			}
			at = lineEnd(text, at)
		}
	}
	return packages
}

func nameAt(text []byte, start int) []byte {
	return text[start : start+bytes.IndexByte(text[start:], '\t')]
}

// lineStart finds the first line of the name whose lines hold an offset. The others start with a tab.
func lineStart(text []byte, at int) int {
	for {
		if at = bytes.LastIndexByte(text[:at], '\n') + 1; text[at] != '\t' {
			return at
		}
		at--
	}
}

func lineEnd(text []byte, at int) int {
	for {
		if at += bytes.IndexByte(text[at:], '\n') + 1; at == len(text) || text[at] != '\t' {
			return at
		}
	}
}

// search finds the first name that is not less than the given one.
func search(text []byte, name string) int {
	low, high := 0, len(text)
	for low < high {
		if start := lineStart(text, (low+high)/2); string(nameAt(text, start)) < name {
			low = lineEnd(text, start)
		} else {
			high = start
		}
	}
	return low
}

func (r Release) parse(text []byte, start int) *Package {
	var fields [7]string
	for line := range strings.Lines(string(text[start:lineEnd(text, start)])) {
		for i, field := range strings.Split(strings.TrimSuffix(line, "\n"), "\t") {
			if field != Ditto && (i > 0 || field != "") {
				fields[i] = field
			}
		}
		if strings.IndexByte(fields[1], byte(r)) >= 0 {
			return &Package{
				Name: fields[0], flags: fields[2], Series: fields[3],
				depends: fields[4], providers: fields[5], places: fields[6],
			}
		}
	}
	return nil
}
