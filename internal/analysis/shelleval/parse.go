package shelleval

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

const (
	// MaxSize bounds the text that is parsed. The longest real maintainer scripts are a tenth of it.
	MaxSize = 1 << 20
	// maxFrames bounds the parser's stack, which grows with each open bracket or clause.
	maxFrames = 10_000
)

// Dialect is the language that a script's interpreter reads.
type Dialect int

// The dialects. Foreign is any interpreter that is not a Bourne shell.
const (
	Foreign Dialect = iota
	POSIX
	Bash
)

// SystemDialect is what /bin/sh reads where a format is installed.
func SystemDialect(format artifact.Format) Dialect {
	return dialectOf(system.Of(format).Base.Shell, POSIX)
}

// Shebang splits a script's "#!" line, looking through env(1). It is empty if there is none.
func Shebang(body []byte) []string {
	line, _, _ := bytes.Cut(body, []byte("\n"))
	line, found := bytes.CutPrefix(line, []byte("#!"))
	if !found {
		return nil
	}
	words := strings.Fields(string(line))
	if len(words) > 1 && path.Base(words[0]) == "env" {
		words = words[1:]
		for len(words) > 1 && (strings.HasPrefix(words[0], "-") || strings.Contains(words[0], "=")) {
			words = words[1:]
		}
	}
	return words
}

// IsScript reports whether a file that starts with head is a Bourne shell script.
func IsScript(head []byte) bool {
	words := Shebang(head)
	return len(words) > 0 && dialectOf(words[0], POSIX) != Foreign
}

func dialectOf(program string, sh Dialect) Dialect {
	switch path.Base(program) {
	case "sh":
		return sh
	case "dash", "ash":
		return POSIX
	case "bash":
		return Bash
	}
	return Foreign
}

// Interpreter gives the program and options that run a maintainer script.
func Interpreter(script artifact.Script) []string {
	if len(script.Interpreter) > 0 {
		return script.Interpreter
	}
	if words := Shebang(script.Body); len(words) > 0 {
		return words
	}
	return []string{"/bin/sh"}
}

// SyntaxError is text that a script's shell would refuse or misread.
type SyntaxError struct {
	Line, Column int
	Reason       string
	// Bashism means that bash would accept it.
	Bashism bool
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Reason) }

// ErrTooLarge is returned for a script past the limits on size and nesting.
var ErrTooLarge = errors.New("the script is over 1 MiB long or nested too deeply to check")

// Check returns a *SyntaxError if the shell that runs a maintainer script in
// this format cannot parse it. A script for any other interpreter passes.
func Check(format artifact.Format, script artifact.Script) error {
	dialect := dialectOf(Interpreter(script)[0], SystemDialect(format))
	if dialect == Foreign {
		return nil
	}
	if bytes.HasPrefix(script.Body, []byte("\ufeff")) {
		return &SyntaxError{
			Line: 1, Column: 1, Reason: "it starts with a byte order mark, which the shell takes for part of a command",
		}
	}
	if first, _, _ := bytes.Cut(script.Body, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
		return &SyntaxError{
			Line: 1, Column: len(first),
			Reason: "its lines end in CRLF, and the shell takes the carriage return for part of a word",
		}
	}
	text := clean(string(script.Body))
	_, err := parse(text, dialect)
	var refused *SyntaxError
	if dialect == POSIX && errors.As(err, &refused) {
		_, asBash := parse(text, Bash)
		refused.Bashism = asBash == nil
	}
	return err
}

// parse reads a script up to its first error. A shell reads one command at a
// time, so whatever follows a plain exit or exec, such as an appended archive, is no error.
func parse(text string, dialect Dialect) ([]*syntax.Stmt, error) {
	stmts, err := parseStrictly(text, dialect)
	if err != nil && dialect == Bash && !errors.Is(err, ErrTooLarge) {
		return parseStrictly(maskSubscripts(text), dialect)
	}
	return stmts, err
}

func parseStrictly(text string, dialect Dialect) ([]*syntax.Stmt, error) {
	input := &shallowReader{Reader: strings.NewReader(text[:min(len(text), MaxSize)])}
	variant := syntax.LangBash
	if dialect == POSIX {
		variant = syntax.LangPOSIX
	}
	var stmts []*syntax.Stmt
	var failure error
	for stmt, err := range syntax.NewParser(syntax.Variant(variant)).StmtsSeq(input) {
		if failure = err; err != nil {
			break
		}
		stmts = append(stmts, stmt)
	}
	switch {
	case failure != nil && endsScript(stmts):
		return stmts, nil
	case len(text) > MaxSize && !endsScript(stmts), errors.Is(failure, ErrTooLarge):
		return stmts, ErrTooLarge
	case failure != nil:
		return stmts, describe(failure)
	}
	return stmts, nil
}

// clean replaces what the parser refuses though shells do not, such as Latin-1
// in a comment. That also frees the bytes that Word uses for its gaps.
func clean(text string) string {
	return strings.ToValidUTF8(text, "\ufffd")
}

// shallowReader fails once its caller's stack is too deep. The parser has no
// limit of its own, but comes back for more text every kilobyte.
type shallowReader struct {
	io.Reader
	reads int
}

func (r *shallowReader) Read(buffer []byte) (int, error) {
	if r.reads++; r.reads%8 == 0 && runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, ErrTooLarge
	}
	return r.Reader.Read(buffer)
}

func endsScript(stmts []*syntax.Stmt) bool {
	for _, stmt := range stmts {
		call, simple := stmt.Cmd.(*syntax.CallExpr)
		if !simple || len(call.Args) == 0 {
			continue
		}
		if name := constant(call.Args[0]); name == "exit" || name == "exec" && len(call.Args) > 1 {
			return true
		}
	}
	return false
}

func describe(err error) *SyntaxError {
	var (
		malformed syntax.ParseError
		foreign   syntax.LangError
	)
	switch {
	case errors.As(err, &malformed):
		return errorAt(malformed.Pos, malformed.Text)
	case errors.As(err, &foreign):
		return errorAt(foreign.Pos, "it has no "+strings.TrimPrefix(foreign.Feature, "the "))
	}
	return &SyntaxError{Line: 1, Column: 1, Reason: err.Error()}
}

func errorAt(pos syntax.Pos, reason string) *SyntaxError {
	return &SyntaxError{Line: int(pos.Line()), Column: int(pos.Col()), Reason: reason}
}
