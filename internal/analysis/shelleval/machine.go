package shelleval

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The limits of one evaluation. Real scripts stay far below each.
const (
	maxSteps = 200_000
	// maxCommands bounds what the users of a trace must compare with each other.
	maxCommands = 5000
	// maxDepth counts statements within statements, across calls and files.
	maxDepth = 500
	// maxQuoted bounds the text of a statement in a trace.
	maxQuoted = 200
	// bytesPerStep prices the handling of long texts and large states.
	bytesPerStep = 128
)

// machine evaluates one script and all that it calls.
type machine struct {
	System
	trace           *Trace
	names           *names
	depth, recorded int
	scopes          []*scope
	// writtenAt says where the text of each written file stands in the script.
	writtenAt map[string]Place

	// failedHook is the command that runs a script which is sure both to run and to fail.
	failedHook *Command

	// located holds the result of searching a PATH for a name.
	located map[[2]Word]Word

	summaries map[callKey][]*summary
	// summarising counts the calls being summarised, and touched lists the slots that they have used.
	summarising int
	touched     []int
	context
}

// context is what a statement inherits from those around it.
type context struct {
	source    *source
	statement *syntax.Stmt
	process   *process
	// tested is set where failure does not trigger "set -e".
	tested   bool
	detached bool
	// unlikely is set in a script that an unlikely state has started.
	unlikely bool
	// unsetVars is Command.Unset for the command being run.
	unsetVars []string
	streams
}

// process is one running script.
type process struct {
	name      Word
	begins    Place
	functions map[string]function
}

type function struct {
	body   *syntax.Stmt
	source *source
}

// source is a parsed text.
type source struct {
	begins  Place
	text    string
	dialect Dialect
	parsed
}

type parsed struct {
	stmts []*syntax.Stmt
	err   error
}

// Cache holds parsed scripts. Its zero value is ready, for one goroutine.
type Cache struct{ scripts map[cacheKey]parsed }

type cacheKey struct {
	text    string
	dialect Dialect
}

func newMachine(system System) *machine {
	if system.Cache == nil {
		system.Cache = &Cache{}
	}
	if system.Cache.scripts == nil {
		system.Cache.scripts = map[cacheKey]parsed{}
	}
	if system.Test == nil {
		system.Test = system.Files.Test
	}
	m := &machine{System: system, trace: &Trace{}, names: &names{slots: map[string]int{}}, writtenAt: map[string]Place{}}
	m.located, m.summaries = map[[2]Word]Word{}, map[callKey][]*summary{}
	m.source, m.process = &source{}, &process{}
	return m
}

func (m *machine) start(env map[string]Word) *state {
	st := &state{status: "0"}
	st = m.export(st, "PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
	st = m.assign(st, "PWD", Something)
	for _, name := range slices.Sorted(maps.Keys(env)) {
		st = m.export(st, name, env[name])
	}
	return st
}

func (m *machine) load(begins Place, text string, dialect Dialect) *source {
	m.spend(len(text) / bytesPerStep)
	key := cacheKey{clean(text), dialect}
	result, found := m.Cache.scripts[key]
	if !found {
		result.stmts, result.err = parse(key.text, dialect)
		m.Cache.scripts[key] = result
	}
	m.trace.Truncated = m.trace.Truncated || errors.Is(result.err, ErrTooLarge)
	return &source{begins: begins, text: key.text, dialect: dialect, parsed: result}
}

// spend reports whether the evaluation may go on.
func (m *machine) spend(steps int) bool {
	if m.trace.Steps += steps; m.trace.Steps > maxSteps || m.depth > maxDepth {
		m.trace.Steps, m.trace.Truncated = maxSteps, true
		return false
	}
	return true
}

func (m *machine) placeOf(node syntax.Node) Place {
	return Place{m.source.begins.File, m.source.begins.Line + int(node.Pos().Line()) - 1}
}

func (m *machine) here() Place {
	if m.statement == nil {
		return m.source.begins
	}
	return m.placeOf(m.statement)
}

func (m *machine) reach(st *state) Reach {
	reach := Reach{Place: m.here(), Program: m.process.begins, Unlikely: st.unlikely || m.unlikely}
	reach.Condition = m.openCondition()
	reach.Certain = !reach.Unlikely && reach.Condition == Place{}
	if m.statement != nil {
		text := m.source.text
		from := min(int(m.statement.Pos().Offset()), len(text))
		to := min(max(int(m.statement.End().Offset()), from), len(text), from+maxQuoted)
		line, _, _ := strings.Cut(text[from:to], "\n")
		reach.Text = strings.TrimRight(line, " \t;\\")
	}
	return reach
}
