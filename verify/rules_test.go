package verify

import (
	"strings"
	"testing"
)

// implied holds the one rule whose error cannot occur without another's.
var implied = map[string]string{"host-architectures": "arch-missing"}

// TestEveryRuleFailsItsCaseAndPassesTheTwin runs both halves of each rule's entry in ruleCases.
func TestEveryRuleFailsItsCaseAndPassesTheTwin(t *testing.T) {
	for _, rule := range Rules() {
		t.Run(rule.ID, func(t *testing.T) {
			t.Parallel()
			run := ruleCases[rule.ID]
			if run == nil {
				t.Fatal("it has no entry in ruleCases")
			}
			failing, found := run(twin{t, true}), false
			for _, f := range failing.Findings {
				found = found || f.Rule == rule.ID && f.Severity == rule.Severity
				if f.Rule != rule.ID && f.Rule != implied[rule.ID] {
					t.Errorf("the failing case has another rule's fault: %s", f.Rule)
				}
			}
			if !found {
				t.Errorf("the failing case gets no %s of this rule:\n%s", rule.Severity, failing.prose())
			}
			if passing := run(twin{t, false}); !passing.OK || passing.Count(Warning) > 0 {
				t.Errorf("the twin does not pass:\n%s", passing.prose())
			}
		})
	}
	for id := range ruleCases {
		if _, known := Lookup(id); !known {
			t.Errorf("the case of %s belongs to no rule", id)
		}
	}
}

func TestEveryRuleHasAPage(t *testing.T) {
	seen := map[string]bool{}
	for _, rule := range Rules() {
		switch {
		case seen[rule.ID]:
			t.Errorf("%s is listed twice", rule.ID)
		case rule.Severity == "":
			t.Errorf("%s has no severity", rule.ID)
		case !strings.HasSuffix(rule.Summary(), ".") || !strings.Contains(rule.Page(), "**Fix:**"):
			t.Errorf("pages/%s.md must open with a summary sentence and have a **Fix:** paragraph", rule.ID)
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
