package objfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/blacktop/go-macho"
	"github.com/blacktop/go-macho/types"
)

// Links is a change to the names by which a slice finds its libraries.
type Links struct {
	// InstallName replaces a library's own name, unless it is empty.
	InstallName string
	// Dylibs maps the names of dependencies to new ones.
	Dylibs map[string]string
	// RPaths is the whole new search list.
	RPaths []string
}

// editor holds a slice's load commands as bytes, so that those it does not
// change stay exactly as the linker wrote them. go-macho's own writer holds the
// whole file in memory, and overwrites code when the commands outgrow their room.
type editor struct {
	*sliceReader
	parsed *macho.File
	loads  [][]byte
}

func newEditor(from io.ReaderAt, image *Image) (*editor, error) {
	if image.MachO == nil {
		return nil, errors.New("it is not loadable Mach-O code")
	}
	slice := region{from: io.NewSectionReader(from, image.Offset, image.Size), size: image.Size}
	head, err := slice.read("the Mach-O header", 0, 4, 4)
	if err != nil {
		return nil, err
	}
	if slice.order = thinByteOrder(head); slice.order == nil {
		return nil, errors.New("it changed while it was read")
	}
	e := &editor{sliceReader: &sliceReader{region: slice, firstCommand: types.FileHeaderSize32}}
	if err := decode(slice, "the Mach-O header", 0, &e.header); err != nil {
		return nil, err
	}
	if err := e.readCommands(&Image{MachO: &MachO{}}); err != nil {
		return nil, err
	}
	segments := []types.LoadCmd{types.LC_SEGMENT, types.LC_SEGMENT_64}
	if e.parsed, err = macho.NewFile(bytes.NewReader(e.commands), macho.FileConfig{LoadIncluding: segments}); err != nil {
		return nil, err
	}
	rest := e.commands[e.firstCommand:]
	for range e.header.NCommands {
		size := e.order.Uint32(rest[4:])
		e.loads, rest = append(e.loads, bytes.Clone(rest[:size])), rest[size:]
	}
	return e, nil
}

func (e *editor) kind(load []byte) types.LoadCmd {
	return types.LoadCmd(e.order.Uint32(load))
}

func (e *editor) relink(links *Links) {
	for i, load := range e.loads {
		switch e.kind(load) {
		case types.LC_ID_DYLIB:
			if links.InstallName != "" {
				e.loads[i] = e.named(load, links.InstallName)
			}
		case types.LC_LOAD_DYLIB, types.LC_LOAD_WEAK_DYLIB, types.LC_REEXPORT_DYLIB, types.LC_LOAD_UPWARD_DYLIB,
			types.LC_LAZY_LOAD_DYLIB:
			old, _, _ := bytes.Cut(load[e.nameOffset(load):], []byte{0})
			if name, renamed := links.Dylibs[string(old)]; renamed {
				e.loads[i] = e.named(load, name)
			}
		}
	}
	e.remove(types.LC_RPATH)
	for _, dir := range links.RPaths {
		const size = 12
		e.loads = append(e.loads, e.named(e.encode(uint32(types.LC_RPATH), size, size), dir))
	}
}

func (e *editor) remove(kind types.LoadCmd) {
	e.loads = slices.DeleteFunc(e.loads, func(load []byte) bool { return e.kind(load) == kind })
}

// nameOffset is where the text of a dylib or rpath command starts.
func (e *editor) nameOffset(load []byte) int {
	const field = 8
	return int(min(max(e.order.Uint32(load[field:]), field+4), uint32(len(load))))
}

// named returns a command with new text, and its other fields as they were.
func (e *editor) named(load []byte, name string) []byte {
	command := append(append(bytes.Clone(load[:e.nameOffset(load)]), name...), 0)
	command = append(command, make([]byte, -len(command)&int(e.parsed.LoadAlign()-1))...)
	e.order.PutUint32(command[4:], uint32(len(command)))
	return command
}

func (e *editor) encode(fields ...uint32) []byte {
	data, _ := binary.Append(nil, e.order, fields) // It cannot fail on a slice of numbers.
	return data
}

// PaddingError reports that new load commands do not fit before the code.
type PaddingError struct{ Missing int }

func (e *PaddingError) Error() string {
	return fmt.Sprintf("its header has too little padding: the new load commands need %d more bytes; "+
		"link it with -headerpad_max_install_names", e.Missing)
}

// head returns the header and the commands, with zeros over what is left of the old ones.
func (e *editor) head(codeEnd uint64) ([]byte, error) {
	const countField, sizeField = 16, 20
	head := slices.Concat(e.commands[:e.firstCommand], slices.Concat(e.loads...))
	e.order.PutUint32(head[countField:], uint32(len(e.loads)))
	e.order.PutUint32(head[sizeField:], uint32(len(head))-uint32(e.firstCommand))
	room := min(e.contentStart(), codeEnd)
	if uint64(len(e.commands)) > room {
		return nil, corrupt("its load commands overlap its content")
	}
	if uint64(len(head)) > room {
		return nil, &PaddingError{Missing: len(head) - int(room)}
	}
	return append(head, make([]byte, max(len(e.commands)-len(head), 0))...), nil
}

// contentStart is the first byte after the commands that means anything.
func (e *editor) contentStart() uint64 {
	start := uint64(e.size)
	for _, segment := range e.parsed.Segments() {
		if segment.Offset > 0 && segment.Filesz > 0 {
			start = min(start, segment.Offset)
		}
	}
	for _, section := range e.parsed.Sections {
		// A section of zeros takes no room in the file, and has no offset.
		if section.Offset > 0 && section.Size > 0 {
			start = min(start, uint64(section.Offset))
		}
	}
	return start
}

// resizeLinkEdit makes the last segment, which holds the signature, end at end.
func (e *editor) resizeLinkEdit(segment *macho.Segment, end uint64) {
	const nameField, largestPage = 8, 16 << 10
	fileSize := end - segment.Offset
	memorySize := max(segment.Memsz, alignUp(fileSize, largestPage))
	for _, load := range e.loads {
		if !bytes.HasPrefix(load[nameField:], []byte(segment.Name+"\x00")) {
			continue
		}
		switch e.kind(load) {
		case types.LC_SEGMENT_64:
			e.order.PutUint64(load[32:], memorySize)
			e.order.PutUint64(load[48:], fileSize)
		case types.LC_SEGMENT:
			e.order.PutUint32(load[28:], uint32(memorySize))
			e.order.PutUint32(load[36:], uint32(fileSize))
		}
	}
}

func alignUp(n, to uint64) uint64 {
	return (n + to - 1) / to * to
}
