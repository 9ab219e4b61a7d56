package format

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

func requires(kind artifact.RelationKind, anyOf ...artifact.Requirement) artifact.Relation {
	return artifact.Relation{Kind: kind, AnyOf: anyOf}
}

func TestReadGivesBackWhatWasWritten(t *testing.T) {
	for _, format := range linuxFormats {
		want := variedPackage(t)
		want.Version, want.Arch = artifact.Version{Epoch: "2", Upstream: "1.2~rc1", Release: "3"}, artifact.ARM64
		want.Description = "Fleet agent\nIt costs $5.\n\nPackage: not-a-field"
		want.Relations = []artifact.Relation{
			requires(artifact.Depends, artifact.Requirement{Name: "a", Operator: "<", Version: "2"},
				artifact.Requirement{Name: "b"}),
			requires(artifact.PreDepends, artifact.Requirement{Name: "c", Operator: ">=", Version: "1:1-1"}),
			requires(artifact.Replaces, artifact.Requirement{Name: "d", Operator: ">", Version: "1"}),
		}
		want.Scripts = []artifact.Script{{Kind: artifact.PostInstall, Body: []byte("#!/usr/bin/env python3\nprint(1)\n")}}
		read, visited := readSound(t, write(t, planned(format, want)))
		got := read.Packages[0]

		if read.Format != format || got.Name != want.Name || got.Version != want.Version || got.Arch != want.Arch ||
			got.Description != want.Description || got.Maintainer != want.Maintainer || !got.BuildTime.Equal(sampleTime) {
			t.Errorf("%s: got %+v", format, got)
		}
		for _, relation := range want.Relations {
			if !slices.ContainsFunc(got.Relations,
				func(other artifact.Relation) bool { return reflect.DeepEqual(other, relation) }) {
				t.Errorf("%s: %v is not among %v", format, relation, got.Relations)
			}
		}
		script, _ := got.Script(artifact.PostInstall)
		if !bytes.Equal(script.Body, want.Scripts[0].Body) ||
			format == artifact.RPM && !slices.Equal(script.Interpreter, []string{"/usr/bin/env", "python3"}) {
			t.Errorf("%s: got the script %+v", format, script)
		}
		compareFiles(t, format, got.Files, want.Files, visited)
	}
}

func compareFiles(t *testing.T, format artifact.Format, got, want *artifact.Tree, visited map[string]string) {
	t.Helper()
	for _, planned := range want.Sorted() {
		read := got.Get(planned.Path)
		if format == artifact.Deb && planned.Role == artifact.Ghost && read == nil {
			continue
		}
		if read == nil || read.Kind != planned.Kind || read.Mode != planned.Mode || read.Size != planned.Size ||
			read.LinkTarget != planned.LinkTarget || (read.LinkSet == 0) != (planned.LinkSet == 0) ||
			read.Role.IsConfig() != planned.Role.IsConfig() ||
			format == artifact.RPM && (read.Role != planned.Role || read.Implicit != planned.Implicit) {
			t.Fatalf("%s: got %+v, want %+v", format, read, planned)
		}
		if planned.Source == nil {
			continue
		}
		// The content is shown once, under any one of its names.
		shown := ""
		for path, digest := range visited {
			if path == read.Path || read.LinkSet != 0 && got.Get(path).LinkSet == read.LinkSet {
				shown += digest
			}
		}
		if shown != fmt.Sprintf("%x", sha256.Sum256(planned.Source.(artifact.Bytes))) {
			t.Errorf("%s: %s was shown as %q", format, planned.Path, shown)
		}
	}
}

func TestBytesAreReproducibleAndThePlanIsUntouched(t *testing.T) {
	host, _ := os.Hostname()
	for _, format := range linuxFormats {
		pkg := variedPackage(t)
		pkg.Compression.Codec = artifact.Uncompressed
		first := load(t, write(t, planned(format, pkg)))
		if !bytes.Equal(first, load(t, write(t, planned(format, pkg)))) {
			t.Errorf("%s: two builds differ", format)
		}
		if pkg.Compression.Codec = ""; !reflect.DeepEqual(pkg, variedPackage(t)) {
			t.Errorf("%s: the writer changed its input", format)
		}
		if host != "localhost" && bytes.Contains(first, []byte("\x00"+host+"\x00")) {
			t.Errorf("%s: the host's name is in the package", format)
		}
	}
}

func TestFileNames(t *testing.T) {
	pkg := packageOf(t)
	pkg.Arch, pkg.Version.Epoch = artifact.ARM64, "2"
	for format, want := range map[artifact.Format]string{
		artifact.Deb: "acme_1.2-3_arm64.deb", artifact.RPM: "acme-1.2-3.aarch64.rpm",
	} {
		if got := FileName(planned(format, pkg)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
