package shelleval

import (
	"slices"
	"strings"
)

// Flags is a command's arguments, read as getopt does.
type Flags []Word

func isOption(arg Word) bool { return len(arg) > 1 && arg[0] == '-' }

func (f Flags) options() Flags {
	if end := slices.Index(f, "--"); end >= 0 {
		return f[:end]
	}
	return f
}

// Has reports whether a one-letter option is given, or one of its long forms.
func (f Flags) Has(letter byte, long ...string) bool {
	return slices.ContainsFunc(f.options(), func(arg Word) bool {
		if name, isLong := strings.CutPrefix(string(arg), "--"); isLong {
			name, _, _ = strings.Cut(name, "=")
			return slices.Contains(long, name)
		}
		return isOption(arg) && strings.IndexByte(string(arg[1:]), letter) >= 0
	})
}

// Long reports whether one of the long options is given.
func (f Flags) Long(names ...string) bool { return f.Has(0, names...) }

// Value finds the argument of an option, given by its spellings, such as "-t".
func (f Flags) Value(spellings ...string) (Word, bool) {
	for i, arg := range f.options() {
		for _, spelling := range spellings {
			if arg == Word(spelling) && i+1 < len(f) {
				return f[i+1], true
			}
			if value, found := strings.CutPrefix(string(arg), spelling+"="); found {
				return Word(value), true
			}
		}
	}
	return "", false
}

// Operands lists what is neither an option nor the argument of a valued one.
func (f Flags) Operands(valued ...string) []Word {
	var operands []Word
	for i := 0; i < len(f); i++ {
		switch arg := f[i]; {
		case arg == "--":
			return append(operands, f[i+1:]...)
		case !isOption(arg):
			operands = append(operands, arg)
		case slices.Contains(valued, string(arg)),
			arg[1] != '-' && slices.Contains(valued, "-"+string(arg[len(arg)-1:])):
			i++
		}
	}
	return operands
}

// skipOptions drops the options before the first operand. Those named take an argument.
func skipOptions(args []Word, letters string, long []string) []Word {
	for len(args) > 0 && isOption(args[0]) {
		option := string(args[0])
		if args = args[1:]; option == "--" {
			break
		}
		valued := strings.IndexAny(option, letters) == len(option)-1
		if name, isLong := strings.CutPrefix(option, "--"); isLong {
			valued = slices.Contains(long, name)
		}
		if valued && len(args) > 0 {
			args = args[1:]
		}
	}
	return args
}
