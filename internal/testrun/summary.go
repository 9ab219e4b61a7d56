package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// event is a line of "go test -json".
type event struct {
	Action, Package, Test, Output string
}

type testID struct{ pkg, name string }

// tally follows the events of one run.
type tally struct {
	out io.Writer
	// output holds what each running test has printed.
	output         map[testID][]string
	passed, failed int
	skipped        map[string]int
}

// summarise prints each package's result and each failure's output, and then the totals.
func summarise(events io.Reader, out io.Writer) error {
	t := &tally{out: out, output: map[testID][]string{}, skipped: map[string]int{}}
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, 1<<24)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			fmt.Fprintln(out, lines.Text())
			continue
		}
		t.add(e)
	}
	fmt.Fprintln(out, t.totals())
	return lines.Err()
}

func (t *tally) add(e event) {
	id := testID{e.Package, e.Test}
	switch {
	case e.Action == "build-output":
		fmt.Fprint(t.out, e.Output)
	case e.Action == "output" && !strings.HasPrefix(e.Output, "=== "):
		t.output[id] = append(t.output[id], e.Output)
	case e.Action == "fail":
		t.fail(id)
	case e.Action == "pass" && e.Test == "":
		lines := t.output[id]
		fmt.Fprint(t.out, strings.Join(lines[max(len(lines)-1, 0):], ""))
	case e.Action == "pass":
		t.passed++
		delete(t.output, id)
	case e.Action == "skip" && e.Test != "":
		t.skipped[skipReason(t.output[id])]++
		delete(t.output, id)
	}
}

func (t *tally) fail(id testID) {
	// A package can fail with no test failing: it did not build, or crashed or timed out within one.
	if id.name == "" {
		for other, lines := range t.output {
			if other.pkg == id.pkg && other != id {
				fmt.Fprint(t.out, strings.Join(lines, ""))
			}
		}
	}
	fmt.Fprint(t.out, strings.Join(t.output[id], ""))
	delete(t.output, id)
	t.failed++
}

// logLine matches what t.Skip prints. A test script prints its own log afterwards, which opens with WORK=.
var logLine = regexp.MustCompile(`^\s+\w+\.go:\d+: (.+)`)

func skipReason(output []string) string {
	for _, line := range slices.Backward(output) {
		if match := logLine.FindStringSubmatch(line); match != nil && !strings.HasPrefix(match[1], "WORK=") {
			return match[1]
		}
	}
	return "no reason given"
}

func (t *tally) totals() string {
	verdict := fmt.Sprintf("Passed %d tests", t.passed)
	if t.failed > 0 {
		verdict = fmt.Sprintf("FAILED, as shown above; passed %d tests", t.passed)
	}
	total := 0
	var reasons []string
	for _, reason := range slices.SortedFunc(maps.Keys(t.skipped), func(a, b string) int {
		return cmp.Or(cmp.Compare(t.skipped[b], t.skipped[a]), cmp.Compare(a, b))
	}) {
		total += t.skipped[reason]
		reasons = append(reasons, fmt.Sprintf("%s (%d)", reason, t.skipped[reason]))
	}
	if total == 0 {
		return verdict + " and skipped none."
	}
	return fmt.Sprintf("%s and skipped %d: %s.", verdict, total, strings.Join(reasons, ", "))
}
