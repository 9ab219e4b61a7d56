package artifact

// ReadOptions is what every format's reader takes.
type ReadOptions struct {
	// Visit may be nil. Content is checked against its digests either way.
	Visit Visitor
	// Keyring holds the trusted keys: OpenPGP public keys for a deb or rpm, PEM
	// certificates for a pkg.
	Keyring []byte
}

// WriteOptions is what every format's writer takes.
type WriteOptions struct {
	// ScratchDir holds the payload until its headers are known.
	ScratchDir string
	// Progress, if set, is told of each further count of payload bytes read.
	Progress func(bytes int64)
}
