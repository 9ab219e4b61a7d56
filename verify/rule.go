package verify

import (
	"embed"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Rule is one kind of fault. Its page is pages/<ID>.md.
type Rule struct {
	ID string
	// Severity is that of its findings, unless one says otherwise.
	Severity Severity
	// OS, if set, limits the rule to views of that system.
	OS artifact.OS
	// OptIn rules run only when a policy enables them.
	OptIn bool

	// check runs once for each view. It is nil for what the driver itself reports.
	check func(*pass)
}

// Family is a group of rules under one heading of the manual.
type Family struct {
	Title string
	Rules []Rule
}

// Families is the catalogue.
func Families() []Family {
	return []Family{
		{"Packages and files", fileRules},
		{"Python", pythonRules},
		{"Native code", nativeRules},
		{"Mach-O and macOS installers", machoRules},
		{"ELF", elfRules},
		{"Maintainer scripts", scriptRules},
		{"Services", serviceRules},
		{"Upgrades", upgradeRules},
	}
}

// Rules lists every rule, family by family.
func Rules() []Rule {
	var rules []Rule
	for _, family := range Families() {
		rules = append(rules, family.Rules...)
	}
	return rules
}

// Lookup finds a rule by its ID.
func Lookup(id string) (Rule, bool) {
	rules := Rules()
	if i := slices.IndexFunc(rules, func(rule Rule) bool { return rule.ID == id }); i >= 0 {
		return rules[i], true
	}
	return Rule{}, false
}

//go:embed pages/*.md
var pages embed.FS

// Page is the rule's explanation in Markdown, with no heading.
func (r Rule) Page() string {
	// A test holds every rule to having a page.
	page, _ := pages.ReadFile("pages/" + r.ID + ".md")
	return string(page)
}

// Summary is the page's first paragraph, on one line.
func (r Rule) Summary() string {
	first, _, _ := strings.Cut(r.Page(), "\n\n")
	return strings.Join(strings.Fields(first), " ")
}
