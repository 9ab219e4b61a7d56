package recipes

import (
	"bytes"
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
	"github.com/pkgtool/pkgtool/internal/system/sysdirs"
	"github.com/pkgtool/pkgtool/internal/text/suggest"
)

var (
	userName    = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_.-]{0,30}$`)
	serviceName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*@?$`)
	// volatile places are emptied at boot, are not on disk, or let anyone make the prefix first.
	volatile = []string{
		"/dev", "/proc", "/run", "/sys", "/tmp", "/var/run", "/var/tmp", "/private/tmp", "/private/var/run",
		"/private/var/tmp",
	}
)

// absolute cleans a path on the target, if there is one, and reports whether it is sound.
func (d *decoder) absolute(field *string, name string) bool {
	switch {
	case *field == "":
		return false
	case !path.IsAbs(*field):
		d.reject(field, "start it with /", "%s must be an absolute path, not %q", name, *field)
	case slices.Contains(strings.Split(*field, "/"), ".."):
		d.reject(field, "write "+path.Clean(*field), `%s holds ".."`, name)
	default:
		*field = path.Clean(*field)
		return true
	}
	return false
}

// private checks a directory in which the generated scripts create and delete.
func (d *decoder) private(field *string, name, example string) {
	if !d.absolute(field, name) {
		return
	}
	if sysdirs.Shared(*field) {
		d.reject(field, "give the product a directory of its own, such as "+example,
			"%s cannot be %s, which other software shares", name, *field)
	} else if slices.ContainsFunc(volatile, func(dir string) bool { return artifact.Within(dir, *field) }) {
		d.reject(field, "use a lasting directory, such as "+example, "%s cannot be %s, where files do not last", name, *field)
	}
	if strings.ContainsAny(*field, "\"'\\\t") {
		d.reject(field, "remove it", "%s holds a quote, backslash or tab, which systemd refuses in a program's path", name)
	}
	*field = d.onTarget(*field)
}

func (d *decoder) onTarget(name string) string {
	return system.Of(d.format).OS.PayloadPath(name)
}

func (r *Recipe) checkBundle(d *decoder) {
	b := r.Bundle
	if b == nil {
		for _, use := range d.bundleUses {
			d.fail(use, "add a bundle, or write an absolute path", "${BUNDLE} has no value without a bundle")
		}
		for _, launcher := range r.launchers() {
			d.reject(&launcher.Name, "add a bundle, or ship the program in contents",
				"the command %q has no bundle to start from", launcher.Name)
		}
		for _, p := range r.All() {
			if hook := &p.Hooks.AfterRollback; hook.Given() {
				d.reject(hook, "add a bundle, or remove it", "after_rollback would never run, since only a bundle is rolled back")
			}
		}
		return
	}
	usual := "/opt/" + cmp.Or(r.Name, "acme")
	if b.Prefix == "" {
		b.Prefix = usual
		d.nodes[&b.Prefix] = cmp.Or(d.nodes[&b.Prefix], d.nodes[&r.Name])
	}
	d.private(&b.Prefix, "prefix", usual)
	d.private(&b.MigrateFrom, "migrate_from", usual)
	if strings.Contains(b.Prefix, ":") {
		d.reject(&b.Prefix, "remove it", "a colon in the prefix would split PATH and library search lists")
	}
	for _, p := range r.All() {
		if len(p.RPM.Prefixes) > 0 {
			d.reject(&p.RPM.Prefixes[0], "remove prefixes",
				"a bundle cannot be relocated: its scripts, launchers and units name %s", b.Prefix)
		}
		for i := range p.Users {
			if home := &p.Users[i].Home; path.IsAbs(*home) && (artifact.Within(b.Prefix, d.onTarget(*home)) ||
				artifact.Within(d.onTarget(*home), b.Prefix)) && d.usable(home) && !d.failed[d.nodes[&b.Prefix]] {
				d.reject(home, "use /var/lib/"+p.Users[i].Name,
					"the home %s overlaps the prefix %s, whose files root runs and upgrades replace", *home, b.Prefix)
			}
		}
	}
}

func (b *Bundle) check(d *decoder) {
	d.locate(&b.Src, false)
	if b.Keep < 1 {
		d.reject(&b.Keep, "write 1 or more", "keep counts the active version too")
	}
	for i, pattern := range b.Exclude {
		b.Exclude[i] = strings.TrimPrefix(path.Clean("/"+pattern), "/")
		if b.Exclude[i] == "" || !doublestar.ValidatePattern(pattern) {
			d.reject(&b.Exclude[i], `write a pattern such as "**/*.a"`, "%q is not a pattern of files", pattern)
		}
	}
}

func (l *Launcher) check(d *decoder) {
	if !plainName.MatchString(l.Name) || len(l.Name) > maxNameLength {
		d.reject(&l.Name, "use letters, digits and _ + . -", "%.80q is not a valid name for a command", l.Name)
	}
}

func (v *Variable) check(d *decoder) {
	if !variableName.MatchString(v.Name) {
		d.reject(&v.Name, "use letters, digits and _", "%q is not a valid name for a variable", v.Name)
	}
}

func (u *User) check(d *decoder) {
	if u.Name == "root" {
		d.reject(&u.Name, "remove this entry", "root exists already")
	} else if !userName.MatchString(u.Name) {
		d.reject(&u.Name, "use up to 31 letters, digits and _ . -, starting with a letter",
			"a new user cannot be named %q", u.Name)
	}
	if d.absolute(&u.Home, "home") && (sysdirs.Shared(u.Home) || strings.Contains(u.Home, ":")) {
		d.reject(&u.Home, "use /var/lib/"+u.Name, "home cannot be %s: it must be the user's alone, and hold no colon", u.Home)
	}
}

func (s *Service) check(d *decoder) {
	launchd := system.Of(d.format).OS.Init == system.Launchd
	if plain, suffixed := strings.CutSuffix(s.Name, ".service"); suffixed {
		d.reject(&s.Name, "write "+plain, "a service's name has no .service")
	} else if !serviceName.MatchString(s.Name) || len(s.Name) > maxNameLength {
		d.reject(&s.Name, "use letters, digits and _ . -, with a final @ for a template",
			"%.80q is not a valid name for a service", s.Name)
	} else if artifact.IsTemplateName(s.Name) && launchd {
		d.reject(&s.Name, "give overrides.pkg a list of services without it", "launchd has no templates such as %s", s.Name)
	}
	if h := s.Health; h != nil && !d.given(&h.Command) && d.given(&h.Timeout) {
		d.reject(&h.Timeout, "add a command, or write stable_for for how long it must stay up",
			"health has a timeout but no command")
	}
	if !userName.MatchString(s.User) {
		d.reject(&s.User, "write the user's name", "user cannot be %q", s.User)
	}
	d.absolute(&s.EnvFile, "env_file")
	if dir := s.WorkingDir; len(dir) > 0 && dir[0].Variable == "" && !path.IsAbs(dir[0].Text) {
		d.reject(&s.WorkingDir, "start it with / or ${BUNDLE}", "working_dir must be an absolute path, not %q", dir)
	}
	own, otherSystem := &s.Systemd.File, artifact.Darwin
	if launchd {
		own, otherSystem = &s.Launchd.File, artifact.Linux
	}
	if own.Given() {
		s.checkBesideOwnFile(d, own, otherSystem)
	} else if !d.given(&s.Command) && !d.failed[d.nodes[own]] {
		d.lacks(d.nodes[s], "add it, or bring a unit and plist of your own", "command")
	}
}

// checkBesideOwnFile checks the keys that have no effect beside a unit or plist of the recipe's own.
func (s *Service) checkBesideOwnFile(d *decoder, own *File, otherSystem artifact.OS) {
	if s.User != "root" && !bytes.Contains(own.Data, []byte(s.User)) {
		d.reject(&s.User, "set the user in that file too",
			"%s does not name the user %s, so the service would not run as it", own.Path, s.User)
	}
	unused := []*node{d.nodes[&s.Command], d.nodes[&s.Description]}
	if !s.Health.Probed() && s.Busy == nil {
		unused = append(unused, d.nodes[&s.Env], d.nodes[&s.EnvFile], d.nodes[&s.WorkingDir])
	}
	for _, n := range unused {
		if n != nil {
			d.restricted = append(d.restricted,
				restriction{n.position, "beside " + own.Path + ", this key", string(otherSystem)})
		}
	}
}

// checkServices holds each service to the commands that are installed with it.
func (r *Recipe) checkServices(d *decoder) {
	for _, p := range r.All() {
		launchers := slices.Concat(r.Commands, p.Commands)
		if r.Bundle != nil {
			launchers = append(launchers, r.Bundle.Commands...)
		}
		var names []string
		for _, launcher := range launchers {
			names = append(names, launcher.Name)
		}
		slices.Sort(names)
		for i := range p.Services {
			for _, command := range p.Services[i].commands() {
				d.checkProgram(command, slices.Compact(slices.Clone(names)))
			}
		}
	}
}

func (s *Service) commands() []*artifact.Command {
	commands := []*artifact.Command{&s.Command}
	if s.Health.Probed() {
		commands = append(commands, &s.Health.Command)
	}
	if s.Busy != nil {
		commands = append(commands, &s.Busy.Command)
	}
	return commands
}

func (d *decoder) checkProgram(command *artifact.Command, launchers []string) {
	if !d.usable(command) {
		return
	}
	first := (*command)[0]
	program := first.String()
	fix := "write an absolute path, or add it to bundle.commands"
	switch words := strings.Fields(program); {
	case len(words) > 1 && d.nodes[command].kind == scalar:
		d.reject(command, "write ["+strings.Join(words, ", ")+"]", "no shell splits %q into words", program)
		return
	case first[0].Variable != "" || path.IsAbs(program) || slices.Contains(launchers, program):
		return
	case len(launchers) > 0:
		fix = suggest.Choice(program, launchers)
	}
	d.reject(command, fix, "%q is neither one of this package's commands nor an absolute path", program)
}
