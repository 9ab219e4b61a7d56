package loadgraph

import (
	"cmp"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

// ForeignCode is a file whose code is for another machine.
type ForeignCode struct {
	*inventory.Entry
	// System names the OS or platform that it is for, if that is what is wrong.
	// If it is empty, the architecture is.
	System string
	Need   Need
}

// Need is how likely the machine is to want a file.
type Need int

// The needs.
const (
	// Spare is test data, a cross-compiler's library, or one of several builds.
	Spare Need = iota
	// Doubtful is the only build, but for another OS, so perhaps only used there.
	Doubtful
	Needed
)

// classify divides the view's code into Native and Foreign.
func (a *Analysis) classify() {
	builds := map[string]bool{}
	for _, entry := range a.code {
		if system, fits := a.fit(entry); fits && system == "" {
			builds[buildKey(entry.Path)] = true
		}
	}
	for _, entry := range a.code {
		system, fits := a.fit(entry)
		spare := !a.starts.certain[entry] &&
			(a.isData(entry) || isFirmware(entry) || (!fits || system != "") && builds[buildKey(entry.Path)])
		switch {
		case spare && !fits:
			a.Foreign = append(a.Foreign, ForeignCode{entry, system, Spare})
		case !fits:
			a.Foreign = append(a.Foreign, ForeignCode{entry, system, a.need(entry, system, len(builds) > 0)})
		case !spare:
			a.Native = append(a.Native, entry)
		}
	}
}

// fit reports whether the machine can load a file, and names its system if
// that is not the machine's. Code for musl fits, given a musl to run it.
func (a *Analysis) fit(entry *inventory.Entry) (builtFor string, fits bool) {
	image := entry.Object.Image(a.view.Arch)
	fits = image != nil
	if !fits {
		image = firstImage(entry)
	}
	switch {
	case image.ELF != nil && image.ELF.System != "":
		return image.ELF.System, false
	case image.ELF != nil && a.view.OS != artifact.Linux:
		return "Linux", false
	case image.MachO != nil && !image.MachO.RunsOnMac():
		return image.MachO.Platform, false
	case image.MachO != nil && a.view.OS != artifact.Darwin:
		return "macOS", false
	case fits && image.ELF != nil &&
		(system.IsMusl(image.ELF.Interpreter) || slices.ContainsFunc(image.ELF.Needed, system.IsMusl)):
		return "musl", true
	}
	return "", fits
}

const (
	systemWords = `linux|darwin|macosx?|osx|mac|apple|android|(?:free|net|open)bsd|` +
		`sunos|solaris|ios|simulator|alpine|musl|glibc|gnu`
	archWords = `x86|amd64|x64|x32|i[3-6]86|ia32|aarch64|arm(?:64e?|v\d+l?|hf|el)?|(?:ppc|powerpc)(?:64)?(?:le|el)?|` +
		`s390x?|riscv|loong(?:arch)?|mips(?:64)?(?:el|le)?|sparc(?:v9)?`
)

var (
	platformWords = regexp.MustCompile(
		systemWords + "|" + archWords + `|universal2?|unknown|eabi(?:hf)?|32|64|\.(?:so|dylib|jnilib)$|[^a-z0-9]`)
	namesSystem = regexp.MustCompile(`(?:^|[^a-z])(?:` + systemWords + `)(?:[^a-z]|$)`)
	// crossDirs are where cross-compilers keep the libraries of their targets.
	crossDirs = regexp.MustCompile(
		`^/usr/\w+-(?:\w+-)?(?:linux|none|elf)[\w-]*/|/(?:gcc-cross|sysroot|rustlib|glibc-hwcaps)/|\.(?:sdk|xcframework)/`)
	libraryName = regexp.MustCompile(`\.(?:so(?:\.[^/]*)?|node)$`)
	imageName   = regexp.MustCompile(`^/boot/|\.(?:elf|img|fw|rom|efi)$`)
	dataDirs    = []string{
		"test", "tests", "testdata", "test-data", "test_data", "testsuite", "__tests__", "fixtures", "examples",
		"samples", "doc", "firmware",
	}
)

func firstImage(entry *inventory.Entry) *objfile.Image {
	return entry.Object.Image(entry.Object.Archs()[0])
}

// buildKey is the same for the paths of one file's builds for different platforms.
func buildKey(name string) string { return platformWords.ReplaceAllString(strings.ToLower(name), "") }

// isData reports whether a file lies where code is kept but not run.
func (a *Analysis) isData(entry *inventory.Entry) bool {
	dirs := strings.Split(path.Dir(entry.Path), "/")[1:]
	// A product may itself be called "test" or "examples".
	if a.view.System.Installs() {
		dirs = dirs[min(2, len(dirs)):]
	}
	return crossDirs.MatchString(entry.Path) ||
		slices.ContainsFunc(dirs, func(dir string) bool { return slices.Contains(dataDirs, dir) })
}

// need judges the only build of a file. hasNative says whether any code in the view fits.
func (a *Analysis) need(entry *inventory.Entry, system string, hasNative bool) Need {
	image := firstImage(entry)
	// An extension's own name always carries its platform, so it says nothing.
	label := strings.ToLower(entry.Path)
	if image.Kind != objfile.Executable {
		label = path.Dir(label) + "/"
	}
	switch {
	case a.starts.certain[entry]:
		return Needed
	case system != "" && hasNative && namesSystem.MatchString(strings.Replace(label, "-linux-gnu", "", 1)):
		return Spare
	case system != "" && (image.Kind != objfile.Executable || hasNative && !a.isCommand(entry)):
		return Doubtful
	case a.view.OS == artifact.Linux && a.view.Arch == artifact.AMD64 && (image.Arch == "386" || image.Arch == "x32") &&
		(hasNative && !a.isCommand(entry) || strings.Contains(label, "32/")):
		// These run on the same machine, for its 32-bit programs.
		return Spare
	}
	return Needed
}

// isFirmware recognises an image that a boot loader, emulator or device is
// handed: it uses no Linux library, and is not there to be executed.
func isFirmware(entry *inventory.Entry) bool {
	image := firstImage(entry)
	if image.ELF == nil || libraryName.MatchString(entry.Path) ||
		slices.ContainsFunc(image.ELF.Needed, libraryName.MatchString) {
		return false
	}
	return imageName.MatchString(entry.Path) || !entry.Mode.Executable() && artifact.Within("/usr", entry.Path)
}

// InNeutralPackages judges the code in packages that claim to suit every
// architecture. A file is Spare there if it has builds for several.
func (a *Analysis) InNeutralPackages() iter.Seq2[*inventory.Entry, Need] {
	return func(yield func(*inventory.Entry, Need) bool) {
		neutral := slices.DeleteFunc(slices.Clone(a.code), func(entry *inventory.Entry) bool {
			return entry.Package.Arch != artifact.All
		})
		first, several := map[string]artifact.Arch{}, map[string]bool{}
		for _, entry := range neutral {
			key, arch := buildKey(entry.Path), entry.Object.Archs()[0]
			first[key] = cmp.Or(first[key], arch)
			several[key] = several[key] || first[key] != arch
		}
		for _, entry := range neutral {
			image, need := firstImage(entry), Needed
			unused := a.isData(entry) || isFirmware(entry) || several[buildKey(entry.Path)] || image.ELF == nil ||
				image.ELF.System != ""
			if unused && !a.starts.certain[entry] {
				need = Spare
			}
			if !yield(entry, need) {
				return
			}
		}
	}
}
