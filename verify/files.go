package verify

import (
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

var fileRules = []Rule{
	unreadable, packageSignature, packageRefused, dependsUnmet, pathUnsafe, fileConflict, compressionUnsupported,
	symlinkBroken, pathMissing, bundlePath, fileIgnored, caseCollision, modeUnusable,
	rootRunsWritable, systemDirClaimed, ownerUnknown, interpreterMissing, configOverwritten, buildPath, waiverUnused,
}

var pythonRules = []Rule{dlopenHost, pycStale, pythonABI}

func withinAny(name string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return artifact.Within(dir, name) })
}

// isBuildPath reports whether an absolute path is of a kind that only a developer's
// machine or a CI runner has.
func isBuildPath(name string) bool {
	return path.IsAbs(name) && (system.MacDirOwner(name) == system.BuildMachine || strings.Contains(name, "_placehold") ||
		withinAny(name, "/work", "/workspace", "/github", "/__w", "/builddir", "/opt/hostedtoolcache",
			"/var/lib/jenkins", "/nix/store"))
}

// isSample reports whether a path lies among documents, examples or tests, which no product runs.
func isSample(name string) bool {
	// A product may itself be called "test".
	if rest, inOpt := strings.CutPrefix(name, "/opt/"); inOpt {
		_, name, _ = strings.Cut(rest, "/")
	}
	for dir := range strings.SplitSeq(path.Dir(name), "/") {
		switch dir {
		case "doc", "docs", "man", "example", "examples", "samples", "test", "tests", "testdata", "fixtures", "templates":
			return true
		}
	}
	return false
}

// anyScript reports whether the install scripts of any package in the view pass a test.
func anyScript(p *pass, test func(*scriptlet.Made) bool) bool {
	return slices.ContainsFunc(p.Packages, func(pkg *inventory.Package) bool { return test(p.Made(pkg)) })
}

// isMade reports whether installing may put something at a path that no payload has.
func isMade(p *pass, name string) bool {
	return anyScript(p, func(made *scriptlet.Made) bool {
		return made.Creates(name) || made.Creates(scriptlet.Public(name))
	})
}

// isAdjusted reports whether installing may change a file's owner or mode.
func isAdjusted(p *pass, entry *inventory.Entry) bool {
	return anyScript(p, func(made *scriptlet.Made) bool {
		return made.Adjusts(entry.Shipped) || made.Adjusts(scriptlet.Public(entry.Path))
	})
}

// ancestors lists the shipped directories above an installed path, the nearest first.
func ancestors(p *pass, name string) (dirs []*inventory.Entry) {
	for dir := path.Dir(name); len(dir) > 1; dir = path.Dir(dir) {
		if entry := p.Get(dir); entry != nil && entry.Package != nil {
			dirs = append(dirs, entry)
		}
	}
	return dirs
}
