package shell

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

type scopeKind int

const (
	branchScope scopeKind = iota
	loopScope
	functionScope
	subshellScope
	programScope
)

// scope is a construct that control can enter by chance or leave early.
type scope struct {
	kind scopeKind
	// doubt is set while only some of the runs that entered are still inside.
	doubt Place
	// left collects what has broken out, returned or exited; resumed, what has continued.
	left    outcome
	resumed *state
	locals  []int
	// body is the first statement of a function or script, by which recursion is noticed.
	body *syntax.Stmt
	// sure marks a script that runs whatever the scopes around it say.
	sure bool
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
	reach.Condition = m.doubt()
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

// doubt is the nearest test that lets some runs pass this point by, if there is one.
func (m *machine) doubt() Place {
	for _, s := range slices.Backward(m.scopes) {
		if s.doubt != (Place{}) || s.sure {
			return s.doubt
		}
	}
	return Place{}
}

// within runs body inside a scope, and restores the context afterwards.
func (m *machine) within(s *scope, body func() outcome) outcome {
	saved := m.context
	m.scopes = append(m.scopes, s)
	result := body()
	m.scopes = m.scopes[:len(m.scopes)-1]
	m.context = saved
	return result
}

// branch runs body in st, which is doubtful if the runs in other pass it by.
func (m *machine) branch(st, other *state, condition Place, body func(*state) outcome) outcome {
	switch {
	case st == nil:
		return outcome{}
	case !other.likely():
		return body(st)
	}
	return m.within(&scope{doubt: condition}, func() outcome { return body(st) })
}

// enclosing finds the innermost scope of a kind, or else the shell's own.
func (m *machine) enclosing(kind scopeKind) *scope {
	for _, s := range slices.Backward(m.scopes) {
		if s.kind == kind || s.kind >= subshellScope {
			return s
		}
	}
	return &scope{}
}

// leave takes some runs out of a scope, so that only the others do the rest of it.
func (m *machine) leave(s *scope, result outcome) {
	if result.ok.likely() || result.failed.likely() && s.kind != programScope {
		m.castDoubt(s)
	}
	s.left = s.left.or(result)
}

func (m *machine) castDoubt(s *scope) {
	s.doubt = m.here()
	for _, inner := range slices.Backward(m.scopes) {
		if inner.kind == branchScope {
			s.doubt = inner.doubt
			return
		}
	}
}

func (m *machine) list(st *state, stmts []*syntax.Stmt) outcome {
	if len(stmts) == 0 {
		return succeed(st)
	}
	result := outcome{ok: st}
	for _, stmt := range stmts {
		if st = join(result.ok, result.failed.withCauses(nil)); st == nil {
			return outcome{}
		}
		result = m.stmt(st, stmt)
	}
	return result
}

// condition evaluates statements whose failure is an answer.
func (m *machine) condition(st *state, stmts ...*syntax.Stmt) outcome {
	tested := m.tested
	m.tested = true
	defer func() { m.tested = tested }()
	return m.list(st, stmts)
}

func (m *machine) stmt(st *state, stmt *syntax.Stmt) outcome {
	if st == nil || !m.spend(1+len(st.vars)/32) {
		return outcome{}
	}
	outer, tested := m.statement, m.tested
	m.statement, m.tested = stmt, tested || stmt.Negated
	m.depth++
	defer func() {
		m.statement, m.tested = outer, tested
		m.depth--
	}()

	if stmt.Background {
		m.subshell(st, func(st *state) outcome {
			m.detached, m.streams = true, streams{fed: true}
			return m.redirected(st, stmt)
		})
		return succeed(st)
	}
	result := m.redirected(st, stmt)
	if stmt.Negated {
		return result.negated()
	}
	if result.failed != nil && result.failed.errexit && !m.tested && stopsOnFailure(stmt.Cmd) {
		shell := m.enclosing(subshellScope)
		shell.left = shell.left.or(outcome{failed: result.failed})
		result.failed = nil
	}
	return result
}

// stopsOnFailure reports whether "set -e" looks at the command's own status.
// In the other compound commands it has already looked at the parts.
func stopsOnFailure(command syntax.Command) bool {
	switch command := command.(type) {
	case *syntax.CallExpr, *syntax.Subshell, *syntax.TestClause, *syntax.ArithmCmd:
		return true
	case *syntax.BinaryCmd:
		return command.Op == syntax.Pipe || command.Op == syntax.PipeAll
	}
	return false
}

func (m *machine) command(st *state, command syntax.Command) outcome {
	switch command := command.(type) {
	case *syntax.CallExpr:
		return m.simple(st, command)
	case *syntax.Block:
		return m.list(st, command.Stmts)
	case *syntax.Subshell:
		return m.subshell(st, func(st *state) outcome { return m.list(st, command.Stmts) })
	case *syntax.BinaryCmd:
		if command.Op == syntax.AndStmt || command.Op == syntax.OrStmt {
			return m.andOr(st, command)
		}
		return m.pipe(st, command)
	case *syntax.IfClause:
		return m.ifClause(st, command)
	case *syntax.CaseClause:
		return m.caseClause(st, command)
	case *syntax.WhileClause:
		return m.whileClause(st, command)
	case *syntax.ForClause:
		return m.forClause(st, command)
	case *syntax.FuncDecl:
		if command.Name != nil {
			m.process.functions[command.Name.Value] = function{command.Body, m.source}
		}
	case *syntax.DeclClause:
		return m.declClause(st, command)
	case *syntax.TestClause:
		return m.testClause(st, command.X)
	case *syntax.ArithmCmd:
		return m.arithmeticCommand(st, command.X)
	case *syntax.LetClause:
		return m.arithmeticCommand(st, command.Exprs...)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			return m.stmt(st, command.Stmt)
		}
	}
	return succeed(st)
}
