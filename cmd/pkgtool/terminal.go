package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/pkgtool/pkgtool/internal/cli/progress"
	"github.com/pkgtool/pkgtool/internal/cli/report"
	"github.com/pkgtool/pkgtool/verify"
)

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func newProgress() *progress.Display {
	// Some CI services attach a terminal, and then keep every redraw in the log.
	return progress.New(os.Stderr, isTerminal(os.Stderr) && os.Getenv("CI") == "")
}

func printReport(format report.Format, findings *verify.Report) error {
	color := isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == ""
	return report.Write(os.Stdout, format, findings, report.Options{Color: color, Version: ownVersion()})
}

// printLines prints text that may come from a package, and so must not steer the terminal.
func printLines(out io.Writer, lines []string) error {
	buffered := bufio.NewWriter(out)
	for _, line := range lines {
		// Tabs are harmless, and scripts are indented with them.
		cells := strings.Split(line, "\t")
		for i, cell := range cells {
			cells[i] = report.Safe(cell)
		}
		fmt.Fprintln(buffered, strings.Join(cells, "\t"))
	}
	return buffered.Flush()
}

// result is the outcome of a command whose --output is text or json.
type result interface {
	Lines() []string
}

func printResult(format textOrJSON, value result) error {
	if format != asJSON {
		return printLines(os.Stdout, value.Lines())
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
