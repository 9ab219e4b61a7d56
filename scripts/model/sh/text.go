package sh

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

func read(s *shell, args []string) int {
	if args[0] != "-r" {
		kernel.Refuse("the shell lacks read without -r")
	}
	line, whole := s.p.Files[0].ReadLine()
	separators := s.separators()
	skip := func() {
		for line != "" && isBlank(line[0]) && strings.IndexByte(separators, line[0]) >= 0 {
			line = line[1:]
		}
	}
	for _, name := range args[1 : len(args)-1] {
		skip()
		field := line
		if i := strings.IndexAny(line, separators); i >= 0 {
			field, line = line[:i], line[i+1:]
		} else {
			line = ""
		}
		s.assign(recentSlot(name), field)
	}
	skip()
	for line != "" && isBlank(line[len(line)-1]) && strings.IndexByte(separators, line[len(line)-1]) >= 0 {
		line = line[:len(line)-1]
	}
	s.assign(recentSlot(args[len(args)-1]), line)
	return statusOf(whole)
}

func echo(s *shell, args []string) int {
	return statusOf(s.p.Write(1, strings.Join(args, " ")+"\n"))
}

// Unescape reads the backslashes of a format.
var Unescape = func() func(string) string {
	pairs := []string{`\n`, "\n", `\t`, "\t", `\r`, "\r", `\\`, `\`}
	for c := rune(7); c >= 0; c-- {
		pairs = append(pairs, fmt.Sprintf(`\%03o`, c), string(c), fmt.Sprintf(`\%o`, c), string(c))
	}
	return strings.NewReplacer(pairs...).Replace
}()

func printf(s *shell, args []string) int {
	if len(args) == 2 && args[0] == `%s\n` {
		return echo(s, args[1:])
	}
	var out strings.Builder
	format, args := Unescape(args[0]), args[1:]
	for {
		left := s.format(&out, format, args)
		if len(left) == 0 || len(left) == len(args) {
			return statusOf(s.p.Write(1, out.String()))
		}
		args = left
	}
}

// format goes through a format once, and returns the arguments that are left.
func (s *shell) format(out *strings.Builder, format string, args []string) []string {
	for {
		before, after, found := strings.Cut(format, "%")
		if out.WriteString(before); !found {
			return args
		}
		end := len(after) - len(strings.TrimLeft(after, "-.0123456789")) + 1
		verb, arg := "%"+after[:end], ""
		if format = after[end:]; verb != "%%" && len(args) > 0 {
			arg, args = args[0], args[1:]
		}
		switch after[end-1] {
		case '%':
			out.WriteByte('%')
		case 's':
			fmt.Fprintf(out, verb, arg)
		case 'd', 'x':
			number, err := strconv.Atoi(arg)
			if err != nil {
				s.complain("printf: Illegal number: %s", arg)
			}
			fmt.Fprintf(out, verb, number)
		default:
			kernel.Refuse("the shell lacks printf %s", verb)
		}
	}
}
