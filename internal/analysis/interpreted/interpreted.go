// Package interpreted reads the code of interpreted languages, wherever it hides:
// Python and Ruby source, Python bytecode, zip archives and PyInstaller's
// archives. It looks for modules that load a library from a Mac's package manager.
package interpreted

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/scratch"
)

// The limits. Real code expands about four times.
const (
	// maxModule bounds a module, and an archive's list of members.
	maxModule = 16 << 20
	// maxNesting allows a wheel in a zip in a frozen program.
	maxNesting = 4
	// One file may expand to fileAllowance plus fileExpansion times its size.
	fileAllowance = 32 << 20
	fileExpansion = 50
	// maxExpanded bounds all that one Scanner unpacks.
	maxExpanded = 2 << 30
	// maxResults bounds each list in a Result.
	maxResults = 10_000
)

// Result is what one file holds.
type Result struct {
	Searches []Search
	// Traps lists the modules, as a Search's Member does, that ask ctypes'
	// find_library for OpenSSL and make no exception for macOS.
	Traps []string
	// Packed lists the file names of the libraries that a one-file frozen
	// program unpacks when it starts.
	Packed []string
	// Skipped says which parts could not be opened, although they may be sound.
	Skipped []string
}

// Scanner reads the files of one artifact, from any number of goroutines.
type Scanner struct {
	// ScratchDir takes the compressed archives that lie within others.
	ScratchDir string
	expanded   atomic.Int64
}

// RefusedError is damage, or a limit that was passed. Any other error from Scan is one of I/O.
type RefusedError struct{ Reason string }

func (e *RefusedError) Error() string { return e.Reason }

func refuse(format string, args ...any) error { return &RefusedError{fmt.Sprintf(format, args...)} }

type kind int

const (
	other kind = iota
	source
	bytecode
	zipArchive
	pyzArchive
	frozenProgram
)

func kindByName(name string) kind {
	switch path.Ext(name) {
	case ".py", ".pyw", ".rb":
		return source
	case ".pyc", ".pyo":
		return bytecode
	case ".zip", ".egg", ".whl", ".pyz", ".pex":
		return zipArchive
	}
	return other
}

func kindOf(name string, head []byte) kind {
	line, rest, _ := bytes.Cut(head, []byte("\n"))
	script := bytes.HasPrefix(line, []byte("#!")) &&
		(bytes.Contains(line, []byte("python")) || bytes.Contains(line, []byte("ruby")))
	switch byName := kindByName(name); {
	case bytes.HasPrefix(head, []byte(pyzMagic)):
		return pyzArchive
	// PyInstaller can leave its archive beside the program, as NAME.pkg.
	case objfile.Sniff(head) != "", path.Ext(name) == ".pkg":
		return frozenProgram
	case script && bytes.HasPrefix(rest, []byte(zipMagic)):
		return zipArchive
	case byName == zipArchive && !script && !bytes.HasPrefix(head, []byte(zipMagic)):
		return other
	case byName == other && script:
		return source
	default:
		return byName
	}
}

// Wanted reports whether a file that starts with head may hold modules.
func Wanted(name string, head []byte) bool { return kindOf(name, head) != other }

// Scan reads one file. The result is nil if there is nothing to tell, and may
// come with a *RefusedError.
func (s *Scanner) Scan(name string, content io.ReaderAt, size int64) (*Result, error) {
	file := &scan{scanner: s, allowance: fileAllowance + fileExpansion*size, buffer: buffers.Get().(*bytes.Buffer)}
	defer buffers.Put(file.buffer)
	err := file.read(place{name: name}, io.NewSectionReader(content, 0, size))
	if found := file.result; found.Searches == nil && found.Traps == nil && found.Packed == nil && found.Skipped == nil {
		return nil, err
	}
	return &file.result, err
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// scan is the state of one call of Scan.
type scan struct {
	scanner   *Scanner
	allowance int64
	result    Result
	buffer    *bytes.Buffer
	inflater  inflater
}

// place is where something lies within the scanned file.
type place struct {
	name string
	// members lists the names from the outermost archive's member down to this one.
	members []string
}

func (p place) child(name string) place {
	return place{name, append(p.members[:len(p.members):len(p.members)], name)}
}

func (p place) String() string { return strings.Join(p.members, " > ") }

func (p place) explain(text string) string {
	if len(p.members) == 0 {
		return text
	}
	return p.String() + ": " + text
}

func (s *scan) skip(at place, why string) {
	if len(s.result.Skipped) < maxResults {
		s.result.Skipped = append(s.result.Skipped, at.explain(why))
	}
}

func (s *scan) read(at place, content *io.SectionReader) error {
	if len(at.members) > maxNesting {
		return refuse("%s: archives are nested deeper than the limit of %d", at, maxNesting)
	}
	head := make([]byte, min(content.Size(), 256))
	if _, err := io.ReadFull(io.NewSectionReader(content, 0, content.Size()), head); err != nil {
		return err
	}
	switch kind := kindOf(at.name, head); kind {
	case source, bytecode:
		data, err := s.whole(at, content, content.Size())
		if err == nil {
			s.search(at, kind, data)
		}
		return err
	case zipArchive:
		return s.readZip(at, content)
	case pyzArchive:
		return s.readPYZ(at, content)
	case frozenProgram:
		return s.readFrozen(at, content)
	}
	return nil
}

// readMember reads what an archive holds, as it is decompressed.
func (s *scan) readMember(at place, plain io.Reader) error {
	metered := &meter{plain, s, at}
	if kind := kindByName(at.name); kind == source || kind == bytecode {
		data, err := s.whole(at, metered, 0)
		if err == nil {
			s.search(at, kind, data)
		}
		return err
	}
	spool, err := scratch.New(s.scanner.ScratchDir)
	if err != nil {
		return err
	}
	defer spool.Close()
	size, err := io.Copy(spool, metered)
	if err != nil {
		return err
	}
	return s.read(at, io.NewSectionReader(spool, 0, size))
}

// whole reads to the end, into a buffer that the next call reuses.
func (s *scan) whole(at place, content io.Reader, expected int64) ([]byte, error) {
	var err error
	if s.buffer.Reset(); expected <= maxModule {
		s.buffer.Grow(int(expected) + bytes.MinRead)
		_, err = s.buffer.ReadFrom(io.LimitReader(content, maxModule+1))
	}
	if expected > maxModule || s.buffer.Len() > maxModule {
		return nil, refuse("%s", at.explain(fmt.Sprintf("the module is larger than the limit of %d MiB", maxModule>>20)))
	}
	return s.buffer.Bytes(), err
}

// meter holds a decompressor to the limits on expansion, and takes its failure for damage.
type meter struct {
	plain io.Reader
	scan  *scan
	at    place
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.plain.Read(p)
	m.scan.allowance -= int64(n)
	switch {
	case m.scan.allowance < 0:
		return 0, refuse("it expands to more than the limit of %d MiB plus %d times its size", fileAllowance>>20,
			fileExpansion)
	case m.scan.scanner.expanded.Add(int64(n)) > maxExpanded:
		return 0, refuse("the package's archives expand to more than the limit of %d GiB", maxExpanded>>30)
	case err != nil && !errors.Is(err, io.EOF):
		return n, refuse("%s: %v", m.at, err)
	}
	return n, err
}
