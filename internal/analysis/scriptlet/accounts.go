package scriptlet

import (
	"path"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
)

// AccountChange is a command's creation or deletion of a user, a group or both.
type AccountChange struct {
	User, Group shelleval.Word
	Home        shelleval.Word
	Deletes     bool
}

// Accounts reads a call of useradd, dscl or one of their relatives.
func Accounts(command *shelleval.Command) []AccountChange {
	if !command.IsProgram() {
		return nil
	}
	args := shelleval.Flags(command.Args[1:])
	operands := args.Operands(
		"-b", "-c", "-d", "-e", "-g", "-G", "-h", "-k", "-K", "-p", "-P", "-R", "-s", "-u", "-Z",
		"--base-dir", "--comment", "--gecos", "--gid", "--groups", "--home", "--home-dir", "--ingroup", "--key",
		"--password", "--prefix", "--root", "--shell", "--uid", "--firstuid", "--lastuid", "--firstgid", "--lastgid",
	)
	name := command.Name()
	if name == "systemd-sysusers" {
		return sysusers(string(command.Input))
	}
	if len(operands) == 0 {
		return nil
	}
	last := operands[len(operands)-1]
	home, _ := args.Value("-d", "--home", "--home-dir")
	switch pair := len(operands) == 2 && operands[0].Known(); {
	case name == "useradd", name == "adduser" && !pair:
		// Whether a group of the same name comes with the user depends on the system's defaults.
		return []AccountChange{{User: last, Group: last, Home: home}}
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
