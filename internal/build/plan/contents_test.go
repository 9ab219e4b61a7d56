package plan

import (
	"os"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
)

func TestContents(t *testing.T) {
	for name, c := range map[string]struct{ sources, contents, want string }{
		"a directory with a link to a directory and an empty one": {
			"t/real/a, t/link -> real, t/empty/", "{src: t, dst: /opt/x}",
			"/opt/x/ 0755, /opt/x/empty/ 0755, /opt/x/link -> real, /opt/x/real/ 0755, /opt/x/real/a 0644",
		},
		"a directory keeps its shape under a final slash": {
			"t/sub/a", "{src: t/, dst: /opt/x/}", "/opt/x/ 0755, /opt/x/sub/ 0755, /opt/x/sub/a 0644",
		},
		"a tree whose src is a link": {
			"real/a, t -> real", "{src: t, dst: /opt/x, type: tree}", "/opt/x/ 0755, /opt/x/a 0644",
		},
		"a link named directly": {
			"a, l -> a", "{src: l, dst: /x/l}, {src: l, dst: /x/c, type: config}", "/x/c 0644 config, /x/l -> a",
		},
		"config before a tree": {
			"t/a.conf", "{src: t/a.conf, dst: /etc/x/a.conf, type: config}, {src: t, dst: /etc/x, type: tree}",
			"/etc/x/ 0755, /etc/x/a.conf 0644 config",
		},
		"config after a tree": {
			"t/a.conf", "{src: t, dst: /etc/x, type: tree}, {src: t/a.conf, dst: /etc/x/a.conf, type: config}",
			"/etc/x/ 0755, /etc/x/a.conf 0644 config",
		},
		"a config pattern over a tree": {
			"t/a.conf, t/b", "{src: t, dst: /etc/x, type: tree}, {src: 't/*.conf', dst: /etc/x, type: config}",
			"/etc/x/ 0755, /etc/x/a.conf 0644 config, /etc/x/b 0644",
		},
		"config within a private tree": {
			"t/sub/a.conf, t/b", "{src: t, dst: /x, type: tree, file_info: {owner: u, mode: 600, dir_mode: 700}}, " +
				"{src: 't/**/*.conf', dst: /x, type: config}, {src: t/b, dst: /x/b, file_info: {owner: root}}",
			"/x/ 0700 u, /x/b 0600, /x/sub/ 0700 u, /x/sub/a.conf 0600 config u",
		},
		"a named file within a config tree": {
			"t/key", "{src: t, dst: /etc/x, type: config|tree}, {src: t/key, dst: /etc/x/key, file_info: {mode: 600}}",
			"/etc/x/ 0755, /etc/x/key 0600 config",
		},
		"a named directory within a tree": {
			"t/data/a", "{src: t, dst: /x, type: tree}, {dst: /x/data, type: dir, file_info: {mode: 750, owner: u}}",
			"/x/ 0755, /x/data/ 0750 u, /x/data/a 0644",
		},
		"a tree with an owner and a mode": {
			"t/sub/ 0700, t/sub/a 0755", "{src: t, dst: /opt/vendor/x, type: tree, file_info: {owner: u, mode: 0644}}",
			"/opt/vendor/ 0755, /opt/vendor/x/ 0755 u, /opt/vendor/x/sub/ 0755 u, /opt/vendor/x/sub/a 0644 u",
		},
		"dir_mode": {"t/a", "{src: t, dst: /x, type: tree, file_info: {dir_mode: 750}}", "/x/ 0750, /x/a 0644"},
		"a tree at the root": {
			"t/etc/sudoers.d/x, t/usr/share/man/man1/x.1, t/usr/lib/x/y", "{src: t, dst: /, type: tree, file_info: {owner: u}}",
			"/etc/sudoers.d/x 0644 u, /usr/lib/x/ 0755 u, /usr/lib/x/y 0644 u, /usr/share/man/man1/x.1 0644 u",
		},
		"only the product's own parents": {
			"t/a", "{src: t, dst: /usr/share/acme/data}, {src: t, dst: /var/lib/other/plugins/p}",
			"/usr/share/acme/ 0755, /usr/share/acme/data/ 0755, /usr/share/acme/data/a 0644, " +
				"/var/lib/other/plugins/p/ 0755, /var/lib/other/plugins/p/a 0644",
		},
		"disown_subtree": {
			"t/sub/a", "{src: t, dst: /opt/v/x, type: tree, disown_subtree: [/opt/v, opt/v/*]}",
			"/opt/v/x/sub/ 0755, /opt/v/x/sub/a 0644",
		},
		"special bits and the umask": {
			"t/drop/ 1777, t/open 0666, t/su 4755, a",
			"{src: t, dst: /x, type: tree}, {src: a, dst: /y, file_info: {mode: 4555}}",
			"/x/ 0755, /x/drop/ 1777, /x/open 0664, /x/su 4755, /y 4555",
		},
		"a pattern with one match":   {"t/sub/a", "{src: 't/**/*', dst: /x}", "/x/sub/ 0755, /x/sub/a 0644"},
		"the same with more matches": {"t/sub/a, t/b", "{src: 't/**/*', dst: /x/}", "/x/b 0644, /x/sub/ 0755, /x/sub/a 0644"},
		"a pattern for everything":   {"t/sub/a, t/.b", "{src: 't/**', dst: /x}", "/x/.b 0644, /x/sub/ 0755, /x/sub/a 0644"},
		"a deep pattern": {
			"t/sub/a.txt, t/sub/b", "{src: './t/**/*.txt', dst: /x, file_info: {owner: u}}",
			"/x/sub/ 0755 u, /x/sub/a.txt 0644 u",
		},
		"matches gathered by a slash": {
			"t/p/a.so, t/q/r/b.so", "{src: 't/**/*.so', dst: /usr/lib/}", "/usr/lib/a.so 0644, /usr/lib/b.so 0644",
		},
		"overlapping patterns":        {"t/a.txt", "{src: 't/*.txt', dst: /x/}, {src: 't/a*', dst: /x/}", "/x/a.txt 0644"},
		"a name that looks a pattern": {"[show].html, s.html", "{src: '[show].html', dst: /x/}", "/x/[show].html 0644"},
		"entries without content": {
			"a", "{dst: /x/d/, type: dir}, {src: ../a, dst: /x/l, type: symlink}", "/x/d/ 0755, /x/l -> ../a",
		},
	} {
		t.Run(name, func(t *testing.T) {
			sources(t, strings.Split(c.sources, ", ")...)
			for _, built := range planned(t, head+"contents: ["+c.contents+"]\n", Options{}) {
				owns(t, built, "/", strings.Split(c.want, ", ")...)
			}
		})
	}
}

func TestContentMistakes(t *testing.T) {
	sources(t, "a", "b", "t/a", "u/a", "lines/new\nline", "link/l -> elsewhere", "keys/sign.key", "pipes/")
	fixtures.Output(t, "mkfifo", "pipes/fifo")
	for contents, want := range map[string]string{
		"{src: pipes, dst: /x}":             `"pipes/fifo" is a FIFO`,
		"{src: pipes/fifo, dst: /x}":        `"pipes/fifo" is a FIFO`,
		"{src: lines, dst: /x, type: tree}": `"lines/new\nline" has a newline`,
		"{src: a, dst: /x}, {src: " +
			"b, dst: /x/y}": `"/x/y" lies beneath the file "/x"`,
		"{src: b, dst: /x/y}, " +
			"{src: a, dst: /x}": `the file "/x" is also a directory`,
		"{src: link, dst: /x}, {src: a, " +
			"dst: /x/l/y}": `the symlink "/x/l" is also a directory`,
		"{src: a, dst: /x}, {src: b, dst: /x}": `"/x" also comes from the entry on line 3`,
		"{src: t, dst: /x}, {src: u, dst: /x}": `"/x/a" also comes from`,
		"{src: '[tu]/a', dst: /x/}":            `"/x/a" also comes from`,
		"{src: a, dst: /usr/bin}":              `end dst with /`,
		"{src: keys, dst: /x}]\nrpm: {signature: {key_file: keys/sign.key}}\nsupports: [": `is a signing key`,
	} {
		t.Run(want, func(t *testing.T) { refused(t, head+"contents: ["+contents+"]\n", want) })
	}
}

func TestACopyOfASigningKeyIsNotPackaged(t *testing.T) {
	sources(t, "sign.key", "t/sameSz")
	fixtures.Check(t, os.WriteFile("t/copy", []byte("sign.key\n"), 0o644))
	fixtures.Output(t, "tar", "-cf", "t.tar", "t")
	for _, src := range []string{"t", "t.tar"} {
		refused(t, head+"bundle: {src: "+src+"}\nrpm: {signature: {key_file: sign.key}}\n", `t/copy" is a signing key`)
	}
}

func TestTheOutputIsNotPackaged(t *testing.T) {
	sources(t, "t/a", "t/dist/acme_1.0-1_amd64.deb", "t/dist/SHA256SUMS", "t/dist/manifest.json", "out -> t/dist")
	for _, src := range []string{"t", "'t/*'", "'t/**/*'"} {
		owns(t, planned(t, head+"contents: [{src: "+src+", dst: /opt/x}]\n", Options{OutputDir: "out"})[0], "/",
			"/opt/x/ 0755", "/opt/x/a 0644")
	}
	fixtures.Check(t, os.WriteFile("t/dist/app.js", nil, 0o644))
	for _, src := range []string{"t/dist", "'t/dist/*'"} {
		owns(t, planned(t, head+"contents: [{src: "+src+", dst: /opt/x}]\n", Options{OutputDir: "out"})[0], "/",
			"/opt/x/ 0755", "/opt/x/app.js 0644")
	}
}

func TestRolesInEachFormat(t *testing.T) {
	sources(t, "a", "t/.DS_Store", "t/._b", "t/b")
	built := planned(t, head+`targets: [linux/amd64, darwin/arm64]
macos: {identifier: com.example.acme}
contents:
  - {src: a, dst: /var/x/LICENSE, type: license}
  - {src: a, dst: /var/x/doc, type: doc}
  - {dst: /var/x/log, type: ghost}
  - {src: t, dst: /var/y, packager: pkg}
`, Options{})
	owns(t, built[0], "/var", "/var/x/LICENSE 0644 license", "/var/x/doc 0644 doc")
	owns(t, built[1], "/var", "/var/x/LICENSE 0644 license", "/var/x/doc 0644 doc", "/var/x/log 0644 ghost")
	owns(t, built[2], "/private/var", "/private/var/x/LICENSE 0644 license", "/private/var/x/doc 0644 doc",
		"/private/var/y/ 0755", "/private/var/y/b 0644")
}

func TestSiblings(t *testing.T) {
	sources(t, "a", "t/a")
	const recipe = head + "contents: [{src: t, dst: /opt/x}]\npackages:\n  - name: extra\n    contents: "
	refused(t, recipe+"[{src: a, dst: /opt/x/a}]\n", ":5:5: both acme and extra ship /opt/x/a")
	refused(t, recipe+"[{dst: /opt/x, type: dir, file_info: {owner: u}}]\n", "different modes or owners")
	built := planned(t, recipe+"[{src: a, dst: /opt/x/b}]\n", Options{})
	if got := fixtures.Output(t, "dpkg-deb", "-f", written(t, built[1]), "Depends"); got != "acme (= 1.0-1)\n" {
		t.Errorf("the split deb depends on %q", got)
	}
	if got := fixtures.Output(t, "rpm", "-qpR", written(t, built[3])); !strings.Contains(got, "acme = 1.0-1\n") {
		t.Errorf("the split rpm requires %q", got)
	}
}

func TestTwoTargetsWithOneFileName(t *testing.T) {
	sources(t)
	refused(t, head+"targets: [linux/arm6, linux/arm7]\n", "would both be written as acme_1.0-1_armhf.deb")
}

func TestOnlyWhatNfpmWouldFlattenGetsANote(t *testing.T) {
	sources(t, "t/opt/acme/a")
	for kind, want := range map[string]int{"tree": 0, "file": 1} {
		result, err := tryPlan(t, head+"contents: [{src: t, dst: /, type: "+kind+"}]\n", Options{})
		fixtures.Check(t, err)
		if len(result.Notes) != want {
			t.Errorf("%s: got %q", kind, result.Notes)
		}
	}
}
