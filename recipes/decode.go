package recipes

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/text/suggest"
)

// decoder makes one pass over a recipe's nodes.
//
// The first pass checks the keys of everything written, for no target. It alone
// reports unknown keys, and it reads no file and misses no variable. Then each
// target and format has a pass over just what applies to it.
type decoder struct {
	*loader
	keysOnly bool
	target   artifact.Target
	format   artifact.Format
	// recipe is what the pass fills, in the order of its fields.
	recipe *Recipe
	// partial is set inside overrides, where no key is required.
	partial bool
	// inBundle lets a variable of bundle.env name itself.
	inBundle   bool
	bundleUses []*node
	// nodes says where each field, by its address, was written.
	nodes map[any]*node
	// failed holds the nodes with a mistake, so that none gets a second.
	failed map[*node]bool
}

// custom is a type that reads itself.
type custom interface {
	decode(d *decoder, n *node, k key)
}

// checked is a type with rules beyond those of its fields.
type checked interface {
	check(d *decoder)
}

func (l *loader) decoder() *decoder {
	return &decoder{loader: l, nodes: map[any]*node{}, failed: map[*node]bool{}}
}

func (d *decoder) fail(n *node, fix, cause string, args ...any) {
	if n != nil && !d.failed[n] {
		d.failed[n] = true
		d.mistakes = append(d.mistakes, Mistake{n.position, fmt.Sprintf(cause, args...), fix})
	}
}

// reject reports a mistake in a field, given its address, if the recipe set it.
func (d *decoder) reject(field any, fix, cause string, args ...any) {
	d.fail(d.nodes[field], fix, cause, args...)
}

// given reports whether the recipe sets a field, given its address.
func (d *decoder) given(field any) bool { return d.nodes[field] != nil }

// usable reports whether a field, given its address, was set without a mistake.
func (d *decoder) usable(field any) bool { return d.given(field) && !d.failed[d.nodes[field]] }

// lacks reports a key missing from a mapping, which may lack others too.
func (d *decoder) lacks(n *node, fix, name string) {
	if n != nil && !d.failed[n] && !d.partial {
		d.mistakes = append(d.mistakes, Mistake{n.position, fmt.Sprintf("the key %q is missing", name), fix})
	}
}

func (d *decoder) expect(n *node, k key, kind nodeKind) bool {
	if n.kind == kind {
		return true
	}
	fix := "put quotes around text that starts with [ or {, or that holds a colon and a space"
	switch {
	case kind == list && n.kind == scalar:
		fix = fmt.Sprintf("write [%q]", n.text)
	case kind == list:
		fix = `start each entry with "- "`
	case kind == mapping:
		fix = `write "key: value" lines, indented beneath it`
	}
	d.fail(n, fix, "%s must be %s, not %s", k.name, kind, n.kind)
	return false
}

// value fills the addressable v from n.
func (d *decoder) value(n *node, v reflect.Value, k key) {
	address := v.Addr().Interface()
	d.nodes[address] = n
	switch into := address.(type) {
	case custom:
		into.decode(d, n, k)
		return
	case *artifact.Template:
		d.launchText(into, n, k)
		return
	case *artifact.Command:
		d.command(into, n, k)
		return
	}
	switch {
	case d.scalar(n, v, k):
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.value(n, v.Elem(), k)
	case v.Kind() == reflect.Struct:
		d.structure(n, v, k)
	case k.named:
		d.named(n, v, k)
	case d.expect(n, k, list):
		v.Set(reflect.MakeSlice(v.Type(), len(n.items), len(n.items)))
		for i, item := range n.items {
			d.value(item, v.Index(i), key{name: "an entry of " + k.name})
		}
	}
}

func (d *decoder) named(n *node, v reflect.Value, k key) {
	if !d.expect(n, k, mapping) {
		return
	}
	v.Set(reflect.MakeSlice(v.Type(), len(n.entries), len(n.entries)))
	for i, e := range n.entries {
		item := v.Index(i)
		item.Field(0).SetString(e.key.text)
		d.nodes[item.Field(0).Addr().Interface()] = e.key
		d.value(e.value, item.Field(1), key{name: e.key.text, multiline: true})
		d.finish(e.value, item)
	}
}

func (d *decoder) structure(n *node, v reflect.Value, k key) {
	if !d.expect(n, k, mapping) {
		return
	}
	keys := keysOf(v.Type())
	if d.keysOnly {
		d.correct(n, v.Type())
	}
	if n.get("overrides") != nil {
		n = d.override(n, v.Type())
	}
	for _, k := range keys {
		field, child := v.FieldByIndex(k.index), n.get(k.name)
		switch {
		case child == nil && k.required:
			d.lacks(n, "add it: "+strings.ToLower(k.doc[:1])+strings.TrimSuffix(k.doc[1:], "."), k.name)
		case child == nil || !d.keysOnly && !serves(k.only, d.format):
			d.preset(field, k)
		default:
			d.noteUnused(child, k.name, k.only)
			d.value(child, field, k)
		}
	}
	d.finish(n, v)
}

func (d *decoder) finish(n *node, v reflect.Value) {
	if position := v.FieldByName("Position"); position.IsValid() {
		position.Set(reflect.ValueOf(n.position))
	}
	if rules, ok := v.Addr().Interface().(checked); ok && !d.keysOnly {
		rules.check(d)
	}
}

// preset gives a field that the recipe leaves out its default.
func (d *decoder) preset(field reflect.Value, k key) {
	if k.preset != "" {
		d.value(&node{text: k.preset}, field, k)
		delete(d.nodes, field.Addr().Interface())
	} else if field.Kind() == reflect.Struct {
		for _, inner := range keysOf(field.Type()) {
			d.preset(field.FieldByIndex(inner.index), inner)
		}
	}
}

// correct reports a mapping's unknown keys. It renames those whose meaning is
// plain, so that a typo is one mistake and what lies beneath it is still read.
func (d *decoder) correct(n *node, typ reflect.Type) {
	names := keyNames(typ)
	for _, e := range n.entries {
		written := e.key.text
		if slices.Contains(names, written) {
			continue
		}
		if slices.Contains(foreignFormats, written) && slices.Contains(names, "overrides") {
			d.noteForeign(written)
			continue
		}
		near := suggest.Nearest(written, names)
		if synonym := synonyms[written]; slices.Contains(names, synonym) {
			near = synonym
		}
		if parent := parentKey(typ, written); parent != "" && near == "" {
			d.fail(e.key, fmt.Sprintf("move it under %q", parent), "unknown key %q", written)
			continue
		}
		d.fail(e.key, suggest.Choice(cmp.Or(near, written), names), "unknown key %q", written)
		if near != "" && n.get(near) == nil {
			e.key.text = near
		}
	}
}

// parentKey finds the key of typ, one level down from which a name is known.
func parentKey(typ reflect.Type, name string) string {
	for _, k := range keysOf(typ) {
		inner := k.typ
		if inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
			inner = inner.Elem()
		}
		if inner.Kind() == reflect.Struct && slices.Contains(keyNames(inner), name) {
			return k.name
		}
	}
	return ""
}

// override returns the mapping with the current format's overrides laid over it.
func (d *decoder) override(n *node, typ reflect.Type) *node {
	overrides := n.get("overrides")
	n = n.filter(func(name string) bool { return name != "overrides" })
	if typ == reflect.TypeFor[language]() {
		typ = reflect.TypeFor[Recipe]()
	}
	switch own := overrides.get(string(d.format)); {
	case !slices.Contains(keyNames(typ), "overrides"):
	case d.keysOnly:
		d.checkOverrideKeys(overrides, typ)
	case own != nil && own.kind == mapping:
		return n.overlaid(own)
	}
	return n
}

func (d *decoder) checkOverrideKeys(overrides *node, typ reflect.Type) {
	if d.partial {
		d.fail(overrides, "move its keys up a level", "overrides cannot hold overrides")
		return
	}
	if !d.expect(overrides, key{name: "overrides"}, mapping) {
		return
	}
	d.partial = true
	defer func() { d.partial = false }()
	for _, e := range overrides.entries {
		switch format := e.key.text; {
		case slices.Contains(foreignFormats, format):
			d.noteForeign(format)
		case !slices.Contains(builtFormats(), format):
			d.fail(e.key, suggest.Choice(format, builtFormats()), "unknown format %q", format)
		case !e.value.isNull():
			d.noteUnused(e.key, "overrides."+format, format)
			d.structure(e.value, reflect.New(typ).Elem(), key{name: "overrides." + format})
			d.rejectMisplaced(e.value, typ, artifact.Format(format))
		}
	}
}

// rejectMisplaced refuses what could never apply, such as overrides.deb.rpm.
func (d *decoder) rejectMisplaced(override *node, typ reflect.Type, format artifact.Format) {
	for _, k := range keysOf(typ) {
		if child := override.get(k.name); child != nil && !serves(k.only, format) &&
			len(child.items)+len(child.entries)+len(child.text) > 0 {
			d.fail(child, "move it out of overrides."+string(format), "%s is only for %s packages", k.name, k.only)
		}
	}
}
