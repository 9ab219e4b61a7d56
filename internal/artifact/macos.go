package artifact

// Product is what a macOS product archive tells Installer.
type Product struct {
	Identifier string
	Title      string
	// HostArchitectures is empty when the Distribution declares none.
	HostArchitectures []Arch
	// MinimumOS is the installer's floor, such as "12.0", or empty.
	MinimumOS string
	// RestartsMachine is set by a reader if the Distribution asks for a restart or a shutdown.
	RestartsMachine bool

	Welcome    *Resource
	License    *Resource
	Conclusion *Resource
}

// Resource is a file of the recipe's that is shipped as it is, such as a text that Installer shows.
type Resource struct {
	// Name's extension tells Installer the type of the text.
	Name string
	Data []byte
}

// Component holds what only a pkg component has. The package's files are at
// their installed paths, with the install location already applied.
type Component struct {
	Identifier      string
	InstallLocation string
	// OverwritePermissions applies the payload's modes to existing directories.
	OverwritePermissions bool
	// Relocatable lists the bundle identifiers that Installer may update elsewhere on disk.
	Relocatable []string
	// RestartsMachine means that Installer ends by restarting or shutting down the Mac.
	RestartsMachine bool
}
