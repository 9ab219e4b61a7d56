package recipes

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/text/suggest"
)

// text gives a scalar with its variables expanded.
func (d *decoder) text(n *node, k key) (string, bool) {
	d.noteBare(n, k)
	template, ok := d.template(n, k, scope{})
	return template.String(), ok
}

func (d *decoder) template(n *node, k key, in scope) (artifact.Template, bool) {
	if !d.expect(n, k, scalar) {
		return nil, false
	}
	template, ok := d.expand(n, in)
	if !ok {
		return nil, false
	}
	// A folded scalar, or a variable filled from a file, ends with a line break.
	if last := len(template) - 1; last >= 0 && !k.multiline {
		template[last].Text = strings.TrimRight(template[last].Text, "\r\n")
	}
	for _, segment := range template {
		if !d.printable(n, k, segment.Text) {
			return nil, false
		}
	}
	return template, true
}

// printable keeps a value from adding lines or fields to whatever holds it.
func (d *decoder) printable(n *node, k key, text string) bool {
	if !utf8.ValidString(text) {
		d.fail(n, "check the encoding of its variables", "%s is not valid UTF-8", k.name)
		return false
	}
	for i, r := range text {
		lineBreak := r == '\n' || strings.HasPrefix(text[i:], "\r\n")
		switch {
		case lineBreak && !k.multiline:
			d.fail(n, "check the indentation of the lines below it", "%s must be one line", k.name)
			return false
		case unicode.IsControl(r) && r != '\t' && !lineBreak:
			d.fail(n, "remove it; inside double quotes a backslash starts an escape",
				"%s holds the control character %q", k.name, r)
			return false
		}
	}
	return true
}

// scalar fills v if it has one of Go's own scalar types, and reports whether it has.
func (d *decoder) scalar(n *node, v reflect.Value, k key) bool {
	var read func(text string) (fix string)
	switch field := v.Addr().Interface().(type) {
	case *bool:
		read = func(text string) string { return readBool(text, field) }
	case *int:
		read = func(text string) string { return readInt(text, field) }
	case *time.Duration:
		read = func(text string) string { return readDuration(text, field) }
	case *time.Time:
		read = func(text string) string { return readTime(text, field) }
	default:
		if v.Kind() != reflect.String {
			return false
		}
		read = func(text string) string { return readString(text, v, k) }
	}
	d.read(n, k, read)
	return true
}

// read passes a scalar's text to a parser, which answers a bad one with the fix.
func (d *decoder) read(n *node, k key, parser func(text string) (fix string)) {
	if text, ok := d.text(n, k); ok {
		if fix := parser(strings.TrimSpace(text)); fix != "" {
			d.fail(n, withBraces(text, fix), "%s cannot be %.80q", k.name, text)
		}
	}
}

func readString(text string, v reflect.Value, k key) string {
	switch {
	case text == "" && k.required:
		return "give it a value"
	case text == "":
		text = k.preset
	case k.enum != nil && !slices.Contains(k.enum, text):
		return suggest.Choice(text, k.enum)
	}
	v.SetString(strings.ReplaceAll(text, "\r\n", "\n"))
	return ""
}

func readBool(text string, field *bool) string {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "y":
		*field = true
	case "false", "no", "off", "n":
		*field = false
	default:
		return "write true or false"
	}
	return ""
}

func readInt(text string, field *int) string {
	number, err := strconv.ParseUint(strings.TrimPrefix(text, "+"), 10, 16)
	if err != nil {
		return "write a whole number, such as 2"
	}
	*field = int(number)
	return ""
}

func readDuration(text string, field *time.Duration) string {
	duration, err := time.ParseDuration(text)
	if _, notNumber := strconv.ParseUint(text, 10, 32); notNumber == nil && text != "0" {
		return fmt.Sprintf("give a unit, as in %ss or %sm", text, text)
	}
	if err != nil || duration < time.Second || duration%time.Second != 0 {
		return "write whole seconds, minutes or hours, as in 30s, 15m or 1h30m"
	}
	*field = duration
	return ""
}

func readTime(text string, field *time.Time) string {
	for _, form := range []string{
		time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00",
	} {
		if when, err := time.Parse(form, text); err == nil {
			// rpm stores a time in 32 bits.
			if when.Unix() < 0 || when.Unix() > math.MaxUint32 {
				return "packages can hold times from 1970 to 2105"
			}
			*field = time.Unix(when.Unix(), 0)
			return ""
		}
	}
	return "write 2024-01-31 or 2024-01-31T12:00:00Z"
}

func (m *Mode) decode(d *decoder, n *node, k key) {
	d.read(n, k, func(text string) string {
		bits, err := strconv.ParseUint(strings.TrimPrefix(strings.ToLower(text), "0o"), 8, 12)
		decimal, notDecimal := strconv.ParseUint(text, 10, 12)
		switch {
		case notDecimal == nil && text[0] != '0' && usualMode(decimal) && (err != nil || !usualMode(bits)):
			return fmt.Sprintf("modes are octal, and this only makes sense as decimal: "+
				"write %04o (or 0%s if you do mean octal)", decimal, text)
		case err != nil || k.name != "umask" && len(text) < 3:
			return "write three or four octal digits, as in 0644"
		}
		*m = Mode{Bits: artifact.Mode(bits), Given: true}
		return ""
	})
}

// usualMode reports whether the owner can read, and no class has more than the one before.
func usualMode(bits uint64) bool {
	owner, group, other := bits>>6&7, bits>>3&7, bits&7
	return owner&4 != 0 && group&^owner == 0 && other&^group == 0
}

// zstdLevels are the names that nfpm accepts, as zstd's own numbers.
var zstdLevels = map[string]int{"fastest": 1, "default": 3, "better": 7, "best": 11}

func (c *Compression) decode(d *decoder, n *node, k key) {
	d.read(n, k, func(text string) string {
		name, levelText, _ := strings.Cut(strings.ToLower(text), ":")
		if name == "gz" || name == "" {
			name = string(artifact.Gzip)
		}
		if codecs := []string{"gzip", "zstd", "xz", "lzma", "none"}; !slices.Contains(codecs, name) {
			return suggest.Choice(name, codecs)
		}
		*c = Compression{Codec: artifact.Codec(name)}
		if levelText == "" || c.Codec == artifact.Gzip && levelText == "-1" {
			return ""
		}
		level, err := strconv.Atoi(levelText)
		if named, known := zstdLevels[levelText]; known && c.Codec == artifact.Zstd {
			level, err = named, nil
		}
		switch {
		case c.Codec == artifact.Gzip && (err != nil || level < 0 || level > 9):
			return "gzip's levels are 0 to 9"
		case c.Codec == artifact.Zstd && (err != nil || level < 1 || level > 22):
			return "zstd's levels are 1 to 22"
		case c.Codec != artifact.Gzip && c.Codec != artifact.Zstd:
			return name + " takes no level"
		}
		c.Level = &level
		return ""
	})
}

// contentTypes holds each spelling of a content entry's type.
var contentTypes = map[string]ContentType{
	"file": {}, "dir": {Shape: Dir}, "symlink": {Shape: Symlink}, "tree": {Shape: Tree},
	"config":                {Role: artifact.Config},
	"config|noreplace":      {Role: artifact.ConfigNoReplace},
	"config|missingok":      {Role: artifact.ConfigMissingOK},
	"config|keep":           {Role: artifact.ConfigKeep},
	"config|tree":           {Tree, artifact.Config},
	"config|noreplace|tree": {Tree, artifact.ConfigNoReplace},
	"config|missingok|tree": {Tree, artifact.ConfigMissingOK},
	"config|keep|tree":      {Tree, artifact.ConfigKeep},
	"ghost":                 {Role: artifact.Ghost},
	"doc":                   {Role: artifact.Doc},
	"license":               {Role: artifact.License},
	"licence":               {Role: artifact.License},
	"readme":                {Role: artifact.Readme},
}

func (t *ContentType) decode(d *decoder, n *node, k key) {
	d.read(n, k, func(text string) string {
		var known bool
		if *t, known = contentTypes[text]; !known && text != "" {
			return suggest.Choice(text, slices.Sorted(maps.Keys(contentTypes)))
		}
		return ""
	})
}
