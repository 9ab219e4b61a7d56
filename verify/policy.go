package verify

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// Policy is what a release promises and accepts. A build stores it in its manifest.
// Its paths are relative to the bundle unless they are absolute.
type Policy struct {
	// Supports names the oldest systems promised, such as "el-8".
	Supports []string      `json:"supports,omitempty"`
	Require  []Requirement `json:"require,omitempty"`
	Waive    []Waiver      `json:"waive,omitempty"`
	// Enable names the opt-in rules to run.
	Enable []string `json:"enable,omitempty"`
}

// Requirement is a library that is loaded by name at run time, and so must ship.
type Requirement struct {
	Path string `json:"path"`
	// OS is empty for every system.
	OS artifact.OS `json:"os,omitempty"`
}

// Waiver accepts a rule's findings.
type Waiver struct {
	Rule string `json:"rule"`
	// Path is a glob, in which "**" crosses directories. Empty means every finding.
	Path   string `json:"path,omitempty"`
	Reason string `json:"reason"`
}

// Validate reports every mistake in the policy.
func (p Policy) Validate() error {
	var mistakes []error
	for _, name := range p.Supports {
		_, err := system.Lookup(name)
		mistakes = append(mistakes, err)
	}
	for _, requirement := range p.Require {
		mistakes = append(mistakes, requirement.Validate())
	}
	for _, waiver := range p.Waive {
		mistakes = append(mistakes, waiver.Validate())
	}
	for _, id := range p.Enable {
		if _, known := Lookup(id); !known {
			mistakes = append(mistakes, fmt.Errorf("cannot enable %q: there is no such rule", id))
		}
	}
	return errors.Join(mistakes...)
}

// Validate reports what is wrong with the requirement.
func (r Requirement) Validate() error {
	switch {
	case r.Path == "":
		return errors.New("a required library needs a path")
	case r.OS != "" && !slices.Contains(system.OSNames(), string(r.OS)):
		return fmt.Errorf("the os of required library %q is %q, but must be %s", r.Path, r.OS,
			strings.Join(system.OSNames(), " or "))
	}
	return nil
}

// Validate reports what is wrong with the waiver.
func (w Waiver) Validate() error {
	rule, known := Lookup(w.Rule)
	switch {
	case !known:
		return fmt.Errorf("cannot waive %q: there is no such rule", w.Rule)
	case rule.ID == waiverUnused.ID:
		return fmt.Errorf("cannot waive %s: delete the unused waiver instead", w.Rule)
	case strings.TrimSpace(w.Reason) == "":
		return fmt.Errorf("the waiver of %s needs a reason", w.Rule)
	case !doublestar.ValidatePattern(w.Path):
		return fmt.Errorf("the waiver of %s has a malformed path pattern %q", w.Rule, w.Path)
	}
	return nil
}

// covers reports whether the waiver's pattern matches a path of a finding in the view.
func (w Waiver) covers(view *inventory.View, name string) bool {
	if w.Path == "" {
		return true
	}
	spellings := []string{name}
	if !strings.HasPrefix(w.Path, "/") {
		spellings = []string{strings.TrimPrefix(name, "/")}
	}
	for _, bundle := range view.Bundles {
		for _, root := range []string{bundle.Side(view.Arch), bundle.Dist(), bundle.Current()} {
			if rest, inside := strings.CutPrefix(name, root+"/"); inside {
				spellings = append(spellings, rest, bundle.Current()+"/"+rest)
			}
		}
	}
	pattern := strings.TrimPrefix(w.Path, "./")
	return slices.ContainsFunc(spellings, func(spelling string) bool {
		return spelling == pattern || doublestar.MatchUnvalidated(pattern, spelling)
	})
}
