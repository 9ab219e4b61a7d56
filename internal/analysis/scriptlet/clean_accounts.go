package scriptlet

import (
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
)

type accountKey struct {
	name  shelleval.Word
	group bool
}

func (k accountKey) String() string {
	if k.group {
		return "the group " + k.name.String()
	}
	return "the user " + k.name.String()
}

type accountState struct {
	exists shelleval.Truth
	// primary is a user's group, and shared is set for a group that may have other members.
	primary shelleval.Word
	shared  bool
	// joined is set for a group that a system's account has surely joined, so that userdel leaves it.
	joined bool
}

func (c *clean) hasAccount(name shelleval.Word, group bool) shelleval.Truth {
	if !name.Known() || strings.Trim(string(name), "+-0123456789") == "" {
		return shelleval.Unknown
	}
	state, changed := c.accounts[accountKey{name, group}]
	switch {
	case changed:
	case group && c.system.HasNoGroup(string(name)):
		state.exists = shelleval.No
	default:
		state.exists = c.machine.Account(string(name))
	}
	if state.exists == shelleval.No && c.anyAccount {
		return shelleval.Unknown
	}
	return state.exists
}

func (c *clean) setAccount(key accountKey, state accountState, sure bool) {
	if !key.name.Known() {
		c.anyAccount = true
	}
	if !sure && c.hasAccount(key.name, key.group) != state.exists {
		state.exists = shelleval.Unknown
	}
	c.accounts[key] = state
}

func (c *clean) applySysusers() {
	declared := &Made{}
	c.addDeclared(declared)
	for group, accounts := range map[bool][]Account{false: declared.Users, true: declared.Groups} {
		for _, account := range accounts {
			c.setAccount(accountKey{account.Name, group}, accountState{exists: shelleval.Yes}, false)
		}
	}
}

// askedAbout reads a call of id or getent.
func askedAbout(command *shelleval.Command) (user, group shelleval.Word) {
	switch name, operands := command.Name(), shelleval.Flags(command.Args[1:]).Operands(); {
	case name == "id" && len(operands) == 1:
		return operands[0], ""
	case name == "getent" && len(operands) == 2 && operands[0] == "passwd":
		return operands[1], ""
	case name == "getent" && len(operands) == 2 && operands[0] == "group":
		return "", operands[1]
	}
	return "", ""
}

// usedBy lists the accounts that a command needs.
func usedBy(command *shelleval.Command) (keys []accountKey) {
	args := shelleval.Flags(command.Args[1:])
	if slices.Contains(args, shelleval.AnyWords) {
		return nil
	}
	add := func(group bool, names shelleval.Word) {
		for name := range strings.SplitSeq(string(names), ",") {
			keys = append(keys, accountKey{shelleval.Word(name), group})
		}
	}
	option := func(group bool, spellings ...string) {
		if names, found := args.Value(spellings...); found {
			add(group, names)
		}
	}
	operands := accountOperands(args)
	switch name := command.Name(); {
	case name == "install":
		option(false, "-o", "--owner")
		option(true, "-g", "--group")
	case name == "sudo", name == "runuser" && args.Has('u'):
		if len(args) > 1 && args[0] == "-u" {
			add(false, args[1])
		}
	case len(operands) == 0:
	case name == "chown" && !args.Long("reference"), name == "chgrp" && !args.Long("reference"):
		if operands = args.Operands(); len(operands) > 1 {
			owner, group, _ := strings.Cut(string(operands[0]), ":")
			if !strings.Contains(owner, ".") {
				add(name == "chgrp", shelleval.Word(owner))
			}
			add(true, shelleval.Word(group))
		}
	case name == "su", name == "runuser":
		if operands = slices.DeleteFunc(operands, func(w shelleval.Word) bool { return w == "-" }); len(operands) == 1 {
			add(false, operands[0])
		}
	case name == "dpkg-statoverride" && args.Long("add") && len(operands) == 4:
		add(false, operands[0])
		add(true, operands[1])
	case name == "usermod":
		add(false, operands[len(operands)-1])
		fallthrough
	case name == "useradd", name == "adduser":
		option(true, "-g", "--gid", "--ingroup")
		option(true, "-G", "-aG", "--groups")
		if name == "adduser" && len(operands) == 2 {
			add(false, operands[0])
			add(true, operands[1])
		}
	}
	return keys
}

func (c *clean) accountFault(command *shelleval.Command) Fault {
	fault := func(kind FaultKind, key accountKey, what string) Fault {
		return Fault{kind, key.name.String(), key.String() + " " + what}
	}
	const lacking = "does not exist"
	user, group := askedAbout(command)
	if key := (accountKey{user + group, group != ""}); c.hasAccount(key.name, key.group) == shelleval.No {
		return fault(Gone, key, lacking)
	}
	for _, key := range usedBy(command) {
		if c.hasAccount(key.name, key.group) == shelleval.No {
			return fault(NoAccount, key, lacking)
		}
	}
	name, args := c.accountTool(command), shelleval.Flags(command.Args[1:])
	changes := c.Accounts(command)
	if len(changes) != 1 || slices.Contains(args, shelleval.AnyWords) || args.Long("root", "prefix") {
		return Fault{}
	}
	asUser, asGroup := accountKey{changes[0].User, false}, accountKey{changes[0].Group, true}
	hasUser, hasGroup := c.hasAccount(asUser.name, false), c.hasAccount(asGroup.name, true)
	// Debian's own tools accept a system account that is there, or gone, already.
	strict := !args.Long("system")
	switch {
	case name == "useradd" && args.Long("disabled-password", "disabled-login", "gecos", "ingroup", "quiet"):
		return Fault{Refused, name, "useradd does not take the options of Debian's adduser"}
	case (name == "useradd" || name == "adduser" && strict && !args.Long("group")) && hasUser == shelleval.Yes:
		return fault(Exists, asUser, "exists already")
	case name == "useradd" && hasGroup == shelleval.Yes:
		return fault(NoAccount, asGroup, "exists already, and useradd makes one of that name unless it is given -g")
	case (name == "groupadd" && !args.Has('f', "force") || name == "addgroup" && strict) && hasGroup == shelleval.Yes:
		return fault(Exists, asGroup, "exists already")
	case (name == "userdel" || name == "deluser" && strict && !args.Long("group")) && hasUser == shelleval.No:
		return fault(Gone, asUser, lacking)
	case (name == "groupdel" || name == "delgroup" && strict) && hasGroup == shelleval.No:
		return fault(Gone, asGroup, lacking)
	case name == "groupdel" && !args.Has('f', "force"):
		owner := c.accounts[accountKey{name: asGroup.name}]
		if owner.exists == shelleval.Yes && owner.primary == asGroup.name {
			return fault(Refused, asGroup, "is still its user's primary group")
		}
	}
	return Fault{}
}

// changeMembers notes the groups that a command may add a user to, or take one from.
func (c *clean) changeMembers(command *shelleval.Command, sure bool) {
	tool, args := c.accountTool(command), shelleval.Flags(command.Args[1:])
	if slices.Contains([]string{"usermod", "gpasswd", "adduser", "useradd"}, tool) {
		for _, key := range usedBy(command) {
			if state, made := c.accounts[key]; made && key.group && key.name != args[len(args)-1] {
				state.shared = true
				state.joined = state.joined || sure && tool == "usermod" && args.Has('G', "groups") &&
					c.machine.Account(string(args[len(args)-1])) == shelleval.Yes
				c.accounts[key] = state
			}
		}
	}
	if tool == "gpasswd" || tool == "groupmems" || tool == "deluser" && len(accountOperands(args)) == 2 ||
		tool == "usermod" && !args.Has('a', "append") {
		for key, state := range c.accounts {
			state.joined = false
			c.accounts[key] = state
		}
	}
}

func (c *clean) changeAccounts(command *shelleval.Command, sure bool) {
	c.changeMembers(command, sure)
	tool, args := c.accountTool(command), shelleval.Flags(command.Args[1:])
	c.anyAccount = c.anyAccount || slices.Contains([]string{"groupmod", "newusers", "dscl", "sysadminctl"}, tool) &&
		len(c.Accounts(command)) == 0 && !args.Has('r') || tool == "usermod" && args.Has('l', "login")
	for _, change := range c.Accounts(command) {
		user, group := accountKey{change.User, false}, accountKey{change.Group, true}
		exact := sure && !slices.Contains(args, shelleval.AnyWords) && tool != "systemd-sysusers"
		there := accountState{exists: shelleval.Yes}
		switch {
		case change.Deletes:
			if own := (accountKey{user.name, true}); user.name != "" {
				alone := c.accounts[user].primary == user.name && !c.accounts[own].shared
				if !c.accounts[own].joined || args.Has('f', "force") {
					c.setAccount(own, accountState{exists: shelleval.No}, exact && alone)
				}
				group = user
			}
			c.setAccount(group, accountState{exists: shelleval.No}, exact && !args.Long("group", "only-if-empty"))
		case user.name == "":
			c.setAccount(group, there, exact)
		default:
			there.primary, _ = args.Value("-g", "--gid", "--ingroup")
			if group.name != "" {
				c.setAccount(group, accountState{exists: shelleval.Yes}, exact)
				there.primary = group.name
			}
			c.setAccount(user, there, exact)
			if change.Home != "" {
				c.mayMake(change.Home)
			}
		}
	}
}
