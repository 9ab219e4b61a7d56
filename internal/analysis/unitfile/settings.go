package unitfile

import (
	"path"
	"slices"
	"strings"
)

// specifiers are the letters that systemd.unit(5) gives a meaning after "%", or once did.
const specifiers = "aAbBcCdDEfgGhHiIjJlLmMnNopPqrRsStTuUvVwWyY"

// unknownSpecifier finds a percent sign that makes systemd refuse a setting.
func unknownSpecifier(text string) string {
	for i := 0; i+1 < len(text); i++ {
		if text[i] != '%' {
			continue
		}
		i++
		if c := text[i]; (c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9') && strings.IndexByte(specifiers, c) < 0 {
			return text[i-1 : i+1]
		}
	}
	return ""
}

// findRefusals adds the settings that are fatal. systemd passes over most other mistakes.
func (u *unit) findRefusals() {
	refuse := func(key, why string) { u.Defects = append(u.Defects, u.last[key].String()+" "+why) }
	if restart := u.last["Restart"].value; u.kind == "oneshot" && (restart == "always" || restart == "on-success") {
		refuse("Restart", "is not allowed with Type=oneshot")
	}
	if u.kind == "dbus" && u.last["BusName"].value == "" {
		refuse("Type", "needs a BusName=")
	}
	for _, key := range []string{"WorkingDirectory", "RootDirectory"} {
		switch value := u.last[key].value; {
		case value == "", value == "~", value[0] == '-', value[0] == '%':
		case !path.IsAbs(value):
			refuse(key, "is not an absolute path; it takes no quotes or variables")
		case slices.Contains(strings.Split(value, "/"), ".."):
			refuse(key, `may not hold ".."`)
		}
	}
}

// managedDirs gives the root of each setting that has systemd make a directory, and the specifier for that root.
var managedDirs = []struct{ key, root, specifier string }{
	{"RuntimeDirectory", "/run", "%t"},
	{"StateDirectory", "/var/lib", "%S"},
	{"CacheDirectory", "/var/cache", "%C"},
	{"LogsDirectory", "/var/log", "%L"},
	{"ConfigurationDirectory", "/etc", "%E"},
}

// sandboxKeys list paths that must exist for the service's mounts to be set up.
var sandboxKeys = strings.Fields(`ReadWritePaths ReadOnlyPaths InaccessiblePaths
	ReadWriteDirectories ReadOnlyDirectories InaccessibleDirectories`)

// expand gives the one absolute path that a value names, or "".
func (u *unit) expand(value string) string {
	if u.PerUser {
		return ""
	}
	stem := strings.TrimSuffix(u.Name, ".service")
	pairs := []string{"%%", "%%", "%p", strings.TrimSuffix(stem, "@")}
	if !strings.HasSuffix(stem, "@") {
		pairs = append(pairs, "%n", u.Name, "%N", stem)
	}
	for _, dir := range managedDirs {
		pairs = append(pairs, dir.specifier, dir.root)
	}
	if name := literalPath(strings.NewReplacer(pairs...).Replace(value)); name != "" {
		return path.Clean(name)
	}
	return ""
}

// findNeeds lists the paths that must be there before a command can run.
func (u *unit) findNeeds() {
	need := func(key, name string, sandboxed bool) {
		if name != "" {
			u.Needs = append(u.Needs, Need{key, name, sandboxed})
		}
	}
	need("WorkingDirectory", u.expand(u.last["WorkingDirectory"].value), false)
	for _, value := range u.lists["EnvironmentFile"] {
		if !strings.ContainsAny(value, "*?[") {
			need("EnvironmentFile", u.expand(value), false)
		}
	}
	for _, key := range []string{"StandardOutput", "StandardError"} {
		if _, file, found := strings.Cut(u.last[key].value, ":"); found && u.expand(file) != "" {
			need(key, path.Dir(u.expand(file)), false)
		}
	}
	for _, key := range sandboxKeys {
		for _, value := range u.lists[key] {
			need(key, u.expand(strings.TrimPrefix(value, "+")), true)
			if strings.HasPrefix(key, "ReadWrite") {
				u.Writable = append(u.Writable, u.knownPart(strings.TrimLeft(value, "-+")))
			}
		}
	}
}

// findPaths fills in what the service needs, is given, and may write.
func (u *unit) findPaths() {
	u.findNeeds()
	for _, dir := range managedDirs {
		for _, value := range u.lists[dir.key] {
			// An absolute value is passed over. What follows a colon is a link to the directory.
			for name := range strings.SplitSeq(value, ":") {
				if name != "" && !path.IsAbs(name) {
					u.Makes = append(u.Makes, u.knownPart(dir.root+"/"+name))
				}
			}
		}
	}
	if file := u.last["PIDFile"].value; u.kind == "forking" && file != "" {
		if !path.IsAbs(file) && file[0] != '%' {
			file = "/run/" + file
		}
		u.PIDFile = u.expand(file)
	}
	switch protect := u.last["ProtectSystem"].value; {
	case protect == "strict":
		u.ReadOnly = []string{"/usr", "/etc", "/opt", "/srv", "/var", "/run"}
	case protect == "full":
		u.ReadOnly = []string{"/usr", "/etc"}
	case isTrue(protect):
		u.ReadOnly = []string{"/usr"}
	}
	for i, command := range u.Commands {
		u.Commands[i].Privileged = command.Privileged || !command.Main() && isTrue(u.last["PermissionsStartOnly"].value)
		if command.Directive == "ExecCondition" {
			u.Conditions = append(u.Conditions, Condition{Test: "Exec", Value: command.Program})
		}
	}
}

// knownPart is expand, or else the directory above the first specifier.
func (u *unit) knownPart(value string) string {
	if name := u.expand(value); name != "" {
		return name
	}
	before, _, _ := strings.Cut(value, "%")
	return path.Dir("/" + before + "x")
}
