package interpreted

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Search is a module that can load a library, names one, and knows where
// Homebrew or MacPorts keep theirs.
type Search struct {
	// Member is the module's place within an archive, and empty for a file outside one.
	Member string
	// API is what it loads libraries with, such as "ctypes".
	API string
	// Markers are its strings that point at a package manager's directories.
	Markers []string
	// Libraries are the file names that it asks for. They may hold "*".
	Libraries []string
	// Paths are its absolute paths to those, outside the system's and the package managers' directories.
	Paths []string
	// Tails are the relative paths to them that it joins to some directory. Bytecode does not show which those are.
	Tails []string
}

var (
	hostMarkers = []string{"HOMEBREW_PREFIX", "/opt/homebrew", "/usr/local/opt", "/usr/local/Cellar", "/opt/local"}
	loadAPIs    = []string{"ctypes", "cffi", "Fiddle", "FFI", "dlopen"}

	libraryName = regexp.MustCompile(`^[A-Za-z_][\w+-]*[\w.+*-]*\.dylib$`)
	// placeholder matches the holes of a format string or of string interpolation.
	placeholder = regexp.MustCompile(`%[sd]|#?\{[^{}]*\}`)
	// exempt matches the standard library's own search code.
	exempt = regexp.MustCompile(`(^|/)(ctypes/(__pycache__/)?util\.|ctypes/macholib/|ctypes/test/|test_ctypes/)`)
)

// maxStrings bounds the markers and libraries kept for one module.
const maxStrings = 32

// mayMatch is a quick test that passes every module in which there is something to find.
func mayMatch(data []byte) bool {
	return bytes.Contains(data, []byte("find_library")) || bytes.Contains(data, []byte(".dylib")) &&
		slices.ContainsFunc(hostMarkers, func(marker string) bool { return bytes.Contains(data, []byte(marker)) })
}

// evidence is what one module's names and strings have shown.
type evidence struct {
	Search
	findsLibrary, namesOpenSSL, knowsMacOS bool
}

func (s *scan) search(at place, kind kind, data []byte) {
	if !mayMatch(data) || exempt.MatchString(at.name) {
		return
	}
	found := evidence{Search: Search{Member: at.String()}}
	if kind == source {
		lex(data, found.seeName, found.seeString)
	} else if err := walkBytecode(data, func(text []byte) {
		// Bytecode keeps names and strings alike.
		found.seeName(text)
		found.seeString(text, false)
	}); err != nil {
		s.skip(at, "the bytecode does not parse: "+err.Error())
		return
	}
	switch {
	case found.API == "", len(s.result.Searches)+len(s.result.Traps) >= maxResults:
	case found.Markers != nil && found.Libraries != nil:
		s.result.Searches = append(s.result.Searches, found.Search)
	case found.findsLibrary && found.namesOpenSSL && !found.knowsMacOS:
		s.result.Traps = append(s.result.Traps, found.Member)
	}
}

func (s *evidence) seeName(name []byte) {
	s.findsLibrary = s.findsLibrary || string(name) == "find_library"
	first, _, _ := bytes.Cut(name, []byte("."))
	if i := slices.Index(loadAPIs, string(first)); i >= 0 && s.API == "" {
		s.API = loadAPIs[i]
	}
}

func (s *evidence) seeString(literal []byte, joined bool) {
	const longestPath = 1024
	if len(literal) > longestPath {
		return
	}
	text := placeholder.ReplaceAllString(string(literal), "*")
	// What has spaces is prose: a docstring, or advice in an error message.
	if strings.ContainsAny(text, " \t\n") {
		return
	}
	// In bytecode, a bare "ssl" is more often the module that it imports.
	s.namesOpenSSL = s.namesOpenSSL || text == "crypto" || text == "libcrypto" || text == "libssl"
	s.knowsMacOS = s.knowsMacOS || strings.HasSuffix(text, ".dylib") || strings.EqualFold(text, "darwin")
	ofHost := false
	for _, marker := range hostMarkers {
		if strings.Contains(string(literal)+"/", marker+"/") || marker[0] != '/' && bytes.Contains(literal, []byte(marker)) {
			s.Markers, ofHost = addString(s.Markers, string(literal)), true
		}
	}
	name := path.Base(text)
	system := strings.HasPrefix(text, "/usr/lib/") || strings.HasPrefix(text, "/System/")
	if system || !libraryName.MatchString(name) || Stem(name) == "lib" {
		return
	}
	s.Libraries = addString(s.Libraries, name)
	tail, interpolated := strings.CutPrefix(text, "*/")
	switch {
	case ofHost:
	case path.IsAbs(text) && joined && strings.Count(text, "/") <= 2:
		// As in prefix + "/lib/libssl.dylib".
		s.Tails = addString(s.Tails, text[1:])
	case path.IsAbs(text):
		s.Paths = addString(s.Paths, text)
	case joined || interpolated:
		s.Tails = addString(s.Tails, tail)
	}
}

func addString(list []string, text string) []string {
	if len(list) == maxStrings || slices.Contains(list, text) {
		return list
	}
	return append(list, text)
}

// Stem is a library's name without its version: "libssl" for "libssl.3.dylib",
// and "libusb" for "libusb-1.0.dylib" or "libusb-*.dylib".
func Stem(library string) string {
	return strings.TrimRight(library[:strings.IndexAny(library+".", ".*")], "-_0123456789")
}

// lex passes on the names and the string literals of Python or Ruby source. It
// drops comments, and leaves escapes as they are written. A literal is joined if it
// follows an operator or another argument, as the last part of a path does.
func lex(text []byte, name func([]byte), literal func(body []byte, joined bool)) {
	var last byte
	for len(text) > 0 {
		length := 1
		switch first := text[0]; {
		case first == '#':
			if length = bytes.IndexByte(text, '\n'); length < 0 {
				return
			}
		case first == '"' || first == '\'':
			var body []byte
			body, length = quoted(text)
			literal(body, last == ',' || last == '+' || last == '/')
		case isNameByte(first):
			for length < len(text) && isNameByte(text[length]) {
				length++
			}
			name(text[:length])
		}
		if text[0] > ' ' {
			last = text[0]
		}
		text = text[length:]
	}
}

func isNameByte(b byte) bool {
	return b == '_' || b >= '0' && b <= '9' || b|0x20 >= 'a' && b|0x20 <= 'z'
}

// quoted reads the string that text starts with. One that is not triple-quoted
// ends with its line, so a stray quote in a regular expression misleads no further.
func quoted(text []byte) (body []byte, length int) {
	quote := text[:1]
	if len(text) >= 3 && text[1] == text[0] && text[2] == text[0] {
		quote = text[:3]
	}
	for i := len(quote); i < len(text); i++ {
		switch {
		case text[i] == '\\':
			i++
		case bytes.HasPrefix(text[i:], quote), text[i] == '\n' && len(quote) == 1:
			return text[len(quote):i], i + len(quote)
		}
	}
	return nil, len(text)
}
