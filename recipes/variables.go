package recipes

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/text/suggest"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	bareVariable = regexp.MustCompile(`\$([A-Za-z_][A-Za-z0-9_]*)`)
)

// scope says where a value's variables come from.
type scope struct {
	// sealed values are run on the target, so the build's environment stays out.
	sealed bool
	// deferred names the variables that are left for launch.
	deferred []string
}

// expand replaces a scalar's variables. It reports false if one has no value.
func (d *decoder) expand(n *node, in scope) (artifact.Template, bool) {
	text := n.text
	if name, bare := strings.CutPrefix(text, "$"); bare && variableName.MatchString(name) {
		text = "${" + name + "}"
	} else if bare && strings.HasPrefix(name, "$") && variableName.MatchString(name[1:]) {
		return artifact.Template{{Text: name}}, true
	}
	return d.expandText(n, text, in, 0)
}

func (d *decoder) expandText(n *node, text string, in scope, depth int) (artifact.Template, bool) {
	var template artifact.Template
	var literal strings.Builder
	complete := true
	for {
		before, after, found := strings.Cut(text, "${")
		literal.WriteString(before)
		if !found {
			break
		}
		if strings.HasSuffix(before, "$") {
			literal.WriteByte('{')
			text = after
			continue
		}
		reference, rest, closed := cutReference(after)
		name, fallback, hasFallback := strings.Cut(reference, ":-")
		if !closed || !variableName.MatchString(name) || depth > maxDepth {
			d.fail(n, "write ${NAME} or ${NAME:-default}, or $${ for a literal ${", "%.40q is not a variable", "${"+after)
			return nil, false
		}
		text = rest
		value, ok := d.substitute(n, name, fallback, hasFallback, in, depth)
		complete = complete && ok
		for _, segment := range value {
			if segment.Variable == "" {
				literal.WriteString(segment.Text)
				continue
			}
			template = append(flush(template, &literal), segment)
		}
	}
	d.failed[n] = d.failed[n] || !complete
	return flush(template, &literal), complete
}

func flush(template artifact.Template, literal *strings.Builder) artifact.Template {
	if literal.Len() > 0 {
		template = append(template, artifact.Segment{Text: literal.String()})
		literal.Reset()
	}
	return template
}

// cutReference splits at the brace that closes a variable, past any in its default.
func cutReference(text string) (reference, rest string, closed bool) {
	open := 1
	for i := range len(text) {
		if strings.HasPrefix(text[i:], "${") {
			open++
		} else if text[i] == '}' {
			if open--; open == 0 {
				return text[:i], text[i+1:], true
			}
		}
	}
	return "", "", false
}

func (d *decoder) substitute(
	n *node, name, fallback string, hasFallback bool, in scope, depth int,
) (artifact.Template, bool) {
	if slices.Contains(in.deferred, name) {
		preset, ok := d.expandText(n, fallback, scope{sealed: true}, depth+1)
		return artifact.Template{{Variable: name, Text: preset.String()}}, ok
	}
	if value, builtIn := d.builtIn(name); builtIn {
		if set, given := d.options.Set[name]; given && !d.keysOnly && set != value && string(archNamed(set)) != value {
			d.fail(n, "choose with --target and --format instead", "--set cannot change the built-in variable %s", name)
		}
		d.used[name] = true
		return artifact.Template{{Text: value}}, !d.keysOnly
	}
	value, set := d.options.Set[name]
	d.used[name] = true
	if !set && !in.sealed && name != artifact.BundleVariable {
		value, set = d.lookupEnv(name)
	}
	switch d.expanded += len(value); {
	case d.expanded > maxTextSize:
		d.fail(n, "ship large texts as files", "the recipe's variables expand to over %d MiB", maxTextSize>>20)
		return nil, false
	case value == "" && hasFallback:
		return d.expandText(n, fallback, in, depth+1)
	case !set && !d.keysOnly:
		// One value may lack several variables, so this bypasses fail.
		d.mistakes = append(d.mistakes, d.unset(n, name, in))
	}
	return artifact.Template{{Text: value}}, set
}

// builtIn reports false where the targets themselves are being read, so that
// nfpm's usual "arch: ${ARCH}" takes the environment's value.
func (d *decoder) builtIn(name string) (string, bool) {
	values := map[string]string{"OS": string(d.target.OS), "ARCH": string(d.target.Arch), "FORMAT": string(d.format)}
	value, known := values[name]
	return value, known && (d.keysOnly || d.format != "")
}

func (d *decoder) unset(n *node, name string, in scope) Mistake {
	mistake := Mistake{Position: n.position, Cause: fmt.Sprintf("the variable %s is not set", name)}
	known := append(slices.Sorted(maps.Keys(d.options.Set)), "OS", "ARCH", "FORMAT")
	near := suggest.Nearest(name, append(known, in.deferred...))
	switch {
	case name == artifact.BundleVariable:
		mistake.Fix = "it has a value only in commands, env and working_dir"
	case near != "" && near != name:
		mistake.Fix = fmt.Sprintf("did you mean ${%s}?", near)
	case in.sealed:
		escaped := "$${" + name + "}"
		if n.text == "$"+name {
			escaped = "$" + n.text
		}
		mistake.Fix = fmt.Sprintf("the build's environment is not read here, so pass --set %s=..., "+
			"or write %s to keep the text", name, escaped)
	default:
		mistake.Fix = fmt.Sprintf("export it, pass --set %s=..., or write ${%s:-default}", name, name)
	}
	return mistake
}

// withBraces extends a fix for a value that has a bare variable inside it.
func withBraces(text, fix string) string {
	if match := bareVariable.FindStringSubmatch(text); match != nil {
		return fmt.Sprintf("inside a longer value, write ${%s}", match[1])
	}
	return fix
}

// bareInside names each $NAME that stays as typed, because it is only part of a value.
func bareInside(text string) (names []string) {
	for _, at := range bareVariable.FindAllStringIndex(text, -1) {
		if at[1]-at[0] < len(text) && !strings.HasSuffix(text[:at[0]], "$") {
			names = append(names, text[at[0]+1:at[1]])
		}
	}
	return names
}

// noteBare points out a $NAME that nfpm would have replaced. Descriptions are left alone.
func (d *decoder) noteBare(n *node, k key) {
	if k.multiline {
		return
	}
	for _, name := range bareInside(n.text) {
		_, given := d.options.Set[name]
		_, exported := d.lookupEnv(name)
		if _, builtIn := d.builtIn(name); given || exported || builtIn {
			d.note(fmt.Sprintf("%s: $%s stays as typed; for its value, write ${%s}", n.position, name, name))
		}
	}
}
