package scripts

import (
	"embed"
	"io/fs"
	"slices"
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

// wordsOf lists what code may refer to. It passes over comment lines, options
// and paths, and over what is in single quotes, which is the recipe's text.
func wordsOf(code string) []string {
	var words []string
	for rest := "\n" + code; rest != ""; {
		switch length := wordLength(rest); {
		case strings.HasPrefix(rest, "${"):
			length = wordLength(rest[2:])
			words, rest = append(words, "$"+rest[2:2+length]), rest[2+length:]
		case rest[0] == '$' || rest[0] == '/' || rest[0] == '-' || rest[0] == '.':
			length = 1 + wordLength(rest[1:])
			words, rest = append(words, rest[:length]), rest[length:]
		case length > 0:
			words, rest = append(words, rest[:length]), rest[length:]
		case rest[0] == '\n' && strings.HasPrefix(strings.TrimLeft(rest[1:], "\t"), "#"):
			_, after, _ := strings.Cut(rest[1:], "\n")
			rest = "\n" + after
		case rest[0] == '\'':
			_, rest, _ = strings.Cut(rest[1:], "'")
		case rest[0] == '\\':
			rest = rest[min(2, len(rest)):]
		default:
			rest = rest[1:]
		}
	}
	return words
}

func wordLength(text string) int {
	return len(text) - len(strings.TrimLeft(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"))
}

// libraries holds the functions of each directory in sh: lib, ctl, and one for
// each OS and format. A file that starts with "#!" is a whole script instead.
var libraries = loadLibraries()

func loadLibraries() map[string]func() []function {
	loaders := map[string]func() []function{}
	dirs, _ := fs.ReadDir(sources, "sh") // It is embedded.
	for _, dir := range dirs {
		loaders[dir.Name()] = load(dir.Name())
	}
	return loaders
}

// readFirst lists the files with which ctl opens, from its rules down to its details.
var readFirst = []string{"decide", "observe", "drive", "trial", "rollback", "activation", "swap", "services", "waiting"}

func readingOrder(file string) int {
	if i := slices.IndexFunc(readFirst, func(name string) bool { return file == "sh/ctl/"+name+".sh" }); i >= 0 {
		return i
	}
	return len(readFirst)
}

func load(dir string) func() []function {
	return sync.OnceValue(func() []function {
		var functions []function
		names, _ := fs.Glob(sources, "sh/"+dir+"/*.sh") // The pattern is valid.
		slices.SortStableFunc(names, func(a, b string) int { return readingOrder(a) - readingOrder(b) })
		for _, name := range names {
			text := source(strings.TrimSuffix(strings.TrimPrefix(name, "sh/"), ".sh"))
			if strings.HasPrefix(text, "#!") {
				continue
			}
			// Empty lines come between functions, and never within one.
			blocks := strings.Split(strings.TrimSpace(text), "\n\n")
			for _, block := range blocks[1:] {
				before, _, _ := strings.Cut(block, "() ")
				name := before[strings.LastIndexByte(before, '\n')+1:]
				functions = append(functions, function{name: name, text: block + "\n", heading: blocks[0], words: wordsOf(block)})
			}
		}
		return functions
	})
}

// rule separates the parts of a script.
const rule = "\n#-------------------------------------------------------------------------------\n"

// constant is a variable that the build sets for the library. The value is shell text.
type constant struct{ name, value string }

// link gives the constants and functions that code needs, and no others, so that a
// script holds only what it can run.
func link(code string, constants []constant, functions []function) string {
	needs := map[string][]string{}
	for _, f := range functions {
		needs[f.name] = f.words
	}
	for _, f := range constants {
		needs["$"+f.name] = slices.DeleteFunc(wordsOf(f.value), func(word string) bool { return word[0] != '$' })
	}
	used := map[string]bool{}
	for queue := wordsOf(code); len(queue) > 0; queue = queue[1:] {
		if word := queue[0]; !used[word] {
			used[word] = true
			queue = append(queue, needs[word]...)
		}
	}

	var text strings.Builder
	for _, f := range constants {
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
			text.WriteString(rule + heading + "\n")
		}
		text.WriteString("\n" + f.text)
	}
	return text.String()
}
