package inventory

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// maxPrefixPaths bounds what is kept of one file.
const maxPrefixPaths = 32

var (
	codeExtensions   = strings.Fields(".py .rb .js .mjs .cjs .pl .pm .php .lua .tcl")
	configExtensions = strings.Fields(".conf .cnf .cfg .ini .yaml .yml .toml .json .xml .properties .env .plist .pth")
)

// IsConfigName reports whether a file's extension is that of a format for settings.
func IsConfigName(name string) bool { return slices.Contains(configExtensions, path.Ext(name)) }

// stagedPrefix gives the prefix for a file of code or configuration that lies as a bundle's do.
// Whether there is a bundle is known only once the whole payload has been read.
func stagedPrefix(name string, head []byte) string {
	prefix, rest, staged := strings.Cut(name, "/dist/")
	extension := path.Ext(name)
	if staged && rest != "" && rest[0] >= '0' && rest[0] <= '9' && (slices.Contains(codeExtensions, extension) ||
		IsConfigName(name) || extension == ".sh" || bytes.HasPrefix(head, []byte("#!"))) {
		return prefix
	}
	return ""
}

// PathsUnder lists the paths beneath a directory that a file's text names outside its comments.
// In a programming language only a string that starts with one counts, which leaves out prose.
func PathsUnder(dir, name string, text []byte) (paths []string) {
	needle, isCode := []byte(dir+"/"), slices.Contains(codeExtensions, path.Ext(name))
	if !bytes.Contains(text, needle) {
		return nil
	}
	for line := range bytes.Lines(text) {
		line = bytes.TrimSpace(line)
		if len(line) == 0 || line[0] == ';' || bytes.HasPrefix(line, []byte("//")) || bytes.HasPrefix(line, []byte("<!--")) {
			continue
		}
		line, _, _ = bytes.Cut(line, []byte("#"))
		for from := 0; len(paths) < maxPrefixPaths; {
			offset := bytes.Index(line[from:], needle)
			if offset < 0 {
				break
			}
			start, before := from+offset, byte(' ')
			if start > 0 {
				before = line[start-1]
			}
			for from = start; from < len(line) && (from < start+len(needle) || isPathByte(line[from])); {
				from++
			}
			found := path.Clean(string(line[start:from]))
			starts := !isPathByte(before) && !isCode || before == '"' || before == '\''
			if starts && !slices.Contains(paths, found) {
				paths = append(paths, found)
			}
		}
	}
	return paths
}

func isPathByte(b byte) bool {
	return b|0x20 >= 'a' && b|0x20 <= 'z' || b >= '0' && b <= '9' || b >= 0x80 || strings.IndexByte("/._+-@~", b) >= 0
}
