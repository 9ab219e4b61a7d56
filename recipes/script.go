package recipes

import (
	"bytes"
	"errors"
	"regexp"

	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

var mergeMarker = regexp.MustCompile(`(?m)^(<{7}|>{7})( |\r?$)`)

// decode refuses a script that would fail on the target before its first line has run.
func (s *Script) decode(d *decoder, n *node, k key) {
	if s.File.decode(d, n, k); !s.Given() {
		return
	}
	firstLine, _, _ := bytes.Cut(s.Data, []byte("\n"))
	marker := mergeMarker.FindIndex(s.Data)
	switch {
	case marker != nil:
		d.fail(n, "finish the merge", "%s:%d: the script holds a merge conflict marker", s.Path,
			1+bytes.Count(s.Data[:marker[0]], []byte("\n")))
	case bytes.IndexByte(s.Data, 0) >= 0:
		d.fail(n, "name a script, saved as UTF-8", "%s is not text", s.Path)
	case bytes.HasPrefix(s.Data, []byte("\ufeff")):
		d.fail(n, "save it as UTF-8 without one",
			"%s starts with a byte order mark (BOM), which the target would not run", s.Path)
	case bytes.HasSuffix(firstLine, []byte("\r")):
		d.fail(n, "save it with LF line endings", "%s has CRLF line endings, which the target would not run", s.Path)
	}
	err := shelleval.Check(d.format, artifact.Script{Body: s.Data})
	var syntax *shelleval.SyntaxError
	switch {
	case errors.As(err, &syntax) && syntax.Bashism:
		d.fail(n, "start it with #!/bin/bash, or keep to POSIX sh", "%s:%d:%d: %s", s.Path, syntax.Line, syntax.Column,
			syntax.Reason)
	case errors.As(err, &syntax):
		d.fail(n, "correct the script", "%s:%d:%d: syntax error: %s", s.Path, syntax.Line, syntax.Column, syntax.Reason)
	case err != nil:
		d.fail(n, "ship the long part as a file, and call it", "%s: %v", s.Path, err)
	}
}
