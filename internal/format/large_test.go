package format

import (
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

type zeros struct{}

func (zeros) ReadAt(p []byte, _ int64) (int, error) {
	clear(p)
	return len(p), nil
}

func TestAFileOver4GiB(t *testing.T) {
	fixtures.Long(t)
	const size = 4<<30 + 5
	list := map[artifact.Format]string{
		artifact.Deb: `dpkg-deb --contents "$1"`, artifact.RPM: `rpm2archive --nocompression - <"$1" | tar -tv`,
	}
	for _, format := range linuxFormats {
		t.Run(string(format), func(t *testing.T) {
			t.Parallel()
			fixtures.Need(t, strings.Fields(list[format])[0])
			big := &artifact.File{Path: "/opt/big", Mode: 0o644, Size: size, Source: artifact.Section{From: zeros{}, Size: size}}
			pkg := packageOf(t, big, artifact.NewSymlink("/opt/link", "big"), file("/opt/x", "odd", linkSet(1)),
				file("/opt/y", "odd", linkSet(1)))
			pkg.Compression = artifact.Compression{Codec: artifact.Zstd, Level: new(1)}
			path := write(t, planned(format, pkg))

			if got := shell(t, "/", list[format], path); !strings.Contains(got, " 4294967301 ") ||
				!strings.Contains(got, "link -> big") || !strings.Contains(got, " link to ") {
				t.Errorf("the format's own tools list\n%s", got)
			}
			read, err := Read(t.Context(), path, artifact.ReadOptions{})
			if err != nil || len(read.Defects) > 0 || read.Packages[0].Files.Get("/opt/big").Size != size {
				t.Errorf("got %+v, error %v", read, err)
			}
		})
	}
}
