package recipes

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/text/suggest"
	"github.com/pkgtool/pkgtool/verify"
)

// Options are what a recipe takes from outside itself.
type Options struct {
	// Set holds the variables of --set.
	Set map[string]string
	// LookupEnv may be nil, for an empty environment.
	LookupEnv func(name string) (string, bool)
	// Base is where relative paths start. The default is the recipe's directory.
	Base string
	// Targets replace the recipe's own, and Formats narrow them. Only what is
	// chosen needs its variables and files.
	Targets []artifact.Target
	Formats []artifact.Format
}

// Document is a recipe, resolved for each target and format.
type Document struct {
	Recipes []*Recipe
	Policy  verify.Policy
	// KeyFiles hold signing keys, and so must never be packaged.
	KeyFiles []string
	// Notes tell of what was read but has no effect.
	Notes []string
}

// language is every key that a recipe's top level may have.
type language struct {
	Recipe
	targetKeys
	policyKeys
}

// loader is what the passes over one recipe share.
type loader struct {
	options Options
	base    string
	root    *node

	mistakes Mistakes
	missing  map[Position][]string
	files    map[string][]byte
	used     map[string]bool
	notes    []string
	// expanded counts the bytes that variables have given.
	expanded   int
	restricted []restriction
}

// Load reads and checks a recipe. If the fault lies in the recipe, the error is
// Mistakes, and holds all of them.
func Load(path string, options Options) (*Document, error) {
	l, err := open(path, options)
	if err != nil {
		return nil, err
	}
	// The first pass sees the keys of the formats that are not built now as well.
	keyFiles := l.keyFiles(l.checkKeys(l.root, false))
	document := &Document{Policy: l.policy(), KeyFiles: keyFiles}

	var chosen targetKeys
	d := l.decoder()
	// With --target, the recipe's own choice may rest on variables that are not set.
	d.keysOnly = len(options.Targets) > 0
	d.value(l.section(&chosen), reflect.ValueOf(&chosen).Elem(), key{})
	declared := chosen.targets(d)
	targets := declared
	if len(options.Targets) > 0 {
		targets = options.Targets
	}
	for i, target := range targets {
		for _, format := range system.FormatsFor(target.OS) {
			if slices.Index(targets, target) == i && (len(options.Formats) == 0 || slices.Contains(options.Formats, format)) {
				r := l.resolveFor(target, format)
				document.Recipes, document.KeyFiles = append(document.Recipes, r), append(document.KeyFiles, l.keyFiles(r)...)
			}
		}
	}
	if err := append(l.mistakes, l.missingMistakes()...).Err(); err != nil {
		return nil, err
	}
	if len(document.Recipes) == 0 {
		return nil, fmt.Errorf("%s: the targets %v give no %v package: linux gives deb and rpm, and darwin gives pkg",
			path, targets, options.Formats)
	}
	document.Notes = l.allNotes(slices.Concat(declared, targets))
	return document, nil
}

// LoadPolicy reads only a recipe's supports and verify keys, so it needs none
// of the other keys' variables or files.
func LoadPolicy(path string, options Options) (verify.Policy, error) {
	l, err := open(path, options)
	if err != nil {
		return verify.Policy{}, err
	}
	// The other top-level keys stay, emptied, so that a misspelt "verify" is still caught.
	outline := l.root.filter(func(string) bool { return true })
	for i, e := range outline.entries {
		if near := suggest.Nearest(e.key.text, keyNames(reflect.TypeFor[policyKeys]())); near == "" {
			outline.entries[i].value = &node{tag: "!!null"}
		}
	}
	l.checkKeys(outline, true)
	policy := l.policy()
	return policy, l.mistakes.Err()
}

func open(path string, options Options) (*loader, error) {
	data, err := readLimited(path, maxRecipeSize)
	if err != nil {
		return nil, fmt.Errorf("reading the recipe: %w", err)
	}
	root, mistakes := parse(path, data)
	if root == nil {
		return nil, mistakes
	}
	return &loader{
		options: options, base: cmp.Or(options.Base, filepath.Dir(path)), root: root, mistakes: mistakes,
		missing: map[Position][]string{}, files: map[string][]byte{}, used: map[string]bool{},
	}, nil
}

func (l *loader) lookupEnv(name string) (string, bool) {
	if l.options.LookupEnv == nil {
		return "", false
	}
	return l.options.LookupEnv(name)
}

// section gives the part of the top level that fills a struct.
func (l *loader) section(into any) *node {
	names := keyNames(reflect.TypeOf(into).Elem())
	return l.root.filter(func(name string) bool { return slices.Contains(names, name) })
}

func (l *loader) checkKeys(root *node, partial bool) *Recipe {
	d, everything := l.decoder(), &language{}
	d.keysOnly, d.partial = true, partial
	d.value(root, reflect.ValueOf(everything).Elem(), key{})
	return &everything.Recipe
}

func (l *loader) policy() verify.Policy {
	var keys policyKeys
	d := l.decoder()
	d.value(l.section(&keys), reflect.ValueOf(&keys).Elem(), key{})
	return keys.policy(d)
}

func (l *loader) resolveFor(target artifact.Target, format artifact.Format) *Recipe {
	r := &Recipe{Target: target, Format: format}
	d := l.decoder()
	d.target, d.format, d.recipe = target, format, r
	d.value(l.section(r), reflect.ValueOf(r).Elem(), key{})
	return r
}
