package verify

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestEveryRuleHasAPageAndAFailingCase(t *testing.T) {
	tests, err := filepath.Glob("*_test.go")
	if err != nil {
		t.Fatal(err)
	}
	expectation := regexp.MustCompile("[\"`](?:error|warning) ([a-z-]+)")
	expected := map[string]bool{}
	for _, name := range tests {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range expectation.FindAllSubmatch(source, -1) {
			expected[string(match[1])] = true
		}
	}
	seen := map[string]bool{}
	for _, rule := range Rules() {
		switch {
		case seen[rule.ID]:
			t.Errorf("%s is listed twice", rule.ID)
		case rule.Severity == "":
			t.Errorf("%s has no severity", rule.ID)
		case !strings.HasSuffix(rule.Summary(), ".") || !strings.Contains(rule.Page(), "**Fix:**"):
			t.Errorf("pages/%s.md must open with a summary sentence and have a **Fix:** paragraph", rule.ID)
		case !expected[rule.ID]:
			t.Errorf("no test expects a finding of %s", rule.ID)
		}
		seen[rule.ID] = true
	}
	names, err := pages.ReadDir("pages")
	if err != nil {
		t.Fatal(err)
	}
	for _, page := range names {
		if !seen[strings.TrimSuffix(page.Name(), ".md")] {
			t.Errorf("pages/%s belongs to no rule", page.Name())
		}
	}
}
