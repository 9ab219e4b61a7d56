package linux

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
)

// call is one run of a tool.
type call struct {
	*kernel.Process
	options  []option
	operands []string
	status   int
}

type option struct{ name, value string }

// tool makes a program that takes the options in spec and refuses all others.
// One that ends in "=" has a value. After a "+", options end at the first operand.
func tool(spec string, run func(*call)) func(*kernel.Process) int {
	known := strings.Fields(spec)
	return func(p *kernel.Process) int {
		c := &call{Process: p}
		c.parse(known)
		run(c)
		return c.status
	}
}

func (c *call) parse(known []string) {
	inOrder := slices.Contains(known, "+") || c.Getenv("POSIXLY_CORRECT") != ""
	for args := c.Args[1:]; len(args) > 0; {
		arg := args[0]
		switch args = args[1:]; {
		case arg == "--":
			c.operands, args = append(c.operands, args...), nil
		case len(arg) < 2 || arg[0] != '-':
			if c.operands = append(c.operands, arg); inOrder {
				c.operands, args = append(c.operands, args...), nil
			}
		case arg[1] == '-':
			name, value, given := strings.Cut(arg[2:], "=")
			if c.takesValue(known, name) && !given {
				value, args = args[0], args[1:]
			}
			c.options = append(c.options, option{name, value})
		default:
			args = c.parseLetters(known, arg[1:], args)
		}
	}
}

func (c *call) parseLetters(known []string, letters string, args []string) []string {
	for letters != "" {
		o := option{name: letters[:1]}
		if letters = letters[1:]; c.takesValue(known, o.name) {
			if o.value, letters = letters, ""; o.value == "" {
				o.value, args = args[0], args[1:]
			}
		}
		c.options = append(c.options, o)
	}
	return args
}

func (c *call) takesValue(known []string, name string) bool {
	valued := slices.Contains(known, name+"=")
	if !valued && !slices.Contains(known, name) {
		c.refuse()
	}
	return valued
}

func (c *call) refuse() { kernel.Refuse("the fake does not know %q", c.Args) }

func (c *call) has(names ...string) bool {
	return slices.ContainsFunc(c.options, func(o option) bool { return slices.Contains(names, o.name) })
}

func (c *call) values(names ...string) (values []string) {
	for _, o := range c.options {
		if slices.Contains(names, o.name) {
			values = append(values, o.value)
		}
	}
	return values
}

func (c *call) value(names ...string) string { return strings.Join(c.values(names...), "") }

func (c *call) print(lines ...string) {
	if len(lines) > 0 {
		c.Write(1, strings.Join(lines, "\n")+"\n")
	}
}

// check reports an error about a path, and says whether there was none.
func (c *call) check(path string, err error) bool {
	if err != nil {
		c.Write(2, fmt.Sprintf("%s: cannot use %s: %v\n", c.Args[0], path, err))
		c.status = 1
	}
	return err == nil
}

// input joins the files, or with none gives standard input.
func (c *call) input(files ...string) string {
	if len(files) == 0 {
		files = []string{"-"}
	}
	text := ""
	for _, name := range files {
		if name == "-" {
			text += c.Files[0].ReadAll()
		} else if file, err := c.Open(name, kernel.Read); c.check(name, err) {
			text += file.ReadAll()
		}
	}
	return text
}

func lines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(text, "\n"), "\n")
}

func status(passed bool) int {
	if passed {
		return 0
	}
	return 1
}
