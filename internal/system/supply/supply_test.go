package supply

import (
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

func machine(t testing.TB, name, depends string) *Machine {
	release, err := system.Lookup(name)
	if err != nil {
		t.Fatal(err)
	}
	var relations []artifact.Relation
	for group := range strings.FieldsSeq(depends) {
		var relation artifact.Relation
		for name := range strings.SplitSeq(group, "|") {
			relation.AnyOf = append(relation.AnyOf, artifact.Requirement{Name: name})
		}
		relations = append(relations, relation)
	}
	return Minimal(release, relations)
}

func TestAnswers(t *testing.T) {
	program, library, file := (*Machine).Program, (*Machine).Library, (*Machine).Path
	for _, c := range []struct {
		release, depends string
		ask              func(*Machine, string) Answer
		name             string
		state            State
		pkg              string
	}{
		{"debian-12", "", program, "adduser", Present, "adduser"},
		{"debian-13", "", program, "adduser", Absent, "adduser"},
		{"debian-13", "adduser", program, "/usr/sbin/useradd", Present, "passwd"},
		{"debian-12", "", program, "awk", Likely, "mawk"},
		{"debian-13", "", program, "which", Likely, "debianutils"},
		{"debian-12", "", program, "systemctl", Absent, "systemd"},
		{"debian-12", "curl systemd", program, "chkconfig", Absent, ""},
		{"debian-12", "acme-base", program, "chkconfig", Unknown, ""},
		{"debian-12", "python3:any", program, "python", Absent, "python-is-python3"},
		{"debian-12", "default-jre-headless", program, "/usr/bin/java", Likely, "openjdk-17-jre-headless"},
		{"debian-12", "curl|wget", program, "wget", Likely, "wget"},
		{"debian-12", "curl", library, "libssl.so.3", Present, "libssl3"},
		{"debian-12", "optipng", library, "libpq.so.5", Absent, "libpq5"},
		{"debian-12", "libssl3|libssl1.1", library, "libssl.so.1.1", Absent, ""},
		{"debian-11", "libssl3|libssl1.1", library, "libssl.so.1.1", Present, "libssl1.1"},
		{"debian-12", "libblas3", library, "libblas.so.3", Likely, "libblas3"},
		{"debian-12", "bind9-libs", library, "libdns-9.18.99-1-Debian.so", Likely, "bind9-libs"},
		{"debian-13", "libicu76", library, "libicuuc.so.76", Unknown, ""},
		{"debian-13", "libcurl4", library, "libcurl.so.4", Present, "libcurl4t64"},
		{"ubuntu-24.04", "libacme2", library, "libacme.so.2", Likely, "libacme2"},
		{"ubuntu-24.04", "libacme1", library, "libacme.so.2", Absent, "libacme2"},
		{"debian-12", "zlib1g", file, "/etc/java-17-openjdk/security/java.security", Absent, "openjdk-17-jre-headless"},
		{"debian-12", "libjs-jquery", file, "/usr/share/javascript/jquery/jquery.js", Likely, "libjs-jquery"},
		{"debian-12", "", file, "/etc/passwd", Likely, ""},
		{"debian-12", "curl", file, "/opt/acme/bin/acme", Absent, ""},
		{"debian-12", "", file, "/var/log/acme", Unknown, ""},
		{"el-9", "libpq.so.5()(64bit)", library, "libpq.so.5", Present, ""},
		{"el-9", "coreutils /bin/sh", library, "libpq.so.5", Absent, ""},
		{"el-9", "postgresql-libs", library, "libpq.so.5", Unknown, ""},
		{"el-9", "shadow-utils", program, "useradd", Likely, "passwd"},
		{"el-9", "/usr/sbin/useradd", program, "groupadd", Likely, ""},
		{"el-9", "coreutils", program, "dpkg", Absent, ""},
		{"macos-13", "", program, "useradd", Absent, ""},
		{"macos-13", "", program, "/usr/libexec/PlistBuddy", Present, ""},
	} {
		if got := c.ask(machine(t, c.release, c.depends), c.name); got.State != c.state || got.Package != c.pkg {
			t.Errorf("%s with %q: %s is %+v, want state %d and package %q", c.release, c.depends, c.name, got, c.state, c.pkg)
		}
	}
}

func TestOnlyServicesMayCreateAccounts(t *testing.T) {
	for depends, want := range map[string]bool{"adduser curl libssl3": false, "postgresql": true, "acme-base": true} {
		if got := machine(t, "debian-12", depends).MayCreate(); got != want {
			t.Errorf("with %s: got %v", depends, got)
		}
	}
}

func BenchmarkMinimal(b *testing.B) {
	for b.Loop() {
		machine(b, "debian-12", "libc6 adduser curl").Program("useradd")
	}
}
