package scripts

import (
	"embed"
	"io/fs"
	"regexp"
	"strings"
	"sync"
)

//go:embed sh/*/*.sh
var sources embed.FS

func source(name string) string {
	text, err := sources.ReadFile("sh/" + name + ".sh")
	if err != nil {
		panic(err) // The names are constants, and the files are embedded.
	}
	// A checkout on Windows may have changed the line ends.
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// function is one shell function, with the comment above it.
type function struct {
	name string
	text string
	// heading says what the function's file is for.
	heading string
	// words are the names that its code mentions. Variables start with "$".
	words []string
}

var (
	functionPattern = regexp.MustCompile(`(?m)(?:^#.*\n)*^(\w+)\(\) [{(]\n(?s:.*?)^[})]\n`)
	commentPattern  = regexp.MustCompile(`(?m)^\s*#.*$`)
	wordPattern     = regexp.MustCompile(`(\$\{?|[/.-])?[A-Za-z_]\w*`)
)

func wordsOf(code string) []string {
	words := wordPattern.FindAllString(commentPattern.ReplaceAllString(code, ""), -1)
	for i, word := range words {
		words[i] = strings.Replace(word, "{", "", 1)
	}
	return words
}

// libraries holds each directory's functions. A file that starts with "#!" is
// a whole script instead.
var libraries = map[string]func() []function{
	"lib": load("lib"), "ctl": load("ctl"), "linux": load("linux"), "darwin": load("darwin"),
	"deb": load("deb"), "rpm": load("rpm"), "pkg": load("pkg"),
}

func load(dir string) func() []function {
	return sync.OnceValue(func() []function {
		var functions []function
		names, _ := fs.Glob(sources, "sh/"+dir+"/*.sh") // The pattern is valid.
		for _, name := range names {
			text := source(strings.TrimSuffix(strings.TrimPrefix(name, "sh/"), ".sh"))
			if strings.HasPrefix(text, "#!") {
				continue
			}
			heading, _, _ := strings.Cut(text, "\n\n")
			for _, match := range functionPattern.FindAllStringSubmatch(text, -1) {
				functions = append(functions, function{name: match[1], text: match[0], heading: heading, words: wordsOf(match[0])})
			}
		}
		return functions
	})
}

// fact is a variable that the build sets for the library. The value is shell text.
type fact struct{ name, value string }

// link gives the facts and functions that code needs, and no others, so that a
// script holds only what it can run.
func link(code string, facts []fact, functions []function) string {
	needs := map[string][]string{}
	for _, f := range functions {
		needs[f.name] = f.words
	}
	for _, f := range facts {
		// The user's text is in single quotes, after any variable.
		expression, _, _ := strings.Cut(f.value, "'")
		needs["$"+f.name] = wordsOf(expression)
	}
	used := map[string]bool{}
	for queue := wordsOf(code); len(queue) > 0; queue = queue[1:] {
		if word := queue[0]; !used[word] {
			used[word] = true
			queue = append(queue, needs[word]...)
		}
	}

	var text strings.Builder
	for _, f := range facts {
		if used["$"+f.name] {
			text.WriteString(f.name + "=" + f.value + "\n")
		}
	}
	heading := ""
	for _, f := range functions {
		if !used[f.name] {
			continue
		}
		if f.heading != heading {
			heading = f.heading
			text.WriteString("\n#" + strings.Repeat("-", 79) + "\n" + heading + "\n")
		}
		text.WriteString("\n" + f.text)
	}
	return text.String()
}
