package shelleval

import (
	"iter"
	"slices"
)

type variable struct {
	value Word
	// set is true if the variable may be set, and doubtful if it may also be unset.
	set, doubtful, exported bool
}

// names gives each variable a slot in the tables.
type names struct {
	slots map[string]int
	list  []string
}

func (n *names) slot(name string) int {
	slot, found := n.slots[name]
	if !found {
		slot = len(n.list)
		n.slots[name], n.list = slot, append(n.list, name)
	}
	return slot
}

// table holds variables by slot. Tables share the pages that they agree on, so
// that an assignment or a join costs little however many variables there are.
type table []*page

const pageSize = 8

type page [pageSize]variable

var emptyPage page

func (t table) page(i int) *page {
	if i < len(t) {
		return t[i]
	}
	return &emptyPage
}

func (t table) at(slot int) variable { return t.page(slot / pageSize)[slot%pageSize] }

func (t table) with(slot int, v variable) table {
	next := make(table, max(len(t), slot/pageSize+1))
	for i := copy(next, t); i < len(next); i++ {
		next[i] = &emptyPage
	}
	changed := *next[slot/pageSize]
	changed[slot%pageSize] = v
	next[slot/pageSize] = &changed
	return next
}

func (t table) all() iter.Seq2[int, variable] {
	return func(yield func(int, variable) bool) {
		for slot := range len(t) * pageSize {
			if v := t.at(slot); v != (variable{}) && !yield(slot, v) {
				return
			}
		}
	}
}

func (t table) equal(other table) bool {
	for i := range max(len(t), len(other)) {
		if a, b := t.page(i), other.page(i); a != b && *a != *b {
			return false
		}
	}
	return true
}

func (t table) join(other table) table {
	if slices.Equal(t, other) {
		return t
	}
	joined := make(table, max(len(t), len(other)))
	for i := range joined {
		a, b := t.page(i), other.page(i)
		if joined[i] = a; a == b || *a == *b {
			continue
		}
		joined[i] = &page{}
		for j, x := range a {
			y := b[j]
			joined[i][j] = variable{
				value: merge(x.value, y.value), set: x.set || y.set,
				doubtful: x.doubtful || y.doubtful || x.set != y.set, exported: x.exported || y.exported,
			}
		}
	}
	return joined
}
