package shell

import (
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
}

func (m *machine) redirected(st *state, stmt *syntax.Stmt) outcome {
	if len(stmt.Redirs) == 0 {
		return m.command(st, stmt.Cmd)
	}
	x, outer := m.expander(st), m.streams
	for _, redirect := range stmt.Redirs {
		m.redirect(x, redirect)
	}
	if call, simple := stmt.Cmd.(*syntax.CallExpr); !simple || len(call.Args) != 1 || call.Args[0].Lit() != "exec" {
		defer func() { m.streams = outer }()
	}
	if x.state == nil {
		return outcome{}
	}
	return m.command(x.state, stmt.Cmd)
}

func (m *machine) redirect(x *expander, redirect *syntax.Redirect) {
	onto := func(descriptor string) bool { return redirect.N == nil || redirect.N.Value == descriptor }
	target := x.text(redirect.Word)
	if x.state == nil {
		return
	}
	open := func(how Word) {
		if target != "/dev/null" {
			m.record(x.state, []Word{how, absolute(m.dir(x.state), target)})
			if m.Predict != nil {
				m.Predict(m.trace.Commands[len(m.trace.Commands)-1])
			}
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
		m.captured = m.captured && (!onto("1") || target == "1")
	case syntax.AppOut, syntax.AppAll:
		open(Appends)
		m.captured = m.captured && !onto("1")
	default:
		open(Writes)
		m.captured = m.captured && !onto("1")
	}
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
