package scriptlet

import (
	"slices"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

func effectsOf(pkg *fixtures.Builder, texts map[string]string) *Made {
	for name, text := range texts {
		pkg.File(name, text)
	}
	built := pkg.Artifact()
	return NewSimulator(system.Of(built.Format), built.Packages[0], shelleval.Files{
		Get:  built.Packages[0].Files.Get,
		Text: func(name string) ([]byte, bool) { return []byte(texts[name]), texts[name] != "" },
	}).Made()
}

func TestEffectsFindLinksAndFiles(t *testing.T) {
	made := effectsOf(fixtures.Deb().Script(artifact.PostInstall, `
[ "$1" = configure ] || { ln -s never /opt/acme/never; exit; }
cd /opt/acme
ln -s 1.0 .new.$$ && mv -T .new.$$ current
ln -sf /opt/acme/current/tool /usr/bin
update-alternatives --install /usr/bin/editor editor /opt/acme/ed 5
cp -a skeleton /var/lib/acme
mkdir -p /srv/acme/in
chown -R acme:acme /srv/acme
ldconfig`), map[string]string{"/usr/lib/tmpfiles.d/acme.conf": "d /run/acme 0755 acme acme\n"})

	want := []Link{
		{"/opt/acme/current", "1.0"}, {"/usr/bin/tool", "/opt/acme/current/tool"}, {"/usr/bin/editor", "/opt/acme/ed"},
	}
	if !slices.Equal(made.Links, want) || !made.Ldconfig || made.Opaque {
		t.Errorf("got links %v, ldconfig %t, opaque %t", made.Links, made.Ldconfig, made.Opaque)
	}
	for name, want := range map[string]bool{
		"/var/lib/acme/any/file": true, "/srv/acme": true, "/run/acme": true, "/srv/acme/in/file": false,
		"/opt/acme/never": false,
	} {
		if made.Creates(name) != want {
			t.Errorf("Creates(%s) is not %t", name, want)
		}
	}
	if !made.Adjusts("/srv/acme/in") || made.Adjusts("/srv") {
		t.Error("chown -R should reach what is below its operand, and nothing above")
	}
}

func TestEffectsFindAccounts(t *testing.T) {
	for script, want := range map[string]struct{ user, group bool }{
		"useradd -r -g adm -d /var/lib/x -c 'A b' acme": {user: true},
		"useradd -r acme":                                    {true, true},
		"adduser --system acme":                              {user: true},
		"adduser --system --home /var/lib/x --group acme":    {true, true},
		"adduser acme adm":                                   {},
		"groupadd -r -g 77 acme":                             {group: true},
		"useradd -c acme other":                              {},
		"dscl . -create /Users/acme UserShell /usr/bin/true": {user: true},
		"echo 'g acme -' | systemd-sysusers -":               {group: true},
		"#!/usr/bin/perl\n":                                  {true, true},
	} {
		made := effectsOf(fixtures.Deb().Script(artifact.PreInstall, script), nil)
		if made.HasUser("acme") != want.user || made.HasGroup("acme") != want.group {
			t.Errorf("%q: got users %v and groups %v, want %+v", script, made.Users, made.Groups, want)
		}
	}
}
