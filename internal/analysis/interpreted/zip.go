package interpreted

import (
	"errors"
	"io"
	"math"

	"github.com/klauspost/compress/zip"
)

const zipMagic = "PK\x03\x04"

func (s *scan) readZip(at place, content *io.SectionReader) error {
	listing := &limitedReaderAt{content, maxModule}
	archive, err := zip.NewReader(listing, content.Size())
	switch {
	case listing.left < 0:
		return refuse("%s", at.explain(errLongListing.Error()))
	// Nothing is written out, so no name can do harm.
	case err != nil && !errors.Is(err, zip.ErrInsecurePath):
		s.skip(at, err.Error())
		return nil
	}
	listing.left = math.MaxInt64
	for _, member := range archive.File {
		if kindByName(member.Name) == other {
			continue
		}
		if err := s.readZipMember(at.child(member.Name), member); err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) readZipMember(at place, member *zip.File) error {
	const encrypted = 1
	if member.Flags&encrypted != 0 {
		s.skip(at, "it is encrypted")
		return nil
	}
	plain, err := member.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		s.skip(at, err.Error())
		return nil
	} else if err != nil {
		return refuse("%s: %v", at, err)
	}
	defer plain.Close()
	return s.readMember(at, plain)
}

var errLongListing = errors.New("the archive's list of members is longer than the limit of 16 MiB")

// limitedReaderAt bounds what the zip reader takes in, since it keeps the whole listing in memory.
type limitedReaderAt struct {
	from io.ReaderAt
	left int64
}

func (r *limitedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= int64(len(p)); r.left < 0 {
		return 0, errLongListing
	}
	return r.from.ReadAt(p, offset)
}
