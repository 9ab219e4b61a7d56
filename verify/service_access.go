package verify

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/scriptlet"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// rights are a path's owner and mode once the install scripts have run. What is not known is empty, or anyMode.
type rights struct {
	owner, group string
	mode         artifact.Mode
	// setBy cites the last command that had a say, and is empty if none did.
	setBy string
}

const anyMode artifact.Mode = 0o777

func knownName(word shelleval.Word) string {
	switch {
	case word == "0":
		return "root"
	case !word.Known() || strings.Trim(string(word), "0123456789") == "":
		return ""
	}
	return string(word)
}

func knownMode(word shelleval.Word) artifact.Mode {
	if mode, err := strconv.ParseUint(string(word), 8, 12); err == nil {
		return artifact.Mode(mode)
	}
	return anyMode
}

// after applies one change that reaches the path.
func (r rights) after(at site, change scriptlet.Change, exists bool) rights {
	args := shelleval.Flags(at.Args[1:])
	option := func(otherwise shelleval.Word, spellings ...string) shelleval.Word {
		value, _ := args.Value(spellings...)
		return cmp.Or(value, otherwise)
	}
	next := r
	switch name := at.Name(); {
	case name == "mkdir" && exists:
		return r
	case name == "install" && args.Has('d', "directory"), name == "mkdir":
		// A value may be joined to its option.
		if slices.ContainsFunc(args, func(arg shelleval.Word) bool {
			return len(arg) > 2 && arg[0] == '-' && arg[1] != '-' && strings.ContainsAny(string(arg), "mog")
		}) {
			return rights{mode: anyMode}
		}
		owner, group := shelleval.Word("root"), shelleval.Word("root")
		if exists {
			owner, group = shelleval.Word(r.owner), shelleval.Word(r.group)
		}
		next.owner, next.group = knownName(option(owner, "-o", "--owner")), knownName(option(group, "-g", "--group"))
		next.mode = knownMode(option("755", "-m", "--mode"))
	case name == "chmod":
		next.mode = knownMode(change.Mode)
	case name == "chown" && change.Source.Known() && change.Source != "" && !strings.Contains(string(change.Source), "."):
		owner, group, hasGroup := strings.Cut(string(change.Source), ":")
		if owner != "" {
			next.owner = knownName(shelleval.Word(owner))
		}
		if hasGroup {
			next.group = knownName(shelleval.Word(group))
		}
	case name == "chown", name == "chgrp":
		next.owner, next.group = "", ""
	default:
		return rights{mode: anyMode}
	}
	if next.setBy = at.cite(); !at.Certain || !change.Path.Known() {
		// Either may hold, so keep the more generous.
		next.mode |= r.mode
		if next.owner != r.owner || next.group != r.group {
			next.owner, next.group = "", ""
		}
	}
	return next
}

// mayAffect reports whether a change can reach a path, directly or through a directory above it.
func mayAffect(change scriptlet.Change, name string) bool {
	if change.Kind != scriptlet.Adjusts && change.Path.Prefix() == "" {
		return false
	}
	wide := change.Recursive || change.Kind == scriptlet.Fills && !scriptlet.Shared(string(change.Path))
	return change.Path.Could(name) || wide && scriptlet.Covers(change.Path, name)
}

// rightsOf replays on a path what the install scripts do to it.
func (u startup) rightsOf(name string) rights {
	unknown := rights{mode: anyMode}
	now, entry := unknown, u.view.Find(name)
	exists := entry != nil || u.beyondView(name) == present
	if entry != nil && entry.Package != nil && !entry.Scripted && entry.Role != artifact.Ghost {
		now = rights{mode: entry.Mode}
		now.owner = knownName(shelleval.Word(account(entry.Owner, entry.UID)))
		now.group = knownName(shelleval.Word(account(entry.Group, entry.GID)))
	}
	// The order of two packages' scripts is not known.
	var author *installed
	for _, peer := range u.peers {
		for _, at := range peer.commands(system.Install) {
			if slices.ContainsFunc(peer.Accounts(at.Command), func(account scriptlet.AccountChange) bool {
				return account.Home != "" && account.Home.Could(name)
			}) && !exists {
				exists = true
			}
			for _, change := range at.changes {
				if change.Path.Known() {
					change.Path = shelleval.Word(u.real(string(change.Path)))
				}
				if !mayAffect(change, name) {
					continue
				}
				if author != nil && author != peer || entry != nil && at.run.Phase == system.BeforeUnpack {
					return unknown
				}
				now, author, exists = now.after(at, change, exists), peer, true
			}
		}
	}
	return now
}

// denies reports whether the service's user is sure to lack some access.
func (u startup) denies(r rights, needs artifact.Mode) bool {
	grants := func(shift int) bool { return r.mode>>shift&needs == needs }
	user := knownName(shelleval.Word(u.d.User))
	if r.owner != "" && r.owner == user {
		return !grants(6)
	}
	mayOwn := r.owner == "" || r.owner != "root" && (user == "" || strings.Contains(user, "%"))
	// Scripts and admins add users to groups, so any group but root's may be the user's.
	mayBelong := r.group != "root" || u.d.Group == "root" || slices.Contains(u.d.SupplementaryGroups, "root")
	return !grants(0) && (!mayOwn || !grants(6)) && (!mayBelong || !grants(3))
}

// demand reports the first step to a path at which the scripts leave the service's user without access.
// What the payload alone denies is for mode-unusable.
func (u startup) demand(steps []step, name string, needs artifact.Mode, verb string) {
	if !path.IsAbs(name) || u.d.RunsAsRoot() || u.d.OverridesModes {
		return
	}
	for name = u.real(name); name != "/"; name, needs, verb = path.Dir(name), mayExecute, "enter" {
		if scriptlet.Shared(name) {
			continue
		}
		if r := u.rightsOf(name); r.setBy != "" && u.denies(r, needs) && !u.madeAtBoot(name) && !u.adjusts(steps, name) {
			u.fail(!u.runsOwnProgram(), fmt.Sprintf("runs as %s and cannot %s %s, which a script leaves with mode %s",
				cmp.Or(u.d.User, "a dynamic user"), verb, name, r.mode),
				"Give it to the service's user, or open its mode. A directory needs the x bit, as in 0750.", r.setBy)
			return
		}
	}
}

// checkAccess holds what the service enters, runs and is given against the owners and modes that scripts set.
func (u startup) checkAccess(steps []step) {
	u.demand(steps, u.d.WorkingDir, mayExecute, "enter")
	for _, at := range steps[:min(len(steps), maxScriptFindings)] {
		if at.of.Privileged || at.of.Optional || !at.IsProgram() || !isRelied(at.Command) {
			continue
		}
		if u.view.Find(string(at.Path)) != nil {
			u.demand(steps, string(at.Path), mayExecute, "run")
		}
		if !at.of.Main() || at.File != "" {
			continue
		}
		for _, arg := range at.Args[1:] {
			name := string(arg[strings.IndexByte(string(arg), '=')+1:])
			if !arg.Known() || !path.IsAbs(name) {
				continue
			}
			switch entry := u.view.Find(name); {
			case entry != nil && entry.Kind == artifact.Regular:
				u.demand(steps, name, mayRead, "read")
			case entry != nil && entry.Kind == artifact.Directory, u.Made().Leaves("-d", name):
				u.demand(steps, name, mayExecute, "enter")
			default:
				u.demand(steps, path.Dir(name), mayExecute, "enter")
			}
		}
	}
}
