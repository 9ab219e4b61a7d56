//go:build linux

package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/rehearse"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox/sandboxtest"
)

// tcpAgent runs as a user of its own, and is probed over TCP, which rpm 4.20's scripts cannot reach.
// Every Debian root has Perl.
var tcpAgent = sample{
	recipe: stageBundle + `
users: [{name: stage}]
verify: {waive: [{rule: interpreter-missing, reason: On these roots rpm does not know of Perl}]}
services: [{name: stage, command: [stage-daemon], user: stage, health: {command: [stage-probe], stable_for: 3s}}]
`,
	daemon: `#!/usr/bin/perl
use IO::Socket::INET;
my $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:7070", Listen => 5, ReuseAddr => 1) or die $!;
$server->accept while 1;
`,
	probe: `#!/usr/bin/perl
use IO::Socket::INET;
$> != 0 or die "the probe runs as root";
IO::Socket::INET->new("127.0.0.1:7070") or die $!;
`,
}

// TestRehearsalOnEachRoot uses the roots that $PKGTOOL_SUITES names, in which "host" is this machine's own.
func TestRehearsalOnEachRoot(t *testing.T) {
	sandboxtest.Need(t)
	for suite := range strings.FieldsSeq(cmp.Or(os.Getenv("PKGTOOL_SUITES"), "host trixie")) {
		managers := []string{"apt", "dnf", "zypper", "rpm"}
		if suite == "sid" {
			managers = append(managers, "dnf5")
		}
		for _, manager := range managers {
			t.Run(suite+"/"+manager, func(t *testing.T) {
				t.Parallel()
				rehearseWith(t, rootOf(t, suite, manager), manager)
			})
		}
	}
}

func rootOf(t *testing.T, suite, manager string) string {
	if suite == "host" {
		fixtures.Need(t, manager, "perl")
		return "/"
	}
	cached := filepath.Join(fixtures.Must(os.UserCacheDir())(t), "pkgtool", "roots")
	root := filepath.Join(cmp.Or(os.Getenv("PKGTOOL_ROOTS"), cached), suite)
	if _, err := os.Stat(root); err != nil {
		fixtures.Missing(t, "the root "+root+" (make roots)")
	}
	return root
}

func rehearseWith(t *testing.T, root, manager string) {
	format, flags := "rpm", []string{"--root", root, "--manager", manager}
	if manager == "apt" {
		format = "deb"
	}
	from := tcpAgent.build(t, format, "1.0")
	r := rehearsed(t, 0, from, tcpAgent.build(t, format, "2.0"), flags...)
	r.wantServices("upgrade", "stage=2.0-1")
	if strings.TrimSuffix(r.Manager, "-get") != manager {
		t.Errorf("it ran %s", r.Manager)
	}
	for _, step := range r.Steps {
		if strings.Contains(step.Log, "daemon-reload") {
			t.Errorf("systemd asked for a reload during the %s", step.Name)
		}
	}

	broken := tcpAgent
	broken.daemon = "#!/bin/sh\nexit 1\n"
	r = rehearsed(t, 1, from, broken.build(t, format, "2.0"), flags...)
	r.wantReasons("upgrade", rehearse.Rejected, rehearse.WrongVersion)
	r.wantText("2.0-1 failed: stage crashed")
	r.wantText("rolled back to 1.0-1")
	r.wantServices("upgrade", "stage=1.0-1")
	r.wantReasons("downgrade")
	r.wantReasons("remove")
}
