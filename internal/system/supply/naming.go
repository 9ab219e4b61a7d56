package supply

import (
	"regexp"
	"strings"
)

var (
	sonameParts    = regexp.MustCompile(`^(.+)\.so\.([0-9].*)$|^(.+)-([0-9][0-9.]*)\.so$`)
	libraryPackage = regexp.MustCompile(`^lib[a-z0-9+.-]*[0-9](t64|v5|[a-z])?$`)
	// abiTag is what Debian appends when a library's ABI changes and its soname does not.
	abiTag = regexp.MustCompile(`^(t64|v5|[a-z]|-[0-9a-z]+)?$`)
)

func splitSoname(soname string) (stem, version string) {
	parts := sonameParts.FindStringSubmatch(strings.ReplaceAll(strings.ToLower(soname), "_", "-"))
	if parts == nil {
		return "", ""
	}
	stem = parts[1] + parts[3]
	if last := stem[len(stem)-1]; '0' <= last && last <= '9' {
		stem += "-"
	}
	return stem, parts[2] + parts[4]
}

// LibraryPackage gives the name that Debian Policy 8.1 gives to a soname's
// package: libssl3 for libssl.so.3. It is empty for a soname with no version.
func LibraryPackage(soname string) string {
	stem, version := splitSoname(soname)
	return stem + version
}

// IsNamedFor reports whether a package's name follows that rule for a soname.
func IsNamedFor(pkg, soname string) bool {
	name := LibraryPackage(soname)
	tag, found := strings.CutPrefix(pkg, name)
	return name != "" && found && abiTag.MatchString(tag)
}

// isForOtherABI reports whether the rule makes a package that of the same library under another soname.
func isForOtherABI(pkg, soname string) bool {
	stem, _ := splitSoname(soname)
	version, found := strings.CutPrefix(strings.TrimSuffix(pkg, "t64"), stem)
	return stem != "" && found && version != "" && strings.Trim(version, "0123456789.") == "" && !IsNamedFor(pkg, soname)
}

func isLibraryPackage(name string) bool { return libraryPackage.MatchString(name) }
