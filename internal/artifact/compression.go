package artifact

// Codec names a compression format.
type Codec string

// Bzip2 and PBZX are only read.
const (
	Gzip         Codec = "gzip"
	Zstd         Codec = "zstd"
	XZ           Codec = "xz"
	LZMA         Codec = "lzma"
	Bzip2        Codec = "bzip2"
	PBZX         Codec = "pbzx"
	Uncompressed Codec = "none"
)

// Compression is how a writer packs the payload. The zero value is gzip.
type Compression struct {
	Codec Codec
	// Level is nil for the codec's default.
	Level *int
}

// Stream describes one compressed member that a reader met.
type Stream struct {
	Member string
	Codec  Codec
	// Parts counts concatenated gzip members, zstd frames or xz streams.
	// Installers differ in whether they read past the first.
	Parts int
}
