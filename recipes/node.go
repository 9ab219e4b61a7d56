package recipes

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// The limits are far beyond any real recipe, and keep an alias bomb cheap.
const (
	maxRecipeSize = 8 << 20
	maxNodes      = 1_000_000
	maxTextSize   = 32 << 20
	maxDepth      = 64
	maxKeys       = 5000
)

// noBreakSpace comes with text that is pasted from a web page. To YAML it is a letter.
const noBreakSpace = "\u00a0"

var curlyQuoted = regexp.MustCompile(`^[“„‘][^“”]*[”“’]$`)

type nodeKind int

const (
	scalar nodeKind = iota
	list
	mapping
)

func (k nodeKind) String() string { return [...]string{"a single value", "a list", "a mapping"}[k] }

// node is YAML with its aliases and merge keys resolved. A scalar stays text,
// so no number is ever rewritten.
type node struct {
	kind     nodeKind
	position Position
	text     string
	// tag is what YAML would take a scalar for: "!!null", "!!merge".
	tag     string
	quoted  bool
	items   []*node
	entries []entry
}

type entry struct{ key, value *node }

func (n *node) isNull() bool { return n.tag == "!!null" }

// get returns a mapping's value for a key, or nil if it is absent or null.
func (n *node) get(key string) *node {
	if n == nil {
		return nil
	}
	for _, e := range n.entries {
		if e.key.text == key && !e.value.isNull() {
			return e.value
		}
	}
	return nil
}

// filter copies a mapping with only some of its keys.
func (n *node) filter(keep func(key string) bool) *node {
	kept := *n
	kept.entries = slices.DeleteFunc(slices.Clone(n.entries), func(e entry) bool { return !keep(e.key.text) })
	return &kept
}

// overlaid copies a mapping with another laid over it. Mappings merge key by
// key; any other value replaces the old one.
func (n *node) overlaid(top *node) *node {
	if n == nil || n.kind != mapping || top.kind != mapping {
		return top
	}
	merged := n.filter(func(key string) bool { return top.get(key) == nil })
	for _, e := range top.entries {
		if !e.value.isNull() {
			merged.entries = append(merged.entries, entry{e.key, n.get(e.key.text).overlaid(e.value)})
		}
	}
	return merged
}

// parser builds nodes. It collects the mistakes that leave a usable tree.
type parser struct {
	file        string
	nodes, text int
	mistakes    Mistakes
}

// parse returns no node if the text cannot be read as a recipe at all.
func parse(file string, data []byte) (*node, Mistakes) {
	p := parser{file: file}
	var documents []*yaml.Node
	for stream := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := stream.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, Mistakes{syntaxMistake(file, data, err)}
		}
		if len(document.Content) == 1 && document.Content[0].ShortTag() != "!!null" {
			documents = append(documents, document.Content[0])
		}
	}
	switch {
	case len(documents) == 0:
		return nil, Mistakes{{Position{file, 1, 1}, "the recipe is empty", "`pkgtool init` writes one to start from"}}
	case len(documents) > 1:
		return nil, Mistakes{{p.at(documents[1]), "a second YAML document starts here", `remove the "---" above it`}}
	case documents[0].Kind != yaml.MappingNode:
		return nil, Mistakes{{p.at(documents[0]), "a recipe is a mapping of keys", `start with a line such as "name: acme"`}}
	}
	root, err := p.convert(documents[0], 0)
	if err != nil {
		return nil, Mistakes{*err}
	}
	return root, p.mistakes
}

func syntaxMistake(file string, data []byte, err error) Mistake {
	mistake := Mistake{Position{file, 1, 1}, "not valid YAML: " + err.Error(), "check the indentation and quoting here"}
	var load *yaml.LoadError
	if !errors.As(err, &load) {
		return mistake
	}
	mistake.Cause = "not valid YAML: " + load.Message
	if load.Stage == yaml.ReaderStage {
		before := data[:min(load.Mark.Index, len(data))]
		mistake.Position.Line += bytes.Count(before, []byte("\n"))
		mistake.Position.Column = len(before) - bytes.LastIndexByte(before, '\n')
		mistake.Fix = "save the recipe as plain UTF-8 text"
		return mistake
	}
	mistake.Position = Position{file, max(load.Mark.Line, 1), max(load.Mark.Column, 1)}
	if start := load.ContextMark.Line; start > 0 && start != load.Mark.Line {
		mistake.Cause += fmt.Sprintf(" (%s that starts on line %d)", load.ContextMsg, start)
	}
	lines := strings.Split(string(data), "\n")
	lines = lines[:min(mistake.Position.Line, len(lines))]
	line := lines[len(lines)-1]
	// A no-break space after a key is noticed only on the next line.
	nearby := strings.Join(lines[max(len(lines)-2, 0):], "\n")
	switch {
	case strings.HasPrefix(line, "```"):
		mistake.Fix = "remove the Markdown code fence"
	case strings.HasPrefix(strings.TrimLeft(line, " "), "\t"):
		mistake.Fix = "indent with spaces, not tabs"
	case strings.Contains(nearby, noBreakSpace):
		mistake.Fix = "replace the no-break spaces on this line or the one above with plain ones"
	case strings.Contains(load.ContextMsg, "flow") && strings.Contains(line, "${"):
		mistake.Fix = "inside [ ] or { }, put quotes around a value that has ${...}"
	case strings.Contains(load.ContextMsg, "alias") || strings.Contains(load.Message, "anchor"):
		mistake.Fix = "put quotes around a value that starts with * or &"
	}
	return mistake
}

func (p *parser) at(from *yaml.Node) Position { return Position{p.file, from.Line, from.Column} }

func (p *parser) convert(from *yaml.Node, depth int) (*node, *Mistake) {
	p.nodes++
	p.text += len(from.Value)
	switch {
	case p.nodes > maxNodes || p.text > maxTextSize:
		cause := fmt.Sprintf("the recipe expands to over %d values or %d MiB", maxNodes, maxTextSize>>20)
		return nil, &Mistake{p.at(from), cause, "use fewer aliases"}
	case depth > maxDepth:
		return nil, &Mistake{
			p.at(from), fmt.Sprintf("values nest over %d deep", maxDepth), "check for an alias that holds itself",
		}
	case from.Kind == yaml.MappingNode && len(from.Content) > 2*maxKeys:
		return nil, &Mistake{p.at(from), fmt.Sprintf("this mapping has over %d keys", maxKeys), "check the indentation"}
	case from.Kind == yaml.AliasNode:
		return p.convert(from.Alias, depth+1)
	}
	n := &node{position: p.at(from), text: from.Value, tag: from.ShortTag(), quoted: from.Style != 0}
	if !n.quoted {
		n.text = strings.Trim(n.text, noBreakSpace)
	}
	if !n.quoted && curlyQuoted.MatchString(n.text) {
		p.mistakes = append(p.mistakes,
			Mistake{n.position, "these curly quotes would become part of the value", "use straight ones"})
	}
	if !strings.HasPrefix(n.tag, "!!") || n.tag == "!!binary" {
		p.mistakes = append(p.mistakes, Mistake{
			n.position, fmt.Sprintf("%q is a YAML tag, which means nothing here", n.tag),
			"put quotes around a value that starts with !",
		})
	}
	children := make([]*node, len(from.Content))
	for i, child := range from.Content {
		var err *Mistake
		if children[i], err = p.convert(child, depth+1); err != nil {
			return nil, err
		}
	}
	switch from.Kind {
	case yaml.SequenceNode:
		n.kind, n.items = list, children
	case yaml.MappingNode:
		n.kind, n.entries = mapping, p.pair(children)
		if len(n.entries) == 0 && len(children) > 0 {
			n.tag = "!!null" // All that it held has been reported.
		}
	}
	return n, nil
}

// pair makes entries of alternating keys and values. Merged keys yield to written ones.
func (p *parser) pair(children []*node) []entry {
	var entries []entry
	var merges []*node
	seen := map[string]*node{}
	for pair := range slices.Chunk(children, 2) {
		key, value := pair[0], pair[1]
		switch first := seen[key.text]; {
		case key.kind != scalar:
			p.mistakes = append(p.mistakes,
				Mistake{key.position, "a key must be plain text", "a variable is written ${NAME}, not {{NAME}}"})
		case key.tag == "!!merge" && value.kind == list:
			merges = append(merges, value.items...)
		case key.tag == "!!merge":
			merges = append(merges, value)
		case first != nil:
			p.mistakes = append(p.mistakes, Mistake{
				key.position, fmt.Sprintf("duplicate key %q", key.text),
				fmt.Sprintf("keep this one or the one on line %d", first.position.Line),
			})
		default:
			seen[key.text] = key
			entries = append(entries, entry{key, value})
		}
	}
	for _, merge := range merges {
		if merge.kind != mapping {
			p.mistakes = append(p.mistakes, Mistake{merge.position, "<< can only merge a mapping", "give it an alias of one"})
		}
		for _, e := range merge.entries {
			if seen[e.key.text] == nil {
				seen[e.key.text] = e.key
				entries = append(entries, e)
			}
		}
	}
	return entries
}
