package shelleval

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// streams is where standard input comes from and standard output goes.
type streams struct {
	fed     bool
	input   Word
	inputAt Place
	// captured means that the output is some other command's operand or input.
	captured bool
	// silent means that the output is discarded, and quiet that the errors are.
	silent, quiet bool
}

func (m *machine) redirected(st *state, stmt *syntax.Stmt) outcome {
	if len(stmt.Redirs) == 0 {
		return m.command(st, stmt.Cmd)
	}
	x, outer := m.expander(st), m.streams
	var written, refused *Command
	for _, redirect := range stmt.Redirs {
		opened := m.redirect(x, redirect)
		if opened != nil && opened.Status == No {
			refused = opened
			break
		}
		if opened != nil && opened.Args[0] != Reads && (redirect.N == nil || redirect.N.Value == "1") {
			written = opened
		}
	}
	if call, simple := stmt.Cmd.(*syntax.CallExpr); !simple || len(call.Args) != 1 || call.Args[0].Lit() != "exec" {
		defer func() { m.streams = outer }()
	}
	if x.state == nil {
		return outcome{}
	}
	if refused != nil {
		result := m.finish(x.state, refused, No)
		if opensForShell(stmt.Cmd) {
			return m.refuseSpecial(result)
		}
		return result
	}
	if written != nil {
		written.Literal = printsLiteral(stmt.Cmd)
	}
	if written != nil && m.inputAt != outer.inputAt {
		return m.write(x.state, stmt.Cmd, written)
	}
	return m.command(x.state, stmt.Cmd)
}

// printsLiteral reports whether a command prints only text that the script spells out.
func printsLiteral(command syntax.Command) bool {
	call, simple := command.(*syntax.CallExpr)
	return simple && len(call.Args) > 1 && (call.Args[0].Lit() == "echo" || call.Args[0].Lit() == "printf") &&
		!slices.ContainsFunc(call.Args, func(word *syntax.Word) bool { return constant(word) == "" })
}

// write runs a command that turns a here-document into a file, and remembers
// the text in case the script goes on to run it.
func (m *machine) write(st *state, command syntax.Command, opened *Command) outcome {
	text, result := m.capture(st, func(st *state) outcome { return m.command(st, command) })
	opened.Input, opened.Literal = text, text.Known()
	name := writtenPrefix + string(opened.Args[1])
	m.writtenAt[name] = m.inputAt
	if opened.Args[0] == Appends {
		text = Anything
	}
	return result.each(func(end *state) *state { return m.export(end, name, text) })
}

// writtenPrefix starts the names of the slots that hold written files, as no variable's can.
const writtenPrefix = "file "

// script finds the text of a script that has been written or shipped, and where it begins.
func (m *machine) script(st *state, name Word) (begins Place, text Word, found bool) {
	slot := writtenPrefix + string(name)
	if begins, written := m.writtenAt[slot]; written {
		text = st.at(m.touch(slot)).value
		return begins, text, text.Prefix() != ""
	}
	file, data, found := m.Files.script(name)
	return Place{file, 1}, Word(clean(string(data))), found
}

// redirect returns the file, if any, that it opens.
func (m *machine) redirect(x *expander, redirect *syntax.Redirect) (opened *Command) {
	onto := func(descriptor string) bool { return redirect.N == nil || redirect.N.Value == descriptor }
	target := x.text(redirect.Word)
	if x.state == nil {
		return nil
	}
	open := func(how Word) {
		if target == "/dev/null" {
			both := redirect.Op == syntax.RdrAll || redirect.Op == syntax.AppAll
			m.silent, m.quiet = m.silent || how != Reads && onto("1"), m.quiet || both || redirect.N != nil && onto("2")
			return
		}
		opened = m.record(x.state, []Word{how, absolute(m.dir(x.state), target)})
		opened.Errexit = x.state.errexit && !m.tested && !m.detached
		if opened.Input = ""; m.Predict != nil {
			opened.Status, _ = m.Predict(opened)
		}
		if m.Ran != nil {
			m.Ran(opened)
		}
	}
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		if text := x.document(redirect); onto("0") {
			m.fed, m.input, m.inputAt = true, text, m.here()
			m.inputAt.Line++
		}
	case syntax.WordHdoc:
		m.fed, m.input, m.inputAt = true, target+"\n", m.here()
	case syntax.RdrIn, syntax.RdrInOut:
		if open(Reads); onto("0") {
			m.fed, m.input = target != "/dev/tty" && target != "/dev/stdin", Anything
		}
	case syntax.DplIn:
		if onto("0") && target != "0" {
			m.fed, m.input = true, Anything
		}
	case syntax.DplOut:
		m.quiet = m.quiet || target == "/dev/null" || m.silent && target == "1"
		m.captured = m.captured && (!onto("1") || target == "1")
	case syntax.AppOut, syntax.AppAll:
		open(Appends)
		m.captured = m.captured && !onto("1")
	default:
		open(Writes)
		m.captured = m.captured && !onto("1")
	}
	return opened
}

func (x *expander) document(redirect *syntax.Redirect) Word {
	if redirect.Hdoc == nil {
		return ""
	}
	var text Word
	if delimiter := redirect.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		text = literal(redirect.Hdoc.Lit())
	} else {
		text = x.join(x.parts(nil, redirect.Hdoc.Parts, inDocument))
	}
	if redirect.Op != syntax.DashHdoc {
		return text
	}
	var lines strings.Builder
	for line := range strings.Lines(string(text)) {
		lines.WriteString(strings.TrimLeft(line, "\t"))
	}
	return Word(lines.String())
}

// print adds to the output, if anything reads it.
func (m *machine) print(st *state, text Word) *state {
	if !m.captured || text == "" {
		return st
	}
	m.spend(len(st.output) / bytesPerStep)
	next := st.copy()
	next.output = joinWords([]Word{st.output, text}, "")
	return next
}
