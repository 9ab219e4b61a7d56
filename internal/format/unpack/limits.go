package unpack

import (
	"fmt"
	"io"
)

// The limits on what a reader accepts. Together they keep it under 1 GiB.
const (
	// MaxEntries counts files, links and directories, implied ones too.
	MaxEntries = 500_000
	// MaxPath is Linux's PATH_MAX, for a path or a link's target.
	MaxPath = 4096
	// MaxDepth is how many directories deep a path may go.
	MaxDepth = 256
	// MaxNames bounds the text of all paths, link targets and owners together.
	MaxNames = 64 << 20
	// MaxRelations counts a package's dependencies, provides and the like.
	MaxRelations = 200_000
	// MaxMetadata bounds what is held whole: a header, a control archive, a script.
	MaxMetadata = 64 << 20

	// An artifact may expand to ExpansionAllowance plus MaxExpansion times its own size.
	ExpansionAllowance = 8 << 30
	MaxExpansion       = 200

	// maxTrailer bounds the padding after an archive's last entry.
	maxTrailer = 16 << 20
	// maxDefects is as many as are recorded. One is enough to fail a package.
	maxDefects = 1000
)

// ReadAll reads something that must be held whole, and refuses more than limit bytes.
func ReadAll(in io.Reader, what string, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(in, limit+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", what, err)
	}
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("%s is larger than the limit of %d bytes", what, limit)
	}
	return data, nil
}
