package shelleval

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var binaryTests = []Word{"=", "==", "!=", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"}

// test is the builtin of that name. Like POSIX, it goes by the number of operands first.
func (m *machine) test(st *state, args []operand) outcome {
	if st == nil || len(args) > 64 || !m.spend(1) {
		return decide(st, Unknown)
	}
	switch {
	case len(args) == 0:
		return decide(st, No)
	case len(args) == 1:
		return m.unaryTest(st, "-n", args[0])
	case len(args) == 3 && slices.Contains(binaryTests, args[1].value):
		if args[1].value == "==" {
			m.bashism(st, "its test command has no == operator")
		}
		return m.binaryTest(st, string(args[1].value), args[0], args[2])
	case len(args) == 2 && args[0].value != "!":
		if !args[0].value.Known() {
			return decide(st, Unknown)
		}
		return m.unaryTest(st, string(args[0].value), args[1])
	}
	if i := connective(args, "-o"); i > 0 {
		first := m.test(st, args[:i])
		return m.test(first.failed, args[i+1:]).or(outcome{ok: first.ok})
	}
	if i := connective(args, "-a"); i > 0 {
		first := m.test(st, args[:i])
		return m.test(first.ok, args[i+1:]).or(outcome{failed: first.failed})
	}
	switch {
	case args[0].value == "!":
		return m.test(st, args[1:]).negated()
	case args[0].value == "(" && args[len(args)-1].value == ")":
		return m.test(st, args[1:len(args)-1])
	}
	return decide(st, Unknown)
}

// connective finds "-a" or "-o" outside parentheses.
func connective(args []operand, name Word) int {
	depth := 0
	for i, arg := range args[:len(args)-1] {
		switch {
		case !arg.fixed:
		case arg.value == "(":
			depth++
		case arg.value == ")":
			depth--
		case arg.value == name && depth == 0 && i > 0:
			return i
		}
	}
	return -1
}

// testClause is bash's [[ ]].
func (m *machine) testClause(st *state, expression syntax.TestExpr) outcome {
	m.depth++
	defer func() { m.depth-- }()
	if st == nil || !m.spend(1) {
		return outcome{}
	}
	x := m.expander(st)
	operandOf := func(expression syntax.TestExpr) operand {
		if word, isWord := expression.(*syntax.Word); isWord {
			return operand{x.text(word), soleVariable(word), constant(word) != ""}
		}
		return operand{value: Anything}
	}
	switch e := expression.(type) {
	case *syntax.ParenTest:
		return m.testClause(st, e.X)
	case *syntax.UnaryTest:
		if e.Op == syntax.TsNot {
			return m.testClause(st, e.X).negated()
		}
		return m.unaryTest(st, e.Op.String(), operandOf(e.X))
	case *syntax.BinaryTest:
		switch e.Op {
		case syntax.AndTest:
			first := m.testClause(st, e.X)
			return m.testClause(first.ok, e.Y).or(outcome{failed: first.failed})
		case syntax.OrTest:
			first := m.testClause(st, e.X)
			return m.testClause(first.failed, e.Y).or(outcome{ok: first.ok})
		}
		left := operandOf(e.X)
		word, isWord := e.Y.(*syntax.Word)
		if !isWord || e.Op != syntax.TsMatch && e.Op != syntax.TsMatchShort && e.Op != syntax.TsNoMatch {
			return m.binaryTest(st, e.Op.String(), left, operandOf(e.Y))
		}
		m.compared(st, left, operand{value: Word(constant(word)), fixed: true})
		result := m.matches(st, left, word).negated()
		if e.Op == syntax.TsNoMatch {
			return result
		}
		return result.negated()
	}
	return m.unaryTest(st, "-n", operandOf(expression))
}

func (m *machine) unaryTest(st *state, operator string, arg operand) outcome {
	switch operator {
	case "-z", "-n":
		result := m.learnEqual(decide(st, arg.value.empty()), arg, "")
		if operator == "-n" {
			return result.negated()
		}
		return result
	case "-t":
		// Scripts are judged as they run unattended.
		return decide(st, No)
	case "-v", "-o", "-R":
		return decide(st, Unknown)
	}
	truth, name := Unknown, absolute(m.dir(st), arg.value)
	if name == "" {
		truth = No
	} else if name.Known() {
		truth = m.Test(operator, string(name))
	} else if program, found := strings.CutPrefix(string(name), string(Something)+"/"); found && operator == "-x" &&
		m.Has != nil {
		// This is what "command -v" prints.
		truth = m.Has(program)
	}
	result := decide(st, truth)
	if truth != Yes {
		result.ok = m.learnFilled(result.ok, arg).withChecked(name)
	}
	return result
}

func (m *machine) binaryTest(st *state, operator string, left, right operand) outcome {
	m.compared(st, left, right)
	m.compared(st, right, left)
	switch operator {
	case "=", "==", "!=":
		if right.value == Distribution {
			left, right = right, left
		}
		result := decide(st, m.onEachDistribution(left.value, func(value Word) Truth { return equal(value, right.value) }))
		result = m.learnEqual(m.learnEqual(result, left, right.value), right, left.value)
		if operator == "!=" {
			return result.negated()
		}
		return result
	case "<", ">", "=~", "-nt", "-ot", "-ef":
		return decide(st, Unknown)
	}
	if left.value == nonzero && right.value == "0" {
		left.value = "1"
	}
	if !left.value.Known() || !right.value.Known() {
		return decide(st, Unknown)
	}
	// Comparing what is not a number is an error, which is false too.
	result := apply(operator, integer(left.value), integer(right.value))
	return decide(st, TruthOf(result.value != 0))
}

// onEachDistribution gives a test's answer, if that is the same whichever distribution a word names.
func (m *machine) onEachDistribution(word Word, test func(Word) Truth) Truth {
	if strings.Count(string(word), string(Distribution)) != 1 || len(m.Distributions) == 0 {
		return test(word)
	}
	var answer Truth
	for i, name := range m.Distributions {
		next := test(Word(strings.Replace(string(word), string(Distribution), name, 1)))
		if i > 0 && next != answer {
			return Unknown
		}
		answer = next
	}
	return answer
}

func integer(text Word) number {
	value, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return number{value, err == nil}
}

func (m *machine) compared(st *state, subject, against operand) {
	if !subject.fixed && subject.value.Known() && against.fixed && against.value != "" && m.spend(1) {
		m.trace.Comparisons = append(m.trace.Comparisons,
			Comparison{m.reach(st), string(subject.value), string(against.value)})
	}
}

// learnEqual takes the outcome of comparing a variable with a text, and narrows it on each side.
func (m *machine) learnEqual(result outcome, subject operand, text Word) outcome {
	if subject.variable == "" || subject.value.Known() || !text.Known() {
		return result
	}
	result.ok = m.update(result.ok, subject.variable, text)
	if text == "" {
		result.failed = m.learnFilled(result.failed, subject)
	}
	return result
}

func (m *machine) learnFilled(st *state, subject operand) *state {
	if subject.variable == "" || subject.value.empty() != Unknown {
		return st
	}
	return m.update(st, subject.variable, Something)
}

// refreshed is an operand's value after tests have narrowed its variable.
func (m *machine) refreshed(st *state, subject operand) Word {
	if subject.variable == "" || subject.value.empty() != Unknown || !syntax.ValidName(subject.variable) {
		return subject.value
	}
	return m.lookup(st, subject.variable).value
}
