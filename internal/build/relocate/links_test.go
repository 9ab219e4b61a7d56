package relocate_test

import (
	"bytes"
	"debug/macho"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

const greet, beside = "@rpath/libgreet.dylib", "@executable_path/../lib"

func TestRelocateLoadCommands(t *testing.T) {
	loads := func(name string) []byte { return edited(t, "macho/app-arm64", "-change", greet, name) }
	searches := func(dir string) []byte { return edited(t, "macho/app-arm64", "-rpath", beside, dir) }
	const (
		direct   = "LOAD_DYLIB @loader_path/../lib/libgreet.dylib, RPATH " + beside
		searched = "LOAD_DYLIB " + greet + ", RPATH @loader_path/../lib"
		tidied   = "LOAD_DYLIB " + greet + ", RPATH " + beside
	)
	for name, test := range map[string]struct {
		program    []byte
		want, note string
	}{
		"library in the build tree": {
			loads("/src/out/lib/libgreet.dylib"), direct, "pointed load commands at the bundle's own libraries in bin/app",
		},
		"built on another machine": {loads("/Users/ci/work/lib/libgreet.dylib"), direct, "pointed load commands"},
		"through current":          {loads("/opt/acme/current/lib/libgreet.dylib"), direct, "pointed load commands"},
		"relative to the cwd":      {loads("libgreet.dylib"), direct, "pointed load commands"},
		"by a link's name": {
			loads("/src/out/lib/libgreet.1.dylib"), strings.Replace(direct, "greet", "greet.1", 1), "pointed load commands",
		},
		"Homebrew's, but shipped": {
			fixtures.Binary("macho/homebrew-arm64"), "LOAD_DYLIB @loader_path/../lib/libgreet.dylib", "pointed load commands",
		},
		"weak stays weak": {
			fixtures.Binary("macho/homebrew-weak"), "LOAD_WEAK_DYLIB @loader_path/../lib/libgreet.dylib",
			"pointed load commands",
		},
		"rpath in the build tree": {
			searches("/src/out/lib/"), searched, "made rpaths into the build tree relative in bin/app",
		},
		"rpath of another machine": {searches("/Users/ci/work/lib"), searched, "made rpaths"},
		"only a host rpath":        {searches("/opt/homebrew/lib"), searched, "added an rpath"},
		"an rpath meant for Linux": {searches("$ORIGIN/../lib"), searched, "added an rpath"},
		"host rpath first": {
			fixtures.Binary("macho/rpath-host-first"), tidied, "removed rpaths that lead out of the bundle from bin/app",
		},
		"rpath relative to the cwd": {fixtures.Binary("macho/rpath-relative"), tidied, "removed rpaths"},
		"rpath twice":               {fixtures.Binary("macho/rpath-twice"), tidied, "removed repeated rpaths from bin/app"},
		"both slices": {
			edited(t, "macho/app-fat", "-rpath", beside, "/src/out/lib"), searched + ", " + searched, "made rpaths",
		},
		"unsigned on Apple silicon": {fixtures.Binary("macho/unsigned-arm64"), "", "added the ad-hoc signature"},
		"changed since it was built": {
			bytes.Replace(fixtures.Binary("macho/plain-arm64"), []byte("_main"), []byte("_mane"), 1), "",
			"renewed the ad-hoc signature",
		},
	} {
		t.Run(name, func(t *testing.T) {
			original := bytes.Clone(test.program)
			files := treeOf(fixtures.Pkg().Binary(dist+"/bin/app", test.program).
				Code(dist+"/lib/libgreet.dylib", "macho/libgreet-fat").
				Link(dist+"/lib/libgreet.1.dylib", "libgreet.dylib"))
			planned := files.Get(dist + "/bin/app")
			notes := fixtures.Must(relocated(t, files, artifact.Darwin))(t)
			data := content(t, files, dist+"/bin/app")
			if got := links(t, data); got != test.want || !strings.Contains(notes, test.note) {
				t.Errorf("got %q, want %q; the notes are %q", got, test.want, notes)
			}
			if checkPages(t, "app", data) != len(slicesOf(data)) {
				t.Error("a slice is unsigned")
			}
			if !bytes.Equal(planned.Source.(artifact.Bytes), original) || !bytes.Equal(text(t, data), text(t, original)) {
				t.Error("the source or the code was changed")
			}
			if again := fixtures.Must(relocated(t, files, artifact.Darwin))(t); again != "" {
				t.Errorf("a second run did this: %s", again)
			}
		})
	}
}

func text(t *testing.T, data []byte) []byte {
	return fixtures.Must(fixtures.Must(macho.NewFile(bytes.NewReader(slicesOf(data)[0])))(t).Section("__text").Data())(t)
}

func TestRelocateLeavesSoundAndForeignLinks(t *testing.T) {
	files := treeOf(fixtures.Pkg().Code(dist+"/lib/libgreet.dylib", "macho/libgreet-fat").
		Code(dist+"/lib/libcrypto.dylib", "macho/libword").
		Code(dist+"/bin/app", "macho/app-fat").Code(dist+"/bin/swift", "macho/rpath-swift").
		Code(dist+"/bin/system", "macho/system-crypto").
		Binary(dist+"/bin/unshipped", edited(t, "macho/app-arm64", "-change", greet, "/opt/homebrew/lib/libother.dylib")).
		Code(dist+"/bin/shared", "macho/app-absolute").Code("/opt/acme/lib/libgreet.dylib", "macho/libgreet-fat").
		Code("/opt/outside", "macho/rpath-twice").Binary(dist+"/testdata/cut", fixtures.Binary("macho/app-arm64")[:100]))
	if notes := fixtures.Must(relocated(t, files, artifact.Darwin))(t); notes != "" {
		t.Errorf("got %s", notes)
	}
}

func TestRelocateInstallNames(t *testing.T) {
	named := func(name string) []byte { return edited(t, "macho/libgreet-arm64", "-id", name) }
	files := treeOf(fixtures.Pkg().Binary(dist+"/lib/libone.dylib", named("/src/out/lib/libone.dylib")).
		Binary(dist+"/a/libtwo.dylib", named("/ci/a/libtwo.dylib")).
		Binary(dist+"/b/libtwo.dylib", named("/ci/b/libtwo.dylib")).
		Binary(dist+"/bin/app", edited(t, "macho/homebrew-arm64", "-change",
			"/opt/homebrew/opt/greet/lib/libgreet.dylib", "/ci/b/libtwo.dylib")))
	fixtures.Must(relocated(t, files, artifact.Darwin))(t)
	for name, want := range map[string]string{
		"/lib/libone.dylib": "ID_DYLIB @rpath/libone.dylib", "/a/libtwo.dylib": "ID_DYLIB @rpath/a/libtwo.dylib",
		"/bin/app": "LOAD_DYLIB @loader_path/../b/libtwo.dylib",
	} {
		if got := links(t, content(t, files, dist+name)); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestRelocateRefusals(t *testing.T) {
	program := func() *fixtures.Builder { return fixtures.Pkg().Code(dist+"/bin/app", "macho/homebrew-arm64") }
	deep := dist + strings.Repeat("/a-long-directory-name", 30)
	_, err := relocated(t, treeOf(program().Code(deep+"/libgreet.dylib", "macho/libgreet-arm64")), artifact.Darwin)
	wantError(t, err, "/bin/app", "too little padding", "-headerpad_max_install_names")

	_, err = relocated(t, treeOf(program().Code(dist+"/a/libgreet.dylib", "macho/libgreet-arm64").
		Code(dist+"/b/libgreet.dylib", "macho/libgreet-arm64")), artifact.Darwin)
	wantError(t, err, "could be either", "/a/libgreet.dylib", "/b/libgreet.dylib")

	_, err = relocated(t,
		treeOf(fixtures.Pkg().Binary(dist+"/bin/app", append(fixtures.Binary("macho/rpath-twice"), "archive"...))),
		artifact.Darwin)
	wantError(t, err, "7 bytes were appended")
}

func FuzzRelocate(f *testing.F) {
	for _, name := range []string{"homebrew-arm64", "rpath-twice", "unsigned-arm64"} {
		f.Add(fixtures.Binary("macho/" + name))
	}
	f.Add([]byte("#!/src/out/bin/python3 -u\n# coding: latin-1\n"))
	f.Add([]byte("#!/bin/sh\n'''exec' \"/src/out/bin/python3\" \"$0\" \"$@\"\n' '''\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		files := treeOf(fixtures.Pkg().Binary(dist+"/bin/app", data).
			Code(dist+"/lib/libgreet.dylib", "macho/libgreet-arm64").Exec(dist+"/bin/python3", ""))
		if notes, err := relocated(t, files, artifact.Darwin); err == nil &&
			(notes == "") != bytes.Equal(content(t, files, dist+"/bin/app"), data) {
			t.Errorf("the notes %q do not match what was done", notes)
		}
	})
}
