package shelleval

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Failure is a statement that is sure to fail when it is reached.
type Failure struct {
	Reach
	// Reason is set where the shell itself refuses to go on.
	Reason string
}

func (s *state) withFailure(failure *Failure) *state {
	if s == nil || s.failure == failure {
		return s
	}
	next := s.copy()
	next.failure = failure
	return next
}

// blame notes whether a statement that began in st was sure to fail. A function
// or script that failed has already named a statement of its own.
func (m *machine) blame(st *state, result outcome) outcome {
	switch {
	case !result.failed.likely() || result.failed.failure != st.failure && result.failed.failure != nil:
	case result.ok.likely():
		result.failed = result.failed.withFailure(nil)
	default:
		result.failed = result.failed.withFailure(&Failure{Reach: m.reach(st)})
	}
	return result
}

// abort ends the shell with an error, whether or not "set -e" is on.
func (m *machine) abort(st *state, reason string) outcome {
	failed := st.withStatus("2").withFailure(&Failure{m.reach(st), reason})
	m.leave(m.enclosing(subshellScope), outcome{failed: failed})
	return outcome{}
}

// abort is for an expansion, which has no effect where it may not take place.
func (x *expander) abort(reason string) {
	if x.WholeEnv && !x.perhaps && x.state != nil {
		x.machine.abort(x.state, reason)
		x.state = nil
	}
}

// refuseSpecial fails one of POSIX's special builtins, which ends dash but not bash.
func (m *machine) refuseSpecial(result outcome) outcome {
	if m.source.dialect == POSIX && result.ok == nil {
		return m.abort(result.failed, "")
	}
	return result
}

func opensForShell(command syntax.Command) bool {
	call, simple := command.(*syntax.CallExpr)
	return simple && len(call.Args) > 0 && (call.Args[0].Lit() == ":" || call.Args[0].Lit() == "exec")
}

// sureFailure is where a script ends, if it cannot succeed.
func sureFailure(result outcome) *Failure {
	if result.ok.likely() || !result.failed.likely() {
		return nil
	}
	return result.failed.failure
}

// otherBuiltins are in both shells, besides those that the evaluator interprets.
var otherBuiltins = strings.Fields(`. : [ alias bg break cd command continue echo eval exec exit export false fg getopts
	hash jobs kill local printf pwd read readonly return set shift test times trap true type ulimit umask unalias unset
	wait`)

// bashExtras are bash's builtins that dash lacks and that no script depends on for its course.
var bashExtras = strings.Fields(`bind builtin caller compgen complete dirs disown enable help history logout time`)

func (m *machine) isBuiltin(name Word) bool {
	return slices.Contains(otherBuiltins, string(name)) || m.source.dialect == Bash && IsBuiltin(string(name))
}

// refusedByDash finds an argument of a builtin that only bash takes.
func refusedByDash(st *state, name string, args []Word) (reason string) {
	flags := Flags(args)
	switch name {
	case "set":
		_, operands := setOptions(st, args)
		options := Flags(args[:len(args)-len(operands)])
		if slices.Contains(options, "pipefail") {
			return "it has no pipefail option before Debian 13"
		}
		if options.Has('T') || slices.Contains(options, "errtrace") || slices.Contains(options, "functrace") ||
			slices.Contains(options, "posix") {
			return "its set command has no such option"
		}
	case "trap":
		if st.errexit && len(args) > 1 && slices.ContainsFunc(args[1:], func(signal Word) bool {
			return signal == "ERR" || signal == "DEBUG" || signal == "RETURN" || strings.HasPrefix(string(signal), "SIG")
		}) {
			return "its trap command takes only EXIT, numbers and signals' names without SIG"
		}
	case "export":
		if flags.Has('f') || flags.Has('n') {
			return "its export command has no such option"
		}
	case "local":
		if len(args) > 0 && isOption(args[0]) {
			return "its local command takes no options"
		}
	}
	return ""
}

// IsBuiltin reports whether a name is that of one of bash's builtins.
func IsBuiltin(name string) bool {
	return slices.Contains(otherBuiltins, name) || slices.Contains(bashBuiltins, Word(name)) ||
		slices.Contains(bashExtras, name)
}
