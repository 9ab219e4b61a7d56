package linux

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pkgtool/pkgtool/scripts/model/kernel"
	"github.com/pkgtool/pkgtool/scripts/model/sh"
)

type programs map[string]func(*kernel.Process) int

var processTools = programs{
	"sh":      sh.Main,
	"test":    func(p *kernel.Process) int { return p.Exec(append([]string{"sh", "-c", `test "$@"`}, p.Args...)...) },
	"sleep":   tool("", func(c *call) { c.Await(c.seconds(c.operands[0]), nil) }),
	"setsid":  tool("+", func(c *call) { c.status = c.Exec(c.operands...) }),
	"timeout": tool("+ s= k=", timeout),
	"env":     tool("+ i", env),
	"xargs":   tool("+ 0 r", xargs),
	"date":    tool("", date),
	"id":      tool("u g G", func(c *call) { c.print("0") }),
	"getent":  tool("", getent),
}

func (c *call) seconds(text string) time.Duration {
	duration, err := time.ParseDuration(text + "s")
	if err != nil {
		c.refuse()
	}
	return duration
}

func timeout(c *call) {
	child := c.Start(c.Process, func(p *kernel.Process) int { return p.Exec(c.operands[1:]...) })
	c.Await(c.seconds(c.operands[0]), func() bool { return child.Done })
	expired := !child.Done
	c.Kill(child, 9)
	if c.status = child.Status; expired && c.value("s") != "KILL" {
		c.status = 124
	}
}

func env(c *call) {
	if c.has("i") {
		c.Env = nil
	}
	command := slices.IndexFunc(c.operands, func(word string) bool { return !strings.Contains(word, "=") })
	c.Env = slices.Concat(c.Env, c.operands[:command])
	c.status = c.Exec(c.operands[command:]...)
}

func xargs(c *call) {
	separators := choose(c.has("0"), "\x00", " \n")
	items := strings.FieldsFunc(c.input(), func(r rune) bool { return strings.ContainsRune(separators, r) })
	if len(c.operands) == 0 {
		c.print(strings.Join(items, " "))
	} else if (len(items) > 0 || !c.has("r")) && c.Call(slices.Concat(c.operands, items)...) != 0 {
		c.status = 123
	}
}

var dateLayout = strings.NewReplacer("%Y", "2006", "%m", "01", "%d", "02", "%H", "15", "%M", "04", "%S", "05")

func date(c *call) {
	now := time.Unix(1e9, 0).UTC().Add(c.Now)
	switch layout := dateLayout.Replace(c.operands[0]); {
	case layout == "+%s":
		c.print(strconv.FormatInt(now.Unix(), 10))
	case strings.Contains(layout, "%"):
		c.refuse()
	default:
		c.print(now.Format(layout[1:]))
	}
}

func getent(c *call) {
	if c.operands[1] != "root" && c.operands[1] != "0" {
		c.refuse()
	}
	c.print(map[string]string{"passwd": "root:x:0:0:root:/root:/bin/sh", "group": "root:x:0:"}[c.operands[0]])
}
