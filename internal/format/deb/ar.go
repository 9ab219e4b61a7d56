package deb

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

const (
	arMagic      = "!<arch>\n"
	arHeaderSize = 60
	// maxMemberSize is what the header's ten digits can hold.
	maxMemberSize = 9_999_999_999
	// maxMembers is far above the three that dpkg reads and the signatures beside them.
	maxMembers = 64
)

// member is one file of the ar archive that a deb is.
type member struct {
	name    string
	modTime time.Time
	content *io.SectionReader
}

func newMember(name string, content []byte) member {
	return member{name: name, content: io.NewSectionReader(strings.NewReader(string(content)), 0, int64(len(content)))}
}

// open reads the member from its start, whoever else is reading it.
func (m member) open() io.Reader {
	return io.NewSectionReader(m.content, 0, m.content.Size())
}

// writeMember writes a member's header and padding around what writeContent writes.
func writeMember(out io.Writer, m member, modTime time.Time, writeContent func() error) error {
	size := m.content.Size()
	if size > maxMemberSize {
		return fmt.Errorf("%s has %d bytes, and a deb holds at most %d", m.name, size, int64(maxMemberSize))
	}
	if _, err := fmt.Fprintf(out, "%-16s%-12d0     0     100644  %-10d`\n", m.name, modTime.Unix(), size); err != nil {
		return err
	}
	if err := writeContent(); err != nil {
		return err
	}
	_, err := io.WriteString(out, "\n"[:size%2])
	return err
}

func readMembers(file io.ReaderAt, size int64) ([]member, error) {
	header := make([]byte, arHeaderSize)
	if _, err := file.ReadAt(header[:len(arMagic)], 0); err != nil || string(header[:len(arMagic)]) != arMagic {
		return nil, errors.New("it is not an ar archive")
	}
	var members []member
	for offset := int64(len(arMagic)); offset < size; {
		if len(members) == maxMembers {
			return nil, fmt.Errorf("it has more than the limit of %d members", maxMembers)
		}
		if size-offset < arHeaderSize {
			return nil, errors.New("it is cut short, inside a member's header")
		}
		if _, err := file.ReadAt(header, offset); err != nil {
			return nil, err
		}
		field := func(from, to int) string { return strings.TrimRight(string(header[from:to]), " ") }
		name := strings.TrimSuffix(field(0, 16), "/")
		length, err := strconv.ParseUint(field(48, 58), 10, 63)
		if err != nil || field(58, 60) != "`\n" {
			return nil, fmt.Errorf("the member header at byte %d is damaged", offset)
		}
		seconds, _ := strconv.ParseInt(field(16, 28), 10, 64) // dpkg does not look at it.
		members = append(members,
			member{name, time.Unix(seconds, 0).UTC(), io.NewSectionReader(file, offset+arHeaderSize, int64(length))})
		if offset += arHeaderSize + int64(length+length%2); offset > size {
			return nil, fmt.Errorf("it is cut short: %q lacks %d bytes", name, offset-size)
		}
	}
	return members, nil
}
