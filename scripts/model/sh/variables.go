package sh

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
	"mvdan.cc/sh/v3/syntax"
)

// slot stands for a name in every shell, so that running a script looks up none.
type slot int

var (
	slots     sync.Map
	slotLock  sync.Mutex
	slotCount slot

	ifsSlot, pwdSlot, ppidSlot, pathSlot = slotOf("IFS"), slotOf("PWD"), slotOf("PPID"), slotOf("PATH")
	slotNames                            sync.Map
)

func slotOf(name string) slot {
	if known, found := slots.Load(name); found {
		return known.(slot)
	}
	slotLock.Lock()
	defer slotLock.Unlock()
	slotNames.Store(slotCount, name)
	known, found := slots.LoadOrStore(name, slotCount)
	if !found {
		slotCount++
	}
	return known.(slot)
}

// recent saves most of the searches for the names that builtins are given as text.
var recent [1024]atomic.Pointer[namedSlot]

type namedSlot struct {
	name string
	slot slot
}

func recentSlot(name string) slot {
	hash := 0
	for i := range len(name) {
		hash = (hash*31 + int(name[i])) % len(recent)
	}
	known := recent[hash].Load()
	if known == nil || known.name != name {
		if !syntax.ValidName(name) {
			kernel.Refuse("%q is not a variable's name", name)
		}
		known = &namedSlot{name, slotOf(name)}
		recent[hash].Store(known)
	}
	return known.slot
}

func (n slot) String() string {
	name, _ := slotNames.Load(n)
	return name.(string)
}

// variable is what a name means: a value, a function, or both.
type variable struct {
	value         string
	function      command
	set, exported bool
}

type binding struct {
	slot slot
	variable
}

func (s *shell) get(n slot) variable {
	if int(n) < len(s.variables) {
		return s.variables[n]
	}
	return variable{}
}

func (s *shell) put(n slot, v variable) {
	if int(n) >= len(s.variables) {
		s.variables = append(s.variables, make([]variable, int(n)+16-len(s.variables))...)
	}
	if s.subshells > 0 {
		s.undo = append(s.undo, binding{n, s.variables[n]})
	}
	if v.exported || s.variables[n].exported {
		s.env = nil
	}
	s.variables[n] = v
}

func (s *shell) assign(n slot, value string) {
	v := s.get(n)
	v.value, v.set = value, true
	s.put(n, v)
}

func (s *shell) export(n slot) {
	v := s.get(n)
	v.exported = true
	s.put(n, v)
}

// localize keeps the value, as dash does.
func (s *shell) localize(n slot) { s.locals = append(s.locals, binding{n, s.get(n)}) }

func (s *shell) dropLocals(from int) {
	for _, b := range slices.Backward(s.locals[from:]) {
		s.put(b.slot, b.variable)
	}
	s.locals = s.locals[:from]
}

func (s *shell) environment() []string {
	if s.env == nil {
		s.env = []string{}
		for n := range s.variables {
			if v := &s.variables[n]; v.exported && v.set {
				s.env = append(s.env, slot(n).String()+"="+v.value)
			}
		}
		slices.Sort(s.env)
	}
	return s.env
}

func (s *shell) separators() string {
	if v := s.get(ifsSlot); v.set {
		return v.value
	}
	return " \t\n"
}
