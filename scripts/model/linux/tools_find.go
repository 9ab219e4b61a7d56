package linux

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
	"github.com/pkgtool/pkgtool/scripts/model/sh"
)

// search is one run of find, whose tests are joined by "and", or else are a pair in "( A -o B )".
type search struct {
	*call
	tests                  []findTest
	depth, pruned, printed bool
}

type findTest func(name string, node *kernel.Node) bool

func find(p *kernel.Process) int {
	s := &search{call: &call{Process: p}}
	args := p.Args[1:]
	for len(args) > 0 && args[0][0] != '-' && args[0] != "!" {
		s.operands, args = append(s.operands, args[0]), args[1:]
	}
	for len(args) > 0 {
		var test findTest
		test, args = s.parseTest(args)
		s.tests = append(s.tests, test)
	}
	if !s.printed {
		test, _ := s.parseTest([]string{"-print"})
		s.tests = append(s.tests, test)
	}
	s.each(s.operands, s.Lstat, s.visit)
	return s.status
}

func (s *search) visit(name string, node *kernel.Node) {
	try := func() {
		for _, test := range s.tests {
			if !test(name, node) {
				return
			}
		}
	}
	if s.pruned = false; !s.depth {
		try()
	}
	if !s.pruned {
		for _, entry := range node.Names() {
			if child := node.Entry(entry); child != nil {
				s.visit(strings.TrimSuffix(name, "/")+"/"+entry, child)
			}
		}
	}
	if s.depth {
		try()
	}
}

func (s *search) parseTest(args []string) (findTest, []string) {
	switch word, rest := args[0], args[1:]; word {
	case "!":
		test, rest := s.parseTest(rest)
		return func(name string, node *kernel.Node) bool { return !test(name, node) }, rest
	case "(":
		first, rest := s.parseTest(rest)
		second, after := s.parseTest(rest[1:])
		if rest[0] != "-o" || after[0] != ")" {
			s.refuse()
		}
		return func(name string, node *kernel.Node) bool { return first(name, node) || second(name, node) }, after[1:]
	case "-depth", "-prune":
		s.depth = s.depth || word == "-depth"
		return func(string, *kernel.Node) bool { s.pruned = word == "-prune"; return true }, rest
	case "-print", "-print0":
		s.printed = true
		end := map[string]string{"-print": "\n", "-print0": "\x00"}[word]
		return func(name string, _ *kernel.Node) bool { return s.Write(1, name+end) }, rest
	case "-delete":
		s.printed, s.depth = true, true
		return func(name string, _ *kernel.Node) bool { return s.Call("rm", name) == 0 }, rest
	case "-exec":
		// With "+" too, the command runs once for each file.
		end := slices.IndexFunc(rest, func(word string) bool { return word == ";" || word == "+" })
		s.printed = true
		return func(name string, _ *kernel.Node) bool {
			command := slices.Clone(rest[:end])
			command[slices.Index(command, "{}")] = name
			return s.Call(command...) == 0
		}, rest[end+1:]
	}
	return s.parseComparison(args[0], args[1]), args[2:]
}

func (s *search) parseComparison(word, value string) findTest {
	kind, isKind := map[string]kernel.Kind{"f": kernel.Regular, "d": kernel.Directory, "l": kernel.Symlink}[value]
	bits, err := strconv.ParseInt(value, 8, 0)
	switch {
	case word == "-type" && isKind:
		return func(_ string, node *kernel.Node) bool { return node.Kind == kind }
	case word == "-user" || word == "-group":
		return func(string, *kernel.Node) bool { return value == "0" }
	case word == "-perm" && err == nil && bits < 0:
		return func(_ string, node *kernel.Node) bool { return node.Mode&int(-bits) == int(-bits) }
	case word == "-name":
		return func(name string, _ *kernel.Node) bool { return sh.Match(value, path.Base(name)) }
	case word == "-path":
		return func(name string, _ *kernel.Node) bool { return sh.Match(value, name) }
	case word == "-lname":
		return func(_ string, node *kernel.Node) bool {
			return node.Kind == kernel.Symlink && sh.Match(value, node.Data)
		}
	}
	s.refuse()
	return nil
}
