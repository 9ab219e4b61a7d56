package verify

import (
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

func checkUnsafeDelete(s *installed, at site) {
	for _, change := range at.changes {
		if change.Kind != scriptlet.Removes || !change.Recursive {
			continue
		}
		finding := Finding{Severity: errorIf(at.Certain), Evidence: []string{at.cite()}}
		least := at.Abs(change.Operand.Least())
		dir, isShared := sharedTree(least)
		// A directory such as /etc/nginx is shared, and also one product's own.
		if isShared && strings.Count(dir, "/") > 1 && slices.ContainsFunc(strings.Split(dir, "/")[2:], s.goesBy) {
			continue
		}
		hollow := least != change.Path || len(at.Unset) > 0
		switch {
		case isShared && !hollow:
			finding.Message = fmt.Sprintf("%s deletes all of %s, which holds the files of other packages or of users.",
				at.File, dir)
			finding.Fix = "Delete only the product's own directory, and leave parents to `rmdir`."
		case isShared, hollow && least.Known() && path.Dir(string(least)) == "/":
			if !isShared {
				dir, finding.Severity = string(least), Warning
			}
			finding.Message = fmt.Sprintf("%s deletes a tree whose path comes from a variable that can be empty, "+
				"and then it deletes %s as root.", at.File, dir)
			finding.Fix = `Write "${NAME:?}", which stops the script when the variable is empty.`
			for _, name := range at.Unset {
				finding.Evidence = append(finding.Evidence, fmt.Sprintf("$%s: nothing sets it", name))
			}
		default:
			continue
		}
		s.flag(finding)
	}
}

// sharedTree reports whether a path is a shared directory, or everything in one.
func sharedTree(name shelleval.Word) (dir string, found bool) {
	if parent, all := name.AllOf(); all {
		name = parent
	}
	return path.Clean(string(name)), name != "" && name.Known() && scriptlet.Shared(string(name))
}

func checkInteractive(s *installed) {
	for at := range s.everyCommand() {
		s.checkQuestion(at)
	}
	// A known machine decides more of the tests.
	for run := range s.everyRunOfLife() {
		for _, command := range run.Commands {
			if command.Certain {
				s.checkQuestion(site{Command: command, run: run})
			}
		}
	}
}

func (s *installed) checkQuestion(at site) {
	// Debian's adduser asks for a person's password.
	addsPerson := at.Name() == "adduser" && s.view.System.Scripts.OwnAdduser && !at.Fed && at.Status != shelleval.No &&
		len(s.Accounts(at.Command)) == 1 && !slices.Contains(at.Args, shelleval.AnyWords) &&
		!shelleval.Flags(at.Args).Long("system", "group", "disabled-password", "disabled-login") &&
		!shelleval.Flags(at.Args).Has('S') && !shelleval.Flags(at.Args).Has('r')
	if addsPerson || asksQuestion(at.Command) {
		s.flag(Finding{
			Severity: errorIf(at.Certain),
			Message:  fmt.Sprintf("%s waits for an answer from the terminal, so an unattended install hangs or fails.", at.File),
			Evidence: []string{at.cite()},
			Fix:      "Take the answer from a configuration file or use a default. Ask only if `[ -t 0 ]` holds.",
		})
	}
}

func asksQuestion(command *shelleval.Command) bool {
	args := shelleval.Flags(command.Args[1:])
	switch command.Name() {
	case "read":
		return !command.Fed && !args.Has('t') && !args.Has('u')
	case "select":
		return !command.Fed
	case "passwd":
		return !command.Fed && len(args.Operands()) == len(args)
	case "rm", "cp", "mv":
		return !command.Fed && args.Has('i') && !args.Has('f', "force")
	case "dialog", "whiptail":
		return args.Long("yesno", "msgbox", "inputbox", "passwordbox", "menu", "checklist", "radiolist")
	case "vi", "vim", "nano", "editor", "sensible-editor":
		return len(args) > 0 && len(args.Operands()) == len(args)
	}
	return false
}

// fetchers maps the programs that download to the verbs with which they do.
var fetchers = map[string][]shelleval.Word{
	"apt": {"install", "update"}, "apt-get": {"install", "update"}, "dnf": {"install"}, "yum": {"install"},
	"zypper": {"install", "in"}, "brew": {"install"}, "snap": {"install"},
	"pip": {"install"}, "pip3": {"install"}, "npm": {"install", "i", "ci"}, "gem": {"install"}, "cargo": {"install"},
	"git": {"clone", "fetch", "pull"}, "docker": {"pull"}, "podman": {"pull"},
}

func checkNetwork(s *installed, at site) {
	if !at.run.Outgoing() && at.run.Event != system.Abort && downloads(at.Command) {
		s.flag(Finding{
			Severity: Warning,
			Message: fmt.Sprintf("%s uses the network, so the install fails offline or behind a proxy, "+
				"and brings in what the package's signature does not cover.", at.File),
			Evidence: []string{at.cite()},
			Fix:      "Ship the files in the package or declare a dependency. Let the program fetch the rest when it runs.",
		})
	}
}

func downloads(command *shelleval.Command) bool {
	name, args := command.Name(), shelleval.Flags(command.Args[1:])
	if module, _ := args.Value("-m"); module == "pip" {
		name = "pip"
	}
	if name == "curl" || name == "wget" {
		return !args.Long("unix-socket", "version") && !slices.ContainsFunc(args, isLocalURL)
	}
	operands := args.Operands("-m", "-C", "-o")
	return len(operands) > 0 && slices.Contains(fetchers[name], operands[0]) && !args.Long("no-index", "offline", "local")
}

func isLocalURL(arg shelleval.Word) bool {
	text := strings.TrimRight(arg.Prefix(), ":")
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	address, err := url.Parse(text)
	return err == nil && (address.Scheme == "file" ||
		slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, address.Hostname()))
}

func checkTemporaryNames(s *installed) {
	// mkdir without -p fails if anything is there, so what it makes is the script's own.
	var private []string
	for at := range s.everyCommand() {
		for _, change := range at.changes {
			name := scriptlet.Public(change.Path.String())
			switch {
			case !withinAny(name, "/tmp", "/var/tmp"):
			case artifact.Within(scriptlet.ScriptsDir, change.Path.Prefix()), !change.Path.Guessable(), scriptlet.Shared(name):
			case change.Kind == scriptlet.MakesDir && at.Name() == "mkdir" && !shelleval.Flags(at.Args).Has('p', "parents"):
				private = append(private, name)
			case withinAny(name, private...):
			case change.Kind == scriptlet.Fills && at.Name() != "mv":
				s.flag(Finding{
					Severity: Warning,
					Message: fmt.Sprintf("%s writes as root to a name that anyone can guess in a directory that "+
						"anyone can write, so another user can get there first with a file or a link.", at.File),
					Evidence: []string{at.cite()},
					Fix:      "Get the name from `mktemp`, or write under the product's own directory.",
				})
			}
		}
	}
}
