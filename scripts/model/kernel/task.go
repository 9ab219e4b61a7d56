// Package kernel is a small Unix in memory: a clock, files and processes. Only
// one task runs at a time, and time passes only while all of them wait, so a
// run can be repeated exactly.
package kernel

import (
	"fmt"
	"iter"
	"math"
	"runtime/debug"
	"slices"
	"time"
)

// Forever is a wait that only its condition ends.
const Forever = time.Duration(math.MaxInt64 / 2)

// Kernel is one machine.
type Kernel struct {
	// Now runs on across reboots.
	Now  time.Duration
	Root *Node
	// Processes are in order of age. Current is the one that is running.
	Processes []*Process
	Current   *Process
	// ForkCost is the time that starting a process takes.
	ForkCost time.Duration
	// OnExec sees each program start.
	OnExec func(p *Process, program *Node)
	// OnPut sees each change to a directory.
	OnPut func(Place)

	tasks []*Task
	// spare has processes that have exited, since making them anew is much of the cost.
	spare    []*Process
	lastPID  int
	driver   wait
	journal  []change
	unsynced []*Node
}

// Unsupported is the panic of a fake that was asked for what it does not know.
type Unsupported string

// Refuse ends the run, because a guess could hide a fault.
func Refuse(format string, args ...any) {
	panic(Unsupported(fmt.Sprintf(format, args...)))
}

// wait ends at a time, or earlier if its condition holds.
type wait struct {
	until time.Duration
	ready func() bool
}

func (w *wait) due(now time.Duration) time.Duration {
	if w.until > now && w.ready != nil && w.ready() {
		w.until = now
	}
	return w.until
}

// Task is a process, with the children that it waits for.
type Task struct {
	Leader *Process
	Done   bool
	// Status is 128 and the signal's number if a signal ended it.
	Status int
	// Steps counts the programs that it has started and the files that it has opened to write.
	Steps int
	// OnStep runs before each of those. It may kill the task.
	OnStep func()

	wait
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	stop   func()
}

type killed struct{}

// Start runs body in a new child of parent, which does not wait for it.
func (k *Kernel) Start(parent *Process, body func(*Process) int) *Task {
	t := &Task{wait: wait{until: k.Now}}
	t.Leader = k.fork(parent, t)
	t.resume, t.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			switch cause := recover().(type) {
			case nil, killed:
			case Unsupported:
				panic(cause)
			default:
				// The driver's stack would not show where.
				panic(fmt.Sprintf("%v, in %q\n%s", cause, k.Current.Args, debug.Stack()))
			}
		}()
		t.yield, k.Current = yield, t.Leader
		k.end(t, body(t.Leader))
	})
	k.tasks = append(k.tasks, t)
	return t
}

// Kill ends a task as a signal to its process group does.
func (k *Kernel) Kill(t *Task, signal int) {
	if !t.Done {
		k.end(t, 128+signal)
	}
}

func (k *Kernel) end(t *Task, status int) {
	t.Done, t.Status, t.wait = true, status, wait{until: k.Now}
	k.Processes = slices.DeleteFunc(k.Processes, func(p *Process) bool {
		p.Gone = p.Task == t
		return p.Gone
	})
}

// Halt ends every task. It is for the driver.
func (k *Kernel) Halt() {
	for _, t := range k.tasks {
		k.Kill(t, 9)
		t.stop()
	}
	k.tasks, k.lastPID = nil, 0
}

// next returns the task that is due first, or nil if the driver is, and moves the clock there.
func (k *Kernel) next() *Task {
	var first *Task
	when := k.driver.due(k.Now)
	for _, t := range k.tasks {
		if due := t.due(k.Now); due < when || due == when && first == nil {
			first, when = t, due
		}
	}
	k.Now = max(k.Now, when)
	return first
}

// Run lets the tasks run for a time, or until ready, which may be nil. It is for the driver.
func (k *Kernel) Run(limit time.Duration, ready func() bool) {
	k.driver = wait{k.Now + limit, ready}
	for t := k.next(); t != nil; t = k.next() {
		if !t.Done {
			t.resume()
		}
		if t.Done {
			t.stop()
			k.tasks = slices.DeleteFunc(k.tasks, func(other *Task) bool { return other == t })
		}
	}
}

// Await waits for a time, or until ready, which may be nil.
func (p *Process) Await(limit time.Duration, ready func() bool) {
	t := p.Task
	if !t.Done {
		t.wait = wait{p.Now + limit, ready}
	}
	if t.Done || p.next() != t && !t.yield(struct{}{}) {
		panic(killed{})
	}
	p.Current = p
}

// Step marks a point at which a test may cut the task short.
func (p *Process) Step() {
	p.Task.Steps++
	if p.Task.OnStep != nil {
		p.Task.OnStep()
		if p.Task.Done {
			panic(killed{})
		}
	}
}
