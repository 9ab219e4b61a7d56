package shelleval

import (
	"cmp"
	"slices"
)

// state is what a shell knows at one point of one or more runs. It is never
// changed once shared, and nil means that no run gets there.
type state struct {
	vars table
	args []Word
	// status is $?.
	status Word
	// output is what has been printed for a command substitution or pipe.
	output  Word
	checked *check
	causes  *cause
	// failure is the statement that failed last, if it was sure to.
	failure *Failure

	options
	// unlikely is set where a Likely command has failed.
	unlikely bool
}

type options struct {
	errexit, nounset, noglob, allexport, pipefail bool
	// opaque is set once unseen code has run, which may have set any variable.
	opaque bool
}

// maxChecks bounds the list that each command is looked up in.
const maxChecks = 1000

// check is a file or program that a test has found.
type check struct {
	name    string
	earlier *check
	depth   int
}

func (s *state) copy() *state {
	next := *s
	return &next
}

func (s *state) at(slot int) variable { return s.vars.at(slot) }

func (s *state) with(slot int, v variable) *state {
	if s.at(slot) == v {
		return s
	}
	next := s.copy()
	next.vars = s.vars.with(slot, v)
	return next
}

func (s *state) withStatus(status Word) *state {
	if s == nil || s.status == status {
		return s
	}
	next := s.copy()
	next.status = status
	return next
}

func (s *state) withCauses(causes *cause) *state {
	if s == nil || s.causes == causes {
		return s
	}
	next := s.copy()
	next.causes = causes
	return next
}

func (s *state) withChecked(name Word) *state {
	if s == nil || !name.Known() || name == "" || s.checked.length() >= maxChecks {
		return s
	}
	next := s.copy()
	next.checked = &check{name: string(name), earlier: s.checked, depth: s.checked.length() + 1}
	return next
}

// afterUnseenCode accounts for code that has run unseen.
func (s *state) afterUnseenCode() *state {
	next := s.copy()
	next.opaque = true
	return next
}

func (c *check) length() int {
	if c == nil {
		return 0
	}
	return c.depth
}

func (s *state) likely() bool { return s != nil && !s.unlikely }

// join merges two states that reach the same point. An unlikely one gives way,
// or every "cd" would leave the directory unknown.
func join(a, b *state) *state {
	switch {
	case a == nil:
		return b
	case b == nil, a == b:
		return a
	case a.unlikely && !b.unlikely:
		return b.withCauses(either(a.causes, b.causes))
	case b.unlikely && !a.unlikely:
		return a.withCauses(either(a.causes, b.causes))
	}
	next := a.copy()
	next.vars, next.args = a.vars.join(b.vars), joinArgs(a.args, b.args)
	next.output, next.causes = merge(a.output, b.output), either(a.causes, b.causes)
	next.failure = cmp.Or(b.failure, a.failure)
	if a.status != b.status {
		next.status = Something
		if exitTruth(a.status) == No && exitTruth(b.status) == No {
			next.status = nonzero
		}
	}
	next.errexit, next.opaque = a.errexit && b.errexit, a.opaque || b.opaque
	next.nounset = a.nounset && b.nounset
	for other := b.checked; next.checked != other; {
		if next.checked.length() > other.length() {
			next.checked = next.checked.earlier
		} else {
			other = other.earlier
		}
	}
	return next
}

func joinArgs(a, b []Word) []Word {
	if slices.Equal(a, b) {
		return a
	}
	var args []Word
	for i := range min(len(a), len(b)) {
		if a[i] == AnyWords || b[i] == AnyWords {
			return append(args, AnyWords)
		}
		args = append(args, merge(a[i], b[i]))
	}
	if len(a) != len(b) {
		args = append(args, AnyWords)
	}
	return args
}

// outcome is the states in which a command has succeeded and has failed.
type outcome struct{ ok, failed *state }

func (o outcome) or(other outcome) outcome {
	return outcome{join(o.ok, other.ok), join(o.failed, other.failed)}
}

func (o outcome) any() *state { return join(o.ok, o.failed) }

func (o outcome) each(change func(*state) *state) outcome {
	if o.ok != nil {
		o.ok = change(o.ok)
	}
	if o.failed != nil {
		o.failed = change(o.failed)
	}
	return o
}

func (o outcome) negated() outcome {
	return outcome{o.failed.withStatus("0"), o.ok.withStatus("1")}
}

func succeed(s *state) outcome { return outcome{ok: s.withStatus("0")} }

func decide(s *state, truth Truth) outcome {
	var result outcome
	if truth != No {
		result.ok = s.withStatus("0")
	}
	if truth != Yes && s != nil {
		result.failed = s.copy()
		result.failed.status, result.failed.unlikely = nonzero, s.unlikely || truth == Likely
	}
	return result
}

func exitTruth(status Word) Truth {
	if status == "" {
		return Unknown
	}
	return equal(status, "0")
}

// cause is the set of commands whose failure a state is dealing with.
type cause struct {
	command     *Command
	left, right *cause
	// inner is the failure within a script that command ran.
	inner *cause
	// newest is the highest index of a command in the set.
	newest         int
	fatal, handled bool
}

func either(a, b *cause) *cause {
	switch {
	case a == nil:
		return b
	case b == nil, a == b:
		return a
	}
	return &cause{left: a, right: b, newest: max(a.newest, b.newest)}
}

func (c *cause) markFatal() {
	if c == nil || c.fatal {
		return
	}
	c.fatal = true
	if c.command != nil {
		c.command.Fatal = true
	}
	c.left.markFatal()
	c.right.markFatal()
	c.inner.markFatal()
}

// markHandled marks the commands from an index on. What failed inside another
// script is not handled by the one that ran it.
func (c *cause) markHandled(from int) {
	if c == nil || c.handled || c.newest < from {
		return
	}
	c.handled = true
	if c.command != nil {
		c.command.Handled = true
	}
	c.left.markHandled(from)
	c.right.markHandled(from)
}
