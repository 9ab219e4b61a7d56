package interpreted

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/zlib"
)

// A frozen program ends in a "CArchive": members, a table, and a cookie that
// locates both. Only a code signature or ELF section headers follow. One member
// is a PYZ archive, which holds each module compressed on its own.
const (
	cookieMagic = "MEI\x0c\x0b\x0a\x0b\x0e"
	pyzMagic    = "PYZ\x00"
)

type cookie struct {
	Magic                            [8]byte
	Length, TableOffset, TableLength uint32
	PythonVersion                    uint32
	PythonLibrary                    [64]byte
}

type tableEntry struct {
	EntryLength, Offset, Length, PlainLength uint32
	Compressed                               bool
	Type                                     byte
}

// findCookie returns the cookie and where it ends, or an end of 0 if there is none.
func (s *scan) findCookie(at place, content *io.SectionReader) (found cookie, end int64, err error) {
	// A signature has a hash of each page, perhaps two, and the certificates.
	length := min(content.Size(), 64<<10+content.Size()/64, maxModule)
	start := content.Size() - length
	tail, err := s.whole(at, io.NewSectionReader(content, start, length), length)
	if err != nil {
		return found, 0, err
	}
	for from := 0; ; from++ {
		i := bytes.Index(tail[from:], []byte(cookieMagic))
		if i < 0 {
			return found, end, nil
		}
		from += i
		// The launcher's own code holds the magic too, but no version after it.
		var candidate cookie
		size, err := binary.Decode(tail[from:], binary.BigEndian, &candidate)
		if err == nil && candidate.PythonVersion >= 20 && candidate.PythonVersion < 500 {
			found, end = candidate, start+int64(from+size)
		}
	}
}

func (s *scan) readFrozen(at place, content *io.SectionReader) error {
	found, end, err := s.findCookie(at, content)
	if end == 0 {
		return err
	}
	damaged := refuse("%s", at.explain("the table of its PyInstaller archive is damaged"))
	length := int64(found.Length)
	if length > end || found.TableLength > maxModule || int64(found.TableOffset)+int64(found.TableLength) > length {
		return damaged
	}
	archive := io.NewSectionReader(content, end-length, length)
	table := make([]byte, found.TableLength)
	if _, err := archive.ReadAt(table, int64(found.TableOffset)); err != nil && len(table) > 0 {
		return err
	}
	for len(table) > 0 {
		var entry tableEntry
		fixed, err := binary.Decode(table, binary.BigEndian, &entry)
		if err != nil || int64(entry.EntryLength) < int64(fixed) || int64(entry.EntryLength) > int64(len(table)) ||
			int64(entry.Offset)+int64(entry.Length) > length {
			return damaged
		}
		name, _, _ := bytes.Cut(table[fixed:entry.EntryLength], []byte{0})
		table = table[entry.EntryLength:]
		stored := io.NewSectionReader(archive, int64(entry.Offset), int64(entry.Length))
		if err := s.readFrozenMember(at, string(name), entry, stored); err != nil {
			return err
		}
	}
	return nil
}

func (s *scan) readFrozenMember(at place, name string, entry tableEntry, stored *io.SectionReader) error {
	switch entry.Type {
	// A script, a module or a package, as bare code.
	case 's', 'm', 'M':
		name += ".pyc"
	// A PYZ archive.
	case 'z':
		name = strings.TrimSuffix(name, ".pyz") + ".pyz"
	// A binary, data or a link.
	case 'b', 'x', 'n', 'Z':
		if path.Ext(name) == ".dylib" && len(s.result.Packed) < maxResults {
			s.result.Packed = append(s.result.Packed, path.Base(name))
		}
		if entry.Type == 'n' || kindByName(name) == other {
			return nil
		}
	default:
		return nil
	}
	if entry.Compressed {
		return s.inflate(at.child(name), stored)
	}
	return s.readMember(at.child(name), stored)
}

// inflater keeps one decompressor's tables for an archive's thousands of members.
type inflater struct {
	packed *bufio.Reader
	plain  io.ReadCloser
}

// inflate reads a member that zlib compressed. An archive among them is spooled
// before it is read, so the one inflater is never needed twice at once.
func (s *scan) inflate(at place, stored *io.SectionReader) (err error) {
	// Overlapping members could otherwise be read for ever without expanding.
	packed := &meter{stored, s, at}
	if s.inflater.plain == nil {
		s.inflater.packed = bufio.NewReader(packed)
		s.inflater.plain, err = zlib.NewReader(s.inflater.packed)
	} else {
		s.inflater.packed.Reset(packed)
		err = s.inflater.plain.(zlib.Resetter).Reset(s.inflater.packed, nil)
	}
	if err != nil {
		return refuse("%s: %v", at, err)
	}
	return s.readMember(at, s.inflater.plain)
}

type pyzHeader struct {
	Magic, PythonMagic [4]byte
	TableOffset        uint32
	Encrypted          bool
}

// pyzEntry is a row of a PYZ archive's table: (name, (type, offset, length)).
type pyzEntry struct {
	name    string
	numbers []int32
}

func (s *scan) readPYZ(at place, content *io.SectionReader) error {
	damaged := refuse("%s", at.explain("the table of its PYZ archive is damaged"))
	var header pyzHeader
	if binary.Read(content, binary.BigEndian, &header) != nil || int64(header.TableOffset) > content.Size() {
		return damaged
	}
	if header.Encrypted {
		s.skip(at, "it is encrypted")
		return nil
	}
	length := content.Size() - int64(header.TableOffset)
	table, err := s.whole(at, io.NewSectionReader(content, int64(header.TableOffset), length), length)
	if err != nil {
		return err
	}
	entries, sound := pyzEntries(table)
	if !sound {
		return damaged
	}
	for _, entry := range entries {
		// The type comes first, and may be a boolean instead of a number.
		offset, size := int64(entry.numbers[len(entry.numbers)-2]), int64(entry.numbers[len(entry.numbers)-1])
		if offset < 0 || size < 0 || offset+size > content.Size() {
			return damaged
		}
		// A namespace package has no code.
		if size == 0 {
			continue
		}
		name := strings.ReplaceAll(entry.name, ".", "/") + ".pyc"
		if err := s.inflate(at.child(name), io.NewSectionReader(content, offset, size)); err != nil {
			return err
		}
	}
	return nil
}

func pyzEntries(table []byte) (entries []pyzEntry, sound bool) {
	const maxEntries = 200_000
	sound = true
	walker := unmarshaller{data: table}
	walker.text = func(name []byte) {
		if sound = sound && len(entries) < maxEntries; sound {
			entries = append(entries, pyzEntry{name: string(name)})
		}
	}
	walker.number = func(number int32) {
		if sound = sound && len(entries) > 0 && len(entries[len(entries)-1].numbers) < 3; sound {
			entries[len(entries)-1].numbers = append(entries[len(entries)-1].numbers, number)
		}
	}
	if walker.value(0) != nil {
		return nil, false
	}
	for _, entry := range entries {
		sound = sound && len(entry.numbers) >= 2
	}
	return entries, sound
}
