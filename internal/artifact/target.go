package artifact

// OS is an operating system, by Go's name for it.
type OS string

// The systems that packages are built for.
const (
	Linux  OS = "linux"
	Darwin OS = "darwin"
)

// Arch is a processor architecture, by Go's name for it. One that Go has no
// name for keeps the spelling of the package that claimed it.
type Arch string

// The architectures that code refers to by name.
const (
	AMD64 Arch = "amd64"
	ARM64 Arch = "arm64"
	// All promises that a Linux package holds no native code.
	All Arch = "all"
	// Universal is a macOS package for both AMD64 and ARM64.
	Universal Arch = "universal"
)

// Target is one system and architecture to build for.
type Target struct {
	OS   OS
	Arch Arch
}

func (t Target) String() string {
	return string(t.OS) + "/" + string(t.Arch)
}
