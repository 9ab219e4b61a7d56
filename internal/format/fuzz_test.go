package format

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"fmt"
	"path"
	"testing"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// checkRead holds whatever a reader accepts to the model's promises.
func checkRead(t *testing.T, format artifact.Format, data []byte) {
	read, err := readBytes(t, format, data)
	if err != nil {
		return
	}
	for _, file := range read.Packages[0].Files.Sorted() {
		if file.Path != path.Clean(file.Path) || !path.IsAbs(file.Path) || file.Path == "/" || file.Size < 0 ||
			file.Mode > 0o7777 {
			t.Errorf("accepted %+v", file)
		}
	}
}

func FuzzTar(f *testing.F) {
	f.Add(tarOf(f, &tar.Header{Name: "d/a"}, &tar.Header{Name: "b", Typeflag: tar.TypeLink, Linkname: "d/a"}))
	f.Fuzz(func(t *testing.T, data []byte) { checkRead(t, artifact.Tar, data) })
}

func FuzzDeb(f *testing.F) {
	f.Add(smallPackage(f, artifact.Deb, artifact.Uncompressed))
	f.Add(smallPackage(f, artifact.Deb, artifact.Zstd))
	f.Fuzz(func(t *testing.T, data []byte) { checkRead(t, artifact.Deb, data) })
}

// FuzzDebControl goes past the checksums of tar and gzip, to the texts inside.
func FuzzDebControl(f *testing.F) {
	f.Add("Package: a\nVersion: 1:2-3\nDepends: b (>= 1) | c,\n d\nDescription: e\n .\n f\n",
		"d41d8cd98f00b204e9800998ecf8427e  a\n", "/a\n", "interest b # c\n", "-----BEGIN PGP SIGNATURE-----\n\niA==\n")
	f.Fuzz(func(t *testing.T, control, md5sums, conffiles, triggers, signature string) {
		var texts bytes.Buffer
		archive := tar.NewWriter(&texts)
		for _, file := range [][2]string{
			{"control", control}, {"md5sums", md5sums}, {"conffiles", conffiles}, {"triggers", triggers},
		} {
			_ = archive.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))})
			_, _ = archive.Write([]byte(file[1]))
		}
		archive.Close()
		deb := []byte("!<arch>\n")
		for _, member := range [][2]string{
			{"debian-binary", "2.0\n"}, {"control.tar", texts.String()},
			{"data.tar", string(tarOf(t, &tar.Header{Name: "a"}))}, {"_gpgorigin", signature},
		} {
			deb = fmt.Appendf(deb, "%-48s%-10d`\n%s%s", member[0], len(member[1]), member[1], "\n"[:len(member[1])%2])
		}
		checkRead(t, artifact.Deb, deb)
	})
}

func FuzzRPM(f *testing.F) {
	whole := smallPackage(f, artifact.RPM, artifact.Uncompressed)
	f.Add(whole)
	// With an empty signature header, no digest keeps a changed header from being parsed.
	end := 96 + 16 + 16*binary.BigEndian.Uint32(whole[104:]) + binary.BigEndian.Uint32(whole[108:])
	f.Add(bytes.Join([][]byte{whole[:104], make([]byte, 8), whole[(end+7)&^7:]}, nil))
	f.Fuzz(func(t *testing.T, data []byte) { checkRead(t, artifact.RPM, data) })
}
