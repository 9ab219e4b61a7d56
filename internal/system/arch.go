package system

import "github.com/pkgtool/pkgtool/internal/artifact"

// TargetArch translates any package system's name for an architecture into
// Go's, which is the one that targets have. Any other name is left as it is.
func TargetArch(name string) artifact.Arch {
	for _, s := range All {
		if arch, differs := s.ArchNames[name]; differs {
			return arch
		}
	}
	return artifact.Arch(name)
}

// CodeArch gives the architecture that the native code in a package for this
// one has. An ELF header does not tell the versions of 32-bit ARM apart.
func CodeArch(name string) artifact.Arch {
	for _, s := range All {
		if arch, isVariant := s.ArchVariants[name]; isVariant {
			return arch
		}
	}
	arch := TargetArch(name)
	if arch == "arm5" || arch == "arm6" || arch == "arm7" {
		return "arm"
	}
	return arch
}
