package shelleval

import (
	"mvdan.cc/sh/v3/syntax"
)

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
		return m.blame(st, result.negated())
	}
	if stopsOnFailure(stmt.Cmd) {
		result = m.blame(st, result)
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
	case nil, *syntax.CallExpr, *syntax.Subshell, *syntax.TestClause, *syntax.ArithmCmd:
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
