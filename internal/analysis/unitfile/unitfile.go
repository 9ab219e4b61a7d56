package unitfile

import (
	"strconv"
	"strings"
)

// setting is one assignment in a unit file. The syntax is systemd.syntax(7).
type setting struct {
	section, key, value string
	line                int
}

// badHeader is the section of a setting that stands for a line which opens a bracket and does not end by closing it.
const badHeader = "]"

func parseSettings(text string) []setting {
	var (
		settings     []setting
		section      string
		pending      strings.Builder
		number, from int
	)
	// The blank line ends a continuation that the file leaves open.
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff") + "\n\n") {
		number++
		line = strings.TrimRight(line, "\r\n")
		if start := strings.TrimSpace(line); strings.HasPrefix(start, "#") || strings.HasPrefix(start, ";") {
			continue
		}
		if pending.Len() == 0 {
			from = number
		}
		if backslashes := len(line) - len(strings.TrimRight(line, `\`)); backslashes%2 == 1 {
			pending.WriteString(line[:len(line)-1] + " ")
			continue
		}
		line = strings.TrimSpace(pending.String() + line)
		pending.Reset()
		if strings.HasPrefix(line, "[") && !strings.HasSuffix(line, "]") {
			settings = append(settings, setting{badHeader, "", line, from})
		} else if strings.HasPrefix(line, "[") {
			section = strings.Trim(line, "[]")
		} else if key, value, found := strings.Cut(line, "="); found {
			settings = append(settings, setting{section, strings.TrimSpace(key), strings.TrimSpace(value), from})
		}
	}
	return settings
}

// splitCommands undoes quoting and C escapes, and parts the words at each bare ";".
// It reports whether every quote was closed.
func splitCommands(text string) (commands [][]string, closed bool) {
	var (
		words   []string
		word    []byte
		quote   byte
		started bool
	)
	for text != "" {
		c, rest := text[0], text[1:]
		switch {
		case c == ';' && !started && (rest == "" || rest[0] == ' ' || rest[0] == '\t'):
			commands, words = append(commands, words), nil
		case c == '\\' && rest != "":
			word, rest = appendEscape(word, text)
			started = true
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote, started = c, true
		case quote == 0 && (c == ' ' || c == '\t'):
			if started {
				words = append(words, string(word))
			}
			word, started = word[:0], false
		default:
			word, started = append(word, c), true
		}
		text = rest
	}
	if started {
		words = append(words, string(word))
	}
	return append(commands, words), quote == 0
}

func appendEscape(word []byte, text string) (extended []byte, rest string) {
	switch text[1] {
	case 's':
		return append(word, ' '), text[2:]
	case '"', '\'', ';':
		return append(word, text[1]), text[2:]
	}
	value, multibyte, rest, err := strconv.UnquoteChar(text, 0)
	switch {
	case err != nil:
		return append(word, text[:2]...), text[2:]
	case multibyte:
		return append(word, string(value)...), rest
	}
	return append(word, byte(value)), rest
}

// unescapeSpecifiers turns "%%" into "%", and reports whether that was the only specifier.
func unescapeSpecifiers(text string) (plain string, literal bool) {
	return strings.ReplaceAll(text, "%%", "%"), !strings.Contains(strings.ReplaceAll(text, "%%", ""), "%")
}
