package dynlink_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

// macPayload builds a payload from lines of "PATH WORD...". A word is
// id=NAME, rpath=DIR, arch=ARCH, sdk=N, os=PLATFORM, link=TARGET, or a dependency.
// The file /app/bin/main is the program.
func macPayload(t *testing.T, lines ...string) testPayload {
	p := newPayload(t)
	p.System = system.Installer
	for _, line := range lines {
		words := strings.Fields(line)
		file := artifact.NewFile(words[0], 0o755, nil)
		slice := &objfile.MachO{SDK: system.V(14, 0)}
		image := &objfile.Image{Arch: artifact.ARM64, Kind: objfile.Library, MachO: slice}
		if file.Path == "/app/bin/main" {
			image.Kind = objfile.Executable
		}
		for _, word := range words[1:] {
			switch key, value, _ := strings.Cut(word, "="); key {
			case "id":
				slice.InstallName = value
			case "rpath":
				slice.RPaths = append(slice.RPaths, value)
			case "arch":
				image.Arch = artifact.Arch(value)
			case "sdk":
				slice.SDK, _ = system.ParseVersion(value)
			case "os":
				slice.Platform = value
			case "link":
				file = artifact.NewSymlink(file.Path, value)
			default:
				slice.Dylibs = append(slice.Dylibs, objfile.Dylib{Name: word})
			}
		}
		p.add(file, &objfile.File{Format: objfile.FormatMachO, Images: []*objfile.Image{image}})
	}
	return p
}

func (p testPayload) start() *dynlink.Process {
	return p.Start(p.Get("/app/bin/main"), artifact.ARM64, dynlink.Launch{})
}

// resolutions gives where each link leads, in load order.
func resolutions(process *dynlink.Process) (results []string) {
	for _, image := range process.Images {
		for _, link := range image.Links {
			switch {
			case link.To != nil:
				results = append(results, link.To.Path)
			case link.System:
				results = append(results, "system")
			default:
				results = append(results, fmt.Sprint(link.Tried))
			}
		}
	}
	return results
}

func TestDyldResolution(t *testing.T) {
	for name, c := range map[string]struct{ files, want []string }{
		"an inherited rpath is relative to its owner": {
			[]string{"/app/bin/main rpath=@loader_path/../lib @rpath/sub/a", "/app/lib/sub/a @rpath/b", "/app/lib/b"},
			[]string{"/app/lib/sub/a", "/app/lib/b"},
		},
		"the requester's rpaths come before its loader's": {
			[]string{
				"/app/bin/main rpath=@executable_path /app/lib/a", "/app/lib/a rpath=@loader_path @rpath/b",
				"/app/lib/b", "/app/bin/b",
			},
			[]string{"/app/lib/a", "/app/lib/b"},
		},
		"a loaded install name needs no search": {
			[]string{"/app/bin/main /app/lib/a /app/x/b", "/app/lib/a @rpath/b", "/app/x/b id=@rpath/b"},
			[]string{"/app/lib/a", "/app/x/b", "/app/x/b"},
		},
		"the first chain to descend lends its rpaths": {
			[]string{"/app/bin/main /app/a /app/b", "/app/a rpath=/app/x /app/b", "/app/b @rpath/c", "/app/x/c"},
			[]string{"/app/a", "/app/b", "/app/b", "/app/x/c"},
		},
		"a sibling's rpaths are not lent": {
			[]string{"/app/bin/main rpath=/app/y /app/b /app/a", "/app/a rpath=/app/x /app/b", "/app/b @rpath/c", "/app/x/c"},
			[]string{"/app/b", "/app/a", "[/app/y/c: not in the payload]", "/app/b"},
		},
		"bad candidates are passed over": {
			[]string{
				"/app/bin/main rpath=/app/1 rpath=/app/2 rpath=/app/3 @rpath/a", "/app/1/a arch=arm64e",
				"/app/2/a os=iOS", "/app/3/a",
			},
			[]string{"/app/3/a"},
		},
		"a library's location is its real one": {
			[]string{
				"/app/bin/main /app/lib/a", "/app/lib/a link=../real/a", "/app/real/a @loader_path/b", "/app/lib/b", "/app/real/b",
			},
			[]string{"/app/real/a", "/app/real/b"},
		},
		"cycles are legal": {
			[]string{"/app/bin/main /app/a", "/app/a /app/b", "/app/b /app/a"},
			[]string{"/app/a", "/app/b", "/app/a"},
		},
		"$ORIGIN is only a relative path": {
			[]string{"/app/bin/main rpath=$ORIGIN @rpath/a", "/app/bin/a"},
			[]string{"[$ORIGIN/a: depends on the working directory]"},
		},
		"a system rpath supplies only the system's libraries": {
			[]string{
				"/app/bin/main rpath=/usr/lib/swift rpath=/usr/lib @rpath/libswiftCore.dylib @rpath/libz.1.dylib " +
					"@rpath/libq.dylib /usr/lib/libq.dylib",
			},
			[]string{
				"system", "system", "[/usr/lib/swift/libq.dylib: not in the payload /usr/lib/libq.dylib: " +
					"not in the payload]", "system",
			},
		},
		"a system prefix is judged once cleaned": {
			[]string{"/app/bin/main /usr/lib/../local/lib/a"},
			[]string{"[/usr/lib/../local/lib/a: not in the payload]"},
		},
		"only an old SDK falls back to /usr/lib": {
			[]string{"/app/bin/main sdk=12.3 @rpath/libc++.1.dylib /app/a", "/app/a @loader_path/libz.1.dylib"},
			[]string{"system", "/app/a", "[/app/libz.1.dylib: not in the payload]"},
		},
	} {
		if got := resolutions(macPayload(t, c.files...).start()); !slices.Equal(got, c.want) {
			t.Errorf("%s:\ngot  %q\nwant %q", name, got, c.want)
		}
	}
}

func TestDlopenSkipsTheImagesBetweenCallerAndProgram(t *testing.T) {
	process := macPayload(t,
		"/app/bin/main rpath=/app/main /app/middle", "/app/middle rpath=/app/between /app/caller",
		"/app/caller rpath=/app/own",
		"/app/own/plugin @rpath/a @rpath/b @rpath/c", "/app/own/a", "/app/main/b", "/app/between/c",
	).start()
	link, opened := process.Open(process.Images[2], "plugin")
	want := []string{"/app/own/a", "/app/main/b", "[/app/own/c: not in the payload /app/main/c: not in the payload]"}
	if got := resolutions(opened); link.Missing() || !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if len(process.Images) != 3 || len(opened.Loaded()) != 6 {
		t.Errorf("the host has %d images, and %d with the plugin's", len(process.Images), len(opened.Loaded()))
	}
}
