package unitfile

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

const unitPath = "/usr/lib/systemd/system/a-b.service"

func load(files map[string]string) []*Service {
	return Load(slices.Collect(maps.Keys(files)), func(name string) ([]byte, bool) { return []byte(files[name]), true })
}

func TestUnitGivesItsCommandsAndEnvironment(t *testing.T) {
	got := load(map[string]string{unitPath: "\ufeff[Unit]\r\nDescription = Agent\r\n" + `[Service]
Environment="A=b c" D=100%% 'E=\x41'
ExecStartPre=-+/bin/a ; b
ExecStart=@/opt/agent name --text "two \"words\"" \
# a comment inside a continued line
  $$HOME
ExecStop=/opt/%i/stop
User=agent
KillMode=process
[Install]
WantedBy=multi-user.target
`})
	want := &Service{
		Manager: Systemd, Name: "a-b.service", Path: unitPath, Description: "Agent", User: "agent",
		Env: map[string]string{"A": "b c", "D": "100%", "E": "A"}, Resident: true, Enableable: true, SparesChildren: true,
		Install: Install{Present: true, WantedBy: []string{"multi-user.target"}},
		Commands: []Command{
			{Directive: "ExecStartPre", Program: "/bin/a", Optional: true, Privileged: true, Path: unitPath, Line: 5},
			{Directive: "ExecStartPre", Program: "b", Path: unitPath, Line: 5},
			{
				Directive: "ExecStart", Program: "/opt/agent", Args: []string{"--text", `two "words"`, "$HOME"},
				Path: unitPath, Line: 6,
			},
			{Directive: "ExecStop", Program: "/opt/%i/stop", Dynamic: true, Path: unitPath, Line: 9},
		},
	}
	if len(got) != 1 || !reflect.DeepEqual(got[0], want) {
		t.Errorf("got  %+v\nwant %+v", got[0], want)
	}
}

func TestDropInsApplyInOrder(t *testing.T) {
	got := load(map[string]string{
		unitPath:                "[Service]\nExecStart=/bin/old\nUser=first",
		unitPath + ".d/10.conf": "[Service]\nGroup=hidden",
		unitPath + ".d/30.conf": "[Service]\nUser=last",
		"/etc/systemd/system/a-b.service.d/10.conf":   "[Service]\nExecStart=\nExecStart=/bin/new",
		"/etc/systemd/system/a-.service.d/20.conf":    "[Service]\nUser=second\nWorkingDirectory=/srv",
		"/etc/systemd/system/other.service.d/40.conf": "[Service]\nUser=other",
		"/etc/systemd/user/a-b.service.d/50.conf":     "[Service]\nUser=other",
		"/usr/share/doc/a/example.service":            "[Service]\nExecStart=/bin/example",
	})
	if s := got[0]; len(got) != 1 || len(s.Commands) != 1 || s.Commands[0].Program != "/bin/new" || s.User != "last" ||
		s.Group != "" || s.WorkingDir != "/srv" {
		t.Errorf("got %d services, the first %+v", len(got), s)
	}
}

func TestDefectsAreWhatSystemdRefuses(t *testing.T) {
	fixtures.Need(t, "systemd-analyze")
	file := filepath.Join(t.TempDir(), "probe.service")
	for _, settings := range []string{
		"ExecStart=/bin/true", "ExecStart=true", "ExecStart=bin/true", "ExecStart=/bin/true\nExecStartPre=-bin/true", "",
		"ExecStart=/bin/true\nExecStart=/bin/true", "Type=oneshot\nExecStart=/bin/true\nExecStart=/bin/true",
		"ExecStart=/bin/true ; /bin/true", `ExecStart=/bin/true \; x`, `ExecStart=/bin/true ";" x`,
		`ExecStart=/bin/true "open`, "execstart=/bin/true",
		"ExecStop=/bin/true\nRemainAfterExit=yes", "ExecStart=/bin/true \\\n\nUser=root",
	} {
		text := "[Unit]\nDefaultDependencies=no\n[Service]\n" + settings + "\n"
		if err := os.WriteFile(file, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		output, refused := exec.CommandContext(t.Context(), "systemd-analyze", "verify", "--man=no", file).CombinedOutput()
		if defects := load(map[string]string{unitPath: text})[0].Defects; (len(defects) > 0) != (refused != nil) {
			t.Errorf("%q: we say %q, and systemd says %v: %s", settings, defects, refused, output)
		}
	}
}

const jobText = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
<key>Label</key><string>com.example.agent</string>
<key>Program</key><string>/opt/agent</string>
<key>ProgramArguments</key><array><string>name</string><string>a &amp; b</string></array>
<key>UserName</key><string>_agent</string>
<key>EnvironmentVariables</key><dict><key>A</key><string>b</string><key>N</key><integer>1</integer></dict>
<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
</dict></plist>`

func TestPlistGivesItsProgram(t *testing.T) {
	const name = "/Library/LaunchDaemons/agent.plist"
	want := &Service{
		Manager: Launchd, Name: "com.example.agent", Path: name, User: "_agent", Resident: true, Enableable: true,
		Env:      map[string]string{"A": "b", "N": ""},
		Commands: []Command{{Directive: "Program", Program: "/opt/agent", Args: []string{"a & b"}, Path: name}},
	}
	if got := load(map[string]string{name: jobText})[0]; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("[Service]\nExecStart=@/bin/a b 'c' \\\n \\x41 ; d\nEnvironment=\"A=%%\"")
	f.Add(jobText)
	f.Add("bplist00\xd1\x01\x02ULabelQa\x08\x0b\x11\x00\x00\x00\x00\x00\x00\x01\x01\x00\x00\x00\x00\x00\x00\x00\x03" +
		"\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x13")
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range load(map[string]string{unitPath: text, "/Library/LaunchDaemons/a.plist": text}) {
			if s.Resident && len(s.Commands) == 0 && len(s.Defects) == 0 && s.Manager == Systemd {
				t.Errorf("a sound, resident unit runs nothing: %+v", s)
			}
		}
	})
}
