// Package shelleval works out what a shell script would do, without running it.
//
// The script is parsed and then evaluated with its arguments known. Where a
// condition cannot be decided, both branches are followed and their variables
// merged afterwards. The result is a Trace of the commands that can be reached.
package shelleval

import (
	"fmt"
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Truth is what is known about a test, or about a command's success.
type Truth int

// The degrees of Truth. What follows a Likely success counts as certain, and
// what handles its failure is still visited.
const (
	Unknown Truth = iota
	Yes
	No
	Likely
)

// TruthOf is Yes or No.
func TruthOf(holds bool) Truth {
	if holds {
		return Yes
	}
	return No
}

// System is the machine on which a script is imagined to run.
type System struct {
	// Dialect is what its /bin/sh reads.
	Dialect Dialect
	Files   Files
	// Test answers a file test such as "-x". If nil, Files does.
	Test func(operator, path string) Truth
	// Has says whether a program that Files lacks is on PATH. If nil, that is unknown.
	Has func(name string) Truth
	// Predict says how a program ends and what it prints. If nil, that is unknown.
	Predict func(*Command) (Truth, Word)
	// Ran, if set, is told of each program that could not be followed, once it has run.
	Ran func(*Command)
	// Settings gives the variables that a sourced file sets, if Files lacks its text and they are known.
	Settings func(path string) map[string]Word
	// Distributions lists the texts that a Distribution can be.
	Distributions []string
	// WholeEnv means that nothing adds to the environment, so that using what it lacks can end a script.
	WholeEnv bool
	// Glob lists the files that a loop over "dir/*" meets. If it gives none, they are unknown.
	Glob func(dir string) []string
	// Runs says whether a script that another has written out is run, overruling
	// the conditions around the command. If nil, those conditions decide.
	Runs func(*Command) Truth
	// Cache, if set, spares parsing a text again in a later evaluation.
	Cache *Cache
}

// Place is a line of a script.
type Place struct {
	// File is the name given for the first script, or the path of one that it runs.
	File string
	Line int
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Reach says where something happens, and how surely.
type Reach struct {
	Place
	// Text is the statement as written.
	Text string
	// Certain means that every run which does not fail gets here.
	Certain bool
	// Unlikely means that it is reached only where something expected has not held.
	Unlikely bool
	// Condition is the nearest undecided test, if one stands in the way.
	Condition Place
	// Program is where the script that holds the line begins, which tells apart
	// the scripts that one file embeds. Sourced files count as their caller.
	Program Place
}

// The names under which a Trace lists what is not a program.
const (
	Reads      = "<"
	Writes     = ">"
	Appends    = ">>"
	Sources    = "."
	ChangesDir = "cd"
)

// Command is a program that a script runs, or a file that it opens or sources.
// Of the shell's builtins only read, select and a cd that fails are listed.
type Command struct {
	Reach
	// Args starts with the program as the script spells it.
	Args []Word
	// Path is the program's absolute path, with no link followed. For a bare
	// name it is set only if Files has that program on PATH.
	Path Word
	Dir  Word
	// Unset lists the variables in its words that nothing has set.
	Unset []string
	// Input is the here-document or piped text, and Fed whether standard input
	// is anything other than the caller's own.
	Input Word
	Fed   bool
	// Literal means that what is written to an opened file is the same on every machine.
	Literal bool
	// Errexit means that "set -e" ends its own script if the file cannot be opened.
	Errexit bool

	// Status is the prediction of its success.
	Status Truth
	// Fatal means that its failure can fail the first script.
	Fatal bool
	// Handled means that its script tests for its failure and goes on.
	Handled bool
	// Tested means that "set -e" does not apply to it, and Quiet that its errors are discarded.
	Tested, Quiet bool
	// Followed marks a wrapper or shell script whose own commands come next in the trace.
	Followed bool
	// Detached means that the script does not wait for it.
	Detached bool

	index int
	state *state
	names *names
}

// Name is the program's file name, or empty if that is not known.
func (c *Command) Name() string {
	if name := Word(path.Base(string(c.Args[0]))); name.Known() {
		return string(name)
	}
	return ""
}

// Abs makes a path operand absolute and clean.
func (c *Command) Abs(operand Word) Word { return absolute(c.Dir, operand) }

// Env lists the variables that the command inherits from the script.
func (c *Command) Env() map[string]Word {
	env := map[string]Word{}
	for slot, v := range c.state.vars.all() {
		if v.exported && v.set && syntax.ValidName(c.names.list[slot]) {
			env[c.names.list[slot]] = v.value
		}
	}
	return env
}

// AfterUnseenCode reports whether the script has sourced or evaluated text that may define any function.
func (c *Command) AfterUnseenCode() bool { return c.state.opaque }

// Checked reports whether the script has made sure that a program or file, or a
// directory above it, is there.
func (c *Command) Checked(name string) bool {
	for check := c.state.checked; check != nil; check = check.earlier {
		if artifact.Within(check.name, name) || strings.HasSuffix(check.name, name) && path.Base(check.name) == name {
			return true
		}
	}
	return false
}

// Comparison is a test of a variable against a fixed word or pattern.
type Comparison struct {
	Reach
	Value, Against string
}

// Refusal is a syntax error that shows only as a script runs: one in a text that
// it runs or sources, or a command that only bash has.
type Refusal struct {
	Reach
	Err *SyntaxError
}

// Trace is what one run of a script can do, in order.
type Trace struct {
	// Commands may list one command again, where a call repeats an earlier one.
	Commands    []*Command
	Comparisons []Comparison
	Refusals    []Refusal
	// Failure is set if no run succeeds, and is where the last of them ends.
	Failure *Failure
	// Truncated means that a limit stopped the evaluation, so the lists are incomplete.
	Truncated bool
	// Unparsed means that a syntax error hid the rest of some script.
	Unparsed bool
	// Steps measures the work done, for callers that hold many traces to one budget.
	Steps int
}

// Script is a text to evaluate.
type Script struct {
	// Name labels its lines, and Path is its $0.
	Name string
	Path Word
	// Interpreter is the shell and its options.
	Interpreter []string
	Body        []byte
}

// Run evaluates a script. It returns nil if the interpreter is no Bourne shell.
// A variable that env lacks is taken to be unset, until the script sources a
// file that the system does not show.
func Run(system System, script Script, args []Word, env map[string]Word) *Trace {
	dialect := dialectOf(script.Interpreter[0], system.Dialect)
	if dialect == Foreign {
		return nil
	}
	m := newMachine(system)
	result := m.program(m.start(env), invocation{
		source:  m.load(Place{script.Name, 1}, string(script.Body), dialect),
		options: Words(script.Interpreter[1:]), name: script.Path, args: args,
	})
	if result.failed != nil {
		result.failed.causes.markFatal()
	}
	if m.failedHook == nil || !m.failedHook.Fatal {
		m.trace.Failure = sureFailure(result)
	}
	if m.trace.Truncated || m.trace.Unparsed {
		m.trace.Failure = nil
	}
	return m.trace
}
