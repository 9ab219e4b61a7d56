// Package progress tells people what a long command is doing: with bars on a
// terminal, and with plain lines anywhere else.
package progress

import (
	"fmt"
	"io"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
)

// Display is safe for use from several goroutines.
type Display struct {
	mutex    sync.Mutex
	out      io.Writer
	terminal bool
	// bars exists from the first bar until Finish.
	bars *mpb.Progress
}

// New makes a display that writes to out.
func New(out io.Writer, terminal bool) *Display {
	return &Display{out: out, terminal: terminal}
}

// Say prints one line, above any bars.
func (d *Display) Say(line string) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.bars != nil {
		fmt.Fprintln(d.bars, line)
		return
	}
	fmt.Fprintln(d.out, line)
}

// Task is one piece of work of a known size.
type Task struct {
	bar *mpb.Bar
}

// minBarSize is the size below which a task ends before its bar could be read.
const minBarSize = 8 << 20

// Begin announces a task of so many bytes.
func (d *Display) Begin(title string, bytes int64) Task {
	if !d.terminal || bytes < minBarSize {
		d.Say(title)
		return Task{}
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.bars == nil {
		d.bars = mpb.New(mpb.WithOutput(d.out), mpb.WithWidth(30), mpb.WithAutoRefresh())
	}
	return Task{d.bars.AddBar(bytes,
		mpb.PrependDecorators(decor.Name(title, decor.WCSyncSpaceR)),
		mpb.AppendDecorators(decor.CountersKiloByte("% .0f / % .0f")))}
}

// Advance counts further bytes as done.
func (t Task) Advance(bytes int64) {
	if t.bar != nil {
		t.bar.IncrInt64(bytes)
	}
}

// End stops the task's bar where it is.
func (t Task) End() {
	if t.bar != nil {
		t.bar.Abort(false)
	}
}

// Finish draws the bars a last time, once every task has ended.
func (d *Display) Finish() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.bars != nil {
		d.bars.Wait()
		d.bars = nil
	}
}
