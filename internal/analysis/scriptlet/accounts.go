package scriptlet

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
)

// AccountChange is a command's creation or deletion of a user, a group or both.
type AccountChange struct {
	User, Group shelleval.Word
	// Home is set if the command may make that directory.
	Home    shelleval.Word
	Deletes bool
}

// Accounts reads a call of useradd, dscl or one of their relatives.
func (p *Simulator) Accounts(command *shelleval.Command) []AccountChange {
	if !command.IsProgram() {
		return nil
	}
	args := shelleval.Flags(command.Args[1:])
	operands := accountOperands(args)
	name := p.accountTool(command)
	if name == "systemd-sysusers" {
		return sysusers(string(command.Input))
	}
	if len(operands) == 0 {
		return nil
	}
	last := operands[len(operands)-1]
	switch pair := len(operands) == 2 && operands[0].Known(); {
	case name == "adduser" && args.Long("group") && !args.Long("system"):
		return []AccountChange{{Group: last}}
	case name == "useradd", name == "adduser" && !pair:
		return []AccountChange{newUser(name, args, last)}
	case name == "groupadd", name == "addgroup" && !pair:
		return []AccountChange{{Group: last}}
	case name == "userdel", name == "deluser" && !pair:
		return []AccountChange{{User: last, Deletes: true}}
	case name == "groupdel", name == "delgroup" && !pair:
		return []AccountChange{{Group: last, Deletes: true}}
	case name == "dscl":
		return dscl(args)
	case name == "dseditgroup":
		if operation, _ := args.Value("-o"); operation == "create" || operation == "delete" {
			return []AccountChange{{Group: args[len(args)-1], Deletes: operation == "delete"}}
		}
	case name == "sysadminctl":
		if user, found := args.Value("-addUser", "-deleteUser"); found {
			_, deletes := args.Value("-deleteUser")
			return []AccountChange{{User: user, Deletes: deletes}}
		}
	}
	return nil
}

// accountTool is the command's name, where adduser is not just another for useradd.
func (p *Simulator) accountTool(command *shelleval.Command) string {
	if name := command.Name(); name != "adduser" || p.system.Scripts.OwnAdduser {
		return name
	}
	return "useradd"
}

// newUser reads a call of useradd or Debian's adduser. Options that are not known may ask for anything.
func newUser(tool string, args shelleval.Flags, name shelleval.Word) AccountChange {
	ownGroup := !args.Has('g', "gid") && !args.Has('N', "no-user-group") && !args.Has('n')
	home := !args.Has('M', "no-create-home") && (!args.Has('r', "system") || args.Has('m', "create-home"))
	if tool == "adduser" {
		ownGroup, home = args.Long("group") || !args.Long("system", "ingroup", "gid"), !args.Long("no-create-home")
	}
	user, open := AccountChange{User: name}, slices.Contains(args, shelleval.AnyWords)
	if ownGroup || open {
		user.Group = name
	}
	if home || open {
		base, _ := args.Value("-b", "--base-dir")
		given, _ := args.Value("-d", "--home", "--home-dir")
		user.Home = cmp.Or(given, cmp.Or(base, "/home")+"/"+name)
	}
	return user
}

func accountOperands(args shelleval.Flags) []shelleval.Word {
	return args.Operands(
		"-b", "-c", "-d", "-e", "-g", "-G", "-h", "-k", "-K", "-p", "-P", "-R", "-s", "-u", "-Z",
		"--base-dir", "--comment", "--gecos", "--gid", "--groups", "--home", "--home-dir", "--ingroup", "--key",
		"--password", "--prefix", "--root", "--shell", "--uid", "--firstuid", "--lastuid", "--firstgid", "--lastgid",
	)
}

func dscl(args shelleval.Flags) []AccountChange {
	record, creates := args.Value("-create", "create")
	if !creates {
		// With a key after the record, only that key is deleted.
		if record, _ = args.Value("-delete", "delete"); record != args[len(args)-1] {
			return nil
		}
	}
	name := shelleval.Word(path.Base(string(record)))
	switch path.Base(path.Dir(string(record))) {
	case "Users":
		return []AccountChange{{User: name, Deletes: !creates}}
	case "Groups":
		return []AccountChange{{Group: name, Deletes: !creates}}
	}
	return nil
}

// sysusers reads sysusers.d(5).
func sysusers(text string) []AccountChange {
	var changes []AccountChange
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		switch name := shelleval.Word(fields[1]); {
		case fields[0] == "u", fields[0] == "u!":
			changes = append(changes, AccountChange{User: name, Group: name})
		case fields[0] == "g":
			changes = append(changes, AccountChange{Group: name})
		case fields[0] == "m" && len(fields) > 2:
			changes = append(changes, AccountChange{User: name, Group: shelleval.Word(fields[2])})
		}
	}
	return changes
}
