package verify

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite docs/rules.md")

func rulesPage() string {
	var page strings.Builder
	page.WriteString(`# Rules

<!-- Generated from verify/pages by "go test ./verify -run RulesPage -update". -->

Each rule names a failure that a user would meet on a system that the package promises to serve. ` +
		"`pkgtool explain RULE`" + ` prints
the same text as this page. The severity shown is the usual one; a rule lowers it where it cannot be sure.
[verify.md](verify.md) tells how to run the rules and how to waive a finding.
`)
	for _, family := range Families() {
		fmt.Fprintf(&page, "\n| %s | Severity | Finds |\n|---|---|---|\n", family.Title)
		for _, rule := range family.Rules {
			severity := string(rule.Severity)
			if rule.OptIn {
				severity += ", opt-in"
			}
			fmt.Fprintf(&page, "| [%s](#%[1]s) | %s | %s |\n", rule.ID, severity, strings.ReplaceAll(rule.Summary(), "|", `\|`))
		}
	}
	for _, family := range Families() {
		fmt.Fprintf(&page, "\n## %s\n", family.Title)
		for _, rule := range family.Rules {
			fmt.Fprintf(&page, "\n### %s\n\n%s", rule.ID, rule.Page())
		}
	}
	return page.String()
}

func TestRulesPageIsCurrent(t *testing.T) {
	const name = "../docs/rules.md"
	if *update {
		if err := os.WriteFile(name, []byte(rulesPage()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if current, err := os.ReadFile(name); err != nil || string(current) != rulesPage() {
		t.Errorf("%s is out of date (%v); run: go test ./verify -run RulesPage -update", name, err)
	}
}
