package recipes

import (
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// key is a struct field as its tags describe it.
type key struct {
	name  string
	index []int
	typ   reflect.Type
	doc   string
	// preset is the default, written as a recipe would.
	preset string
	enum   []string
	// only names the format or system that the key is for, if not all.
	only string
	// named means that a mapping fills a slice of structs: a name, then a value.
	required, multiline, named bool
}

// keyCache saves reading the tags again for each entry of a long list.
var keyCache sync.Map

func keysOf(typ reflect.Type) []key {
	if cached, found := keyCache.Load(typ); found {
		return cached.([]key)
	}
	var keys []key
	for _, field := range reflect.VisibleFields(typ) {
		options := strings.Split(field.Tag.Get("key"), ",")
		if options[0] == "" {
			continue
		}
		k := key{
			name: options[0], index: field.Index, typ: field.Type,
			doc: field.Tag.Get("doc"), preset: field.Tag.Get("default"),
			required:  slices.Contains(options[1:], "required"),
			multiline: slices.Contains(options[1:], "multiline"),
			named:     slices.Contains(options[1:], "named"),
		}
		if enum := field.Tag.Get("enum"); enum != "" {
			k.enum = strings.Split(enum, ",")
		}
		_, k.only, _ = strings.Cut(field.Tag.Get("key"), ",only=")
		keys = append(keys, k)
	}
	keyCache.Store(typ, keys)
	return keys
}

func keyNames(typ reflect.Type) []string {
	var names []string
	for _, k := range keysOf(typ) {
		names = append(names, k.name)
	}
	return names
}

// serves reports whether something meant only for a format or system is for this format.
func serves(only string, format artifact.Format) bool {
	return only == "" || only == string(format) || artifact.OS(only) == system.Of(format).OS.Name
}

// builtFormats names the formats that a recipe can give.
func builtFormats() []string {
	var names []string
	for _, format := range system.Formats() {
		names = append(names, string(format))
	}
	return names
}

// foreignFormats are nfpm's other formats, whose sections are passed over.
var foreignFormats = []string{"apk", "archlinux", "ipk", "msix", "srpm"}

// synonyms are what other tools call a key, for suggestions.
var synonyms = map[string]string{
	"source": "src", "from": "src", "destination": "dst", "dest": "dst", "to": "dst", "target": "dst",
	"files": "contents", "dependencies": "depends", "requires": "depends", "deps": "depends", "obsoletes": "replaces",
	"url": "homepage", "website": "homepage", "summary": "description", "author": "maintainer",
	"architecture": "arch", "environment": "env", "cmd": "command", "exec": "command", "args": "command",
	"healthcheck": "health", "working_directory": "working_dir", "darwin": "macos", "mac": "macos", "pkg": "macos",
	"waivers": "waive", "permissions": "mode", "user": "owner", "id": "identifier",
}
