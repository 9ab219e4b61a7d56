package recipes

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Schema describes the recipe language as a JSON Schema, for editors.
func Schema() ([]byte, error) {
	s := schemaWriter{definitions: jsonschema.Definitions{}}
	root := s.object(reflect.TypeFor[language](), false)
	root.Version, root.Title, root.Definitions = jsonschema.Version, "pkgtool recipe", s.definitions
	return json.MarshalIndent(root, "", "  ")
}

type schemaWriter struct {
	definitions jsonschema.Definitions
}

func ofType(name string) *jsonschema.Schema { return &jsonschema.Schema{Type: name} }

func anyOf(choices ...*jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: choices}
}

func listOf(item *jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{Type: "array", Items: item}
}

// anyText is every scalar, since the decoder reads each as the text that was typed.
func anyText() *jsonschema.Schema {
	return anyOf(ofType("string"), ofType("number"), ofType("boolean"))
}

func orVariable(schema *jsonschema.Schema) *jsonschema.Schema {
	return anyOf(schema, &jsonschema.Schema{Type: "string", Pattern: `\$`})
}

func oneOfWords(words []string) *jsonschema.Schema {
	schema := ofType("string")
	for _, word := range words {
		schema.Enum = append(schema.Enum, word)
	}
	return orVariable(schema)
}

// object describes a struct. Inside overrides it is partial: no key is required.
func (s schemaWriter) object(typ reflect.Type, partial bool) *jsonschema.Schema {
	schema := &jsonschema.Schema{
		Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema,
	}
	for _, k := range keysOf(typ) {
		var property *jsonschema.Schema
		switch {
		case k.name != "overrides":
			property = s.value(k.typ, k, partial)
		case partial:
			continue
		default:
			property = s.overrides(typ)
		}
		property.Description = k.doc
		if k.preset != "" {
			property.Default = presetValue(k)
		}
		schema.Properties.Set(k.name, property)
		if k.required && !partial {
			schema.Required = append(schema.Required, k.name)
		}
	}
	if slices.Contains(keyNames(typ), "overrides") {
		addForeign(schema)
	}
	return schema
}

func presetValue(k key) json.RawMessage {
	if k.typ.Kind() == reflect.Bool || k.typ.Kind() == reflect.Int {
		return json.RawMessage(k.preset)
	}
	return json.RawMessage(strconv.Quote(k.preset))
}

func addForeign(schema *jsonschema.Schema) {
	for _, format := range foreignFormats {
		schema.Properties.Set(format, &jsonschema.Schema{Description: "For nfpm only; pkgtool passes over it."})
	}
}

func (s schemaWriter) overrides(typ reflect.Type) *jsonschema.Schema {
	if typ == reflect.TypeFor[language]() {
		typ = reflect.TypeFor[Recipe]()
	}
	schema := &jsonschema.Schema{
		Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema,
	}
	for _, format := range builtFormats() {
		override := anyOf(s.reference(typ, true), ofType("null"))
		override.Description = "Keys that differ for " + format + "."
		schema.Properties.Set(format, override)
	}
	addForeign(schema)
	return schema
}

func (s schemaWriter) reference(typ reflect.Type, partial bool) *jsonschema.Schema {
	name := typ.Name()
	if partial {
		name += "Override"
	}
	if s.definitions[name] == nil {
		s.definitions[name] = s.object(typ, partial)
	}
	return &jsonschema.Schema{Ref: "#/$defs/" + name}
}

func (s schemaWriter) value(typ reflect.Type, k key, partial bool) *jsonschema.Schema {
	switch reflect.New(typ).Interface().(type) {
	case *bool:
		return orVariable(ofType("boolean"))
	case *int:
		return orVariable(ofType("integer"))
	case *time.Duration:
		return orVariable(&jsonschema.Schema{Type: "string", Pattern: `^([0-9.]+(h|m|s|ms))+$`})
	case *time.Time, *File, *Script, *Source, *Compression:
		return ofType("string")
	case *Mode:
		return anyOf(ofType("integer"), ofType("string"))
	case *ContentType:
		return oneOfWords(slices.Sorted(maps.Keys(contentTypes)))
	case *artifact.Template:
		return anyText()
	case *artifact.Command:
		return anyOf(ofType("string"), listOf(anyText()))
	case *Relations:
		return listOf(ofType("string"))
	case *Systemd, *Launchd:
		schema := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties()}
		schema.Properties.Set("file",
			&jsonschema.Schema{Type: "string", Description: "A complete file, in place of the generated one."})
		return schema
	}
	switch {
	case k.enum != nil:
		return oneOfWords(k.enum)
	case k.named:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: s.value(typ.Elem().Field(1).Type, key{}, false)}
	case typ.Kind() == reflect.Pointer:
		return s.value(typ.Elem(), k, partial)
	case typ.Kind() == reflect.Slice:
		return listOf(s.value(typ.Elem(), key{}, false))
	case typ.Kind() == reflect.Struct:
		return s.reference(typ, partial && slices.ContainsFunc(keysOf(typ), func(k key) bool { return k.required }))
	}
	return anyText()
}
