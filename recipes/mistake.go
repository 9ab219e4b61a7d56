package recipes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Position is a place in a recipe. Line and Column count from 1.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string {
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Mistake is one thing wrong with a recipe, or with a file that it names.
type Mistake struct {
	Position Position
	Cause    string
	// Fix suggests what to write instead.
	Fix string
}

func (m Mistake) Error() string {
	text := m.Position.String() + ": " + m.Cause
	if m.Fix != "" {
		text += "; " + m.Fix
	}
	return text
}

// Mistakes is every mistake found. As an error it gives one a line.
type Mistakes []Mistake

func (m Mistakes) Error() string {
	lines := make([]string, len(m))
	for i, mistake := range m {
		lines[i] = mistake.Error()
	}
	return strings.Join(lines, "\n")
}

// Err returns the mistakes in the recipe's order and without repeats, or nil.
func (m Mistakes) Err() error {
	if len(m) == 0 {
		return nil
	}
	slices.SortStableFunc(m, func(a, b Mistake) int {
		return cmp.Or(
			cmp.Compare(a.Position.Line, b.Position.Line),
			cmp.Compare(a.Position.Column, b.Position.Column),
			cmp.Compare(a.Cause, b.Cause),
		)
	})
	return slices.CompactFunc(m, func(a, b Mistake) bool {
		return a.Position == b.Position && a.Cause == b.Cause
	})
}
