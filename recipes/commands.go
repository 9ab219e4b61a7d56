package recipes

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// atLaunch is the scope of what runs on the target.
var atLaunch = scope{sealed: true, deferred: []string{artifact.BundleVariable}}

func (d *decoder) launchText(t *artifact.Template, n *node, k key) {
	in := atLaunch
	if d.inBundle {
		in.deferred = []string{artifact.BundleVariable, k.name}
	}
	if n.isNull() && n.text == "" {
		d.fail(n, `write "" for none; inside { }, put quotes around a value that has a comma`, "%s has no value", k.name)
	}
	d.refuseBare(n, artifact.BundleVariable, k.name)
	*t, _ = d.template(n, k, in)
	d.noteBundleUse(n, *t)
}

func (d *decoder) command(c *artifact.Command, n *node, k key) {
	words := n.items
	if n.kind == scalar {
		words = []*node{n}
	} else if !d.expect(n, k, list) {
		return
	}
	for _, word := range words {
		d.refuseBare(word, artifact.BundleVariable)
		template, ok := d.template(word, key{name: "a word of " + k.name, multiline: true}, atLaunch)
		d.failed[n] = d.failed[n] || !ok
		d.noteBundleUse(word, template)
		*c = append(*c, template)
	}
	if len(*c) == 0 || len((*c)[0]) == 0 || n.isNull() {
		d.fail(n, "write [program, argument, ...]", "%s names no program", k.name)
	}
}

// refuseBare stops a value such as "$BUNDLE/bin:$PATH", which no shell will ever expand.
func (d *decoder) refuseBare(n *node, names ...string) {
	for _, name := range bareInside(n.text) {
		if !slices.Contains(names, name) {
			continue
		}
		fix := "inside a longer value, write ${" + name + "}"
		if name != artifact.BundleVariable && !d.inBundle {
			fix = "write the whole value; only bundle.env can extend a variable"
		}
		d.fail(n, fix, "$%s would stay as typed, since no shell reads this", name)
	}
}

// noteBundleUse remembers where ${BUNDLE} stands, in case the recipe has no bundle.
func (d *decoder) noteBundleUse(n *node, template artifact.Template) {
	if slices.ContainsFunc(template, func(s artifact.Segment) bool { return s.Variable == artifact.BundleVariable }) {
		d.bundleUses = append(d.bundleUses, n)
	}
}

func (b *Bundle) decode(d *decoder, n *node, k key) {
	d.inBundle = true
	d.structure(n, reflect.ValueOf(b).Elem(), k)
	d.inBundle = false
}

var (
	unitSections  = []string{"Unit", "Service", "Install"}
	directiveName = regexp.MustCompile(`^[A-Z][A-Za-z0-9-]*$`)
	// These tell the section of a directive that is written without one.
	unitDirective = regexp.MustCompile(
		`^(Description|Documentation|Wants|Requires|Requisite|BindsTo|PartOf|Upholds|Conflicts|Before|After|` +
			`On(Failure|Success).*|Propagates.*|.*PropagatedFrom|JoinsNamespaceOf|(Requires|Wants)MountsFor|` +
			`IgnoreOnIsolate|StopWhenUnneeded|` +
			`RefuseManual.*|AllowIsolate|DefaultDependencies|CollectMode|(Failure|Success)Action.*|Job.*|` +
			`StartLimit.*|RebootArgument|Condition.*|Assert.*)$`)
	installDirective = regexp.MustCompile(`^(Alias|WantedBy|RequiredBy|UpheldBy|Also|DefaultInstance)$`)
)

// ownFile reads the "file" key of systemd or launchd, and returns the other entries.
func (d *decoder) ownFile(n *node, k key, file *File) []entry {
	if !d.expect(n, k, mapping) {
		return nil
	}
	others := n.filter(func(name string) bool { return name != "file" }).entries
	if own := n.get("file"); own != nil {
		d.value(own, reflect.ValueOf(file).Elem(), key{name: "file"})
		if len(others) > 0 {
			d.fail(others[0].key, "put it in that file", "%s cannot be added to a file of your own", others[0].key.text)
		}
	}
	return others
}

func (s *Systemd) decode(d *decoder, n *node, k key) {
	for _, e := range d.ownFile(n, k, &s.File) {
		section := slices.IndexFunc(unitSections, func(name string) bool { return strings.EqualFold(name, e.key.text) })
		switch {
		case section >= 0 && d.expect(e.value, key{name: e.key.text}, mapping):
			for _, inner := range e.value.entries {
				s.add(d, unitSections[section], inner)
			}
		case section >= 0:
		case unitDirective.MatchString(e.key.text):
			s.add(d, "Unit", e)
		case installDirective.MatchString(e.key.text):
			s.add(d, "Install", e)
		default:
			s.add(d, "Service", e)
		}
	}
}

func (s *Systemd) add(d *decoder, section string, e entry) {
	if !directiveName.MatchString(e.key.text) {
		d.fail(e.key, "write file, a section such as Service, or a directive such as LimitNOFILE",
			"unknown key %q", e.key.text)
		return
	}
	values := []*node{e.value}
	if e.value.kind == list {
		values = e.value.items
	}
	for _, value := range values {
		text := d.unitText(value, key{name: e.key.text})
		if strings.HasSuffix(text, `\`) {
			d.fail(value, "remove it", "the final backslash of %s would join it to the next line", e.key.text)
		}
		s.Directives = append(s.Directives, artifact.Directive{Section: section, Name: e.key.text, Value: text})
	}
}

// unitText reads a value that is already in the service manager's syntax, in
// which a bare $NAME is the manager's own.
func (d *decoder) unitText(n *node, k key) string {
	if n.kind == scalar && !strings.Contains(n.text, "${") && d.printable(n, k, strings.TrimRight(n.text, "\n")) {
		return strings.TrimRight(n.text, "\n")
	}
	template, _ := d.template(n, k, scope{sealed: true})
	return template.String()
}

func (l *Launchd) decode(d *decoder, n *node, k key) {
	for _, e := range d.ownFile(n, k, &l.File) {
		if !directiveName.MatchString(e.key.text) && e.key.text != "inetdCompatibility" {
			d.fail(e.key, "write file, or a key of launchd.plist(5) such as ProcessType", "unknown key %q", e.key.text)
		}
		l.Keys = append(l.Keys, d.property(e.key.text, e.value))
	}
}

// property types a value as YAML does, so quotes make a string.
func (d *decoder) property(name string, n *node) artifact.Property {
	p := artifact.Property{Key: name, Kind: artifact.PropertyString}
	switch n.kind {
	case list:
		p.Kind = artifact.PropertyArray
		for _, item := range n.items {
			p.Children = append(p.Children, d.property("", item))
		}
	case mapping:
		p.Kind = artifact.PropertyDict
		for _, e := range n.entries {
			d.printable(e.key, key{name: "a key"}, e.key.text)
			p.Children = append(p.Children, d.property(e.key.text, e.value))
		}
	case scalar:
		text := d.unitText(n, key{name: "a launchd value", multiline: true})
		number, err := strconv.ParseInt(text, 0, 64)
		if err != nil {
			// An hour such as 08 is no octal number.
			number, err = strconv.ParseInt(text, 10, 64)
		}
		if err == nil && !n.quoted {
			p.Kind, p.Integer = artifact.PropertyInteger, number
		} else if !n.quoted && len(text) > 1 && readBool(text, &p.Bool) == "" {
			p.Kind = artifact.PropertyBool
		} else {
			p.Text = text
		}
	}
	return p
}
