package scriptlet

import (
	"regexp"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
)

var interpreterName = regexp.MustCompile(
	`^(?:python|pypy|ruby|perl|node|nodejs|php|lua|luajit|tclsh|java|sh|bash|dash|zsh)[0-9.]*t?$`)

// IsInterpreter reports whether a program runs the script that it is given.
func IsInterpreter(program string) bool { return interpreterName.MatchString(program) }

// ScriptOperand finds the file that an interpreter runs, if no option makes that unclear.
func ScriptOperand(program string, args shelleval.Flags) shelleval.Word {
	if !IsInterpreter(program) {
		return ""
	}
	if program == "java" {
		jar, _ := args.Value("-jar")
		return jar
	}
	for _, arg := range args {
		switch {
		case !strings.HasPrefix(string(arg), "-"):
			return arg
		case strings.HasPrefix(program, "python") && arg != "-" && strings.Trim(string(arg), "-BEIOPSbqsu") == "":
		case strings.HasSuffix(program, "sh") && arg != "-" && strings.Trim(string(arg), "-eux") == "":
		default:
			return ""
		}
	}
	return ""
}
