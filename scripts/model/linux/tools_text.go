package linux

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
	"github.com/pkgtool/pkgtool/scripts/model/sh"
)

var textTools = programs{
	"cat":       tool("", func(c *call) { c.Write(1, c.input(c.operands...)) }),
	"sha256sum": tool("", sha256sum),
	"cksum":     tool("", cksum),
	"cmp":       tool("s", compare),
	"head":      tool("n=", headOrTail),
	"tail":      tool("n=", headOrTail),
	"wc":        tool("l", func(c *call) { c.print(strconv.Itoa(strings.Count(c.input(c.operands...), "\n"))) }),
	"sort":      tool("r n u", sortLines),
	"cut":       tool("d= f=", cut),
	"tr":        tool("", tr),
	"comm":      tool("1 2 3", comm),
	"grep":      tool("a c q s v x E F e= f=", grep),
	"sed":       tool("n", sed),
}

func (c *call) number(text string) int {
	number, err := strconv.Atoi(text)
	if err != nil {
		c.refuse()
	}
	return number
}

func compare(c *call) {
	x, y := c.Stat(c.operands[0]), c.Stat(c.operands[1])
	c.status = status(x != nil && y != nil && x.Data == y.Data)
}

func sha256sum(c *call) { c.print(fmt.Sprintf("%x  -", sha256.Sum256([]byte(c.input(c.operands...))))) }

// cksum has the form of the real one, with another polynomial.
func cksum(c *call) {
	sum := func(text string) string { return fmt.Sprint(crc32.ChecksumIEEE([]byte(text)), " ", len(text)) }
	if len(c.operands) == 0 {
		c.print(sum(c.input()))
	}
	c.each(c.operands, c.Stat, func(name string, node *kernel.Node) { c.print(sum(node.Data) + " " + name) })
}

func headOrTail(c *call) {
	all := lines(c.input(c.operands...))
	if count := min(c.number(c.value("n")), len(all)); c.Args[0] == "head" {
		c.print(all[:count]...)
	} else {
		c.print(all[len(all)-count:]...)
	}
}

func sortLines(c *call) {
	all := lines(c.input(c.operands...))
	if slices.Sort(all); c.has("n") {
		key := func(line string) int { return c.number(strings.Fields(line)[0]) }
		slices.SortStableFunc(all, func(a, b string) int { return cmp.Compare(key(a), key(b)) })
	}
	if c.has("u") {
		all = slices.Compact(all)
	}
	if c.has("r") {
		slices.Reverse(all)
	}
	c.print(all...)
}

func cut(c *call) {
	delimiter := cmp.Or(c.value("d"), "\t")
	first, onward := strings.CutSuffix(c.value("f"), "-")
	for _, line := range lines(c.input(c.operands...)) {
		if fields := strings.Split(line, delimiter); len(fields) > 1 {
			if fields = fields[min(c.number(first)-1, len(fields)):]; !onward {
				fields = fields[:min(1, len(fields))]
			}
			line = strings.Join(fields, delimiter)
		}
		c.print(line)
	}
}

func tr(c *call) {
	set := func(i int) string { return sh.Unescape(c.operands[i]) }
	from, to, text := set(0), set(1), []byte(c.input())
	if len(from) != len(to) || strings.ContainsAny(from, `-[\`) {
		c.refuse()
	}
	for i, b := range text {
		if at := strings.IndexByte(from, b); at >= 0 {
			text[i] = to[at]
		}
	}
	c.Write(1, string(text))
}

func comm(c *call) {
	left, right := lines(c.input(c.operands[0])), lines(c.input(c.operands[1]))
	if !slices.IsSorted(left) || !slices.IsSorted(right) {
		c.check("its input", kernel.ErrKind)
	}
	for len(left)+len(right) > 0 {
		var column int
		var line string
		switch {
		case len(right) == 0 || len(left) > 0 && left[0] < right[0]:
			column, line, left = 1, left[0], left[1:]
		case len(left) == 0 || right[0] < left[0]:
			column, line, right = 2, right[0], right[1:]
		default:
			column, line, left, right = 3, left[0], left[1:], right[1:]
		}
		for before := 1; before < column; before++ {
			if !c.has(strconv.Itoa(before)) {
				line = "\t" + line
			}
		}
		if !c.has(strconv.Itoa(column)) {
			c.print(line)
		}
	}
}

var (
	expressions sync.Map
	fromBasic   = strings.NewReplacer(`\(`, `(`, `\)`, `)`,
		`(`, `\(`, `)`, `\)`, `+`, `\+`, `?`, `\?`, `|`, `\|`, `{`, `\{`)
	reference = regexp.MustCompile(`\\[0-9]|\\.|&|\$`)
)

func expression(text string, extended bool) *regexp.Regexp {
	if !extended {
		text = fromBasic.Replace(text)
	}
	known, found := expressions.Load(text)
	if !found {
		known, _ = expressions.LoadOrStore(text, regexp.MustCompile(text))
	}
	return known.(*regexp.Regexp)
}

func grep(c *call) {
	patterns, files := c.values("e"), c.operands
	if c.has("f") {
		patterns = lines(c.input(c.value("f")))
	} else if patterns == nil {
		patterns, files = strings.Split(files[0], "\n"), files[1:]
	}
	if len(files) > 1 && !c.has("q") {
		c.refuse()
	}
	if c.has("s") {
		c.Files[2] = nil
	}
	whole, fixed, extended, inverted := c.has("x"), c.has("F"), c.has("E"), c.has("v")
	found := slices.DeleteFunc(lines(c.input(files...)), func(line string) bool {
		return inverted == slices.ContainsFunc(patterns, func(pattern string) bool {
			if fixed {
				return line == pattern || !whole && strings.Contains(line, pattern)
			}
			return expression(choose(whole, "^"+pattern+"$", pattern), extended).MatchString(line)
		})
	})
	if c.status = status(len(found) > 0); c.has("c") {
		c.print(strconv.Itoa(len(found)))
	} else if !c.has("q") {
		c.print(found...)
	}
}

// sed knows one command: s, or p after a line's number.
func sed(c *call) {
	if number, err := strconv.Atoi(strings.TrimSuffix(c.operands[0], "p")); err == nil && c.has("n") {
		all := lines(c.input(c.operands[1:]...))
		c.print(all[min(number-1, len(all)):min(number, len(all))]...)
		return
	}
	parts := strings.Split(c.operands[0], c.operands[0][1:2])
	if len(parts) != 4 || parts[0] != "s" || strings.Trim(parts[3], "gp") != "" {
		c.refuse()
	}
	pattern := expression(parts[1], false)
	template := reference.ReplaceAllStringFunc(parts[2], func(found string) string {
		switch {
		case found == "&":
			return "${0}"
		case found == "$":
			return "$$"
		case found[1] >= '0' && found[1] <= '9':
			return "${" + found[1:] + "}"
		}
		return found[1:]
	})
	for _, line := range lines(c.input(c.operands[1:]...)) {
		at := pattern.FindStringSubmatchIndex(line)
		if strings.Contains(parts[3], "g") {
			line = pattern.ReplaceAllString(line, template)
		} else if at != nil {
			line = line[:at[0]] + string(pattern.ExpandString(nil, template, line, at)) + line[at[1]:]
		}
		if !c.has("n") || at != nil && strings.Contains(parts[3], "p") {
			c.print(line)
		}
	}
}
