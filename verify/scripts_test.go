package verify

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/artifact"
)

const (
	preinst  = artifact.PreInstall
	postinst = artifact.PostInstall
	prerm    = artifact.PreRemove
	postrm   = artifact.PostRemove
)

// scriptCase is one script in a package that ships /opt/acme/bin/tool and a directory /opt/acme/1.0.
type scriptCase struct {
	start func() *fixtures.Builder
	kind  artifact.ScriptKind
	body  string
	// want lists the findings, parted by "; ".
	want string
}

func macPkg() *fixtures.Builder { return fixtures.Pkg(artifact.AMD64, artifact.ARM64) }

func checkScripts(t *testing.T, cases map[string]scriptCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			pkg := c.start().Exec("/opt/acme/bin/tool", "#!/bin/sh\necho tool\n").File("/opt/acme/1.0/notes", "").
				Script(c.kind, c.body)
			given(t, pkg).want(findingsIn(c.want)...)
		})
	}
}

func findingsIn(findings string) []string {
	if findings == "" {
		return nil
	}
	return strings.Split(findings, "; ")
}

func TestScriptSyntax(t *testing.T) {
	deb, rpm, broken := fixtures.Deb, fixtures.RPM, "error script-syntax"
	checkScripts(t, map[string]scriptCase{
		"unclosed if":            {deb, postinst, "if true; then\necho\n", broken},
		"closed if":              {deb, postinst, "if true; then\necho\nfi\n", ""},
		"merge markers":          {rpm, postinst, "<<<<<<< HEAD\necho a\n=======\necho b\n>>>>>>> topic\n", broken},
		"markers in a document":  {rpm, postinst, "cat <<EOF\n<<<<<<< HEAD\nEOF\n", ""},
		"CRLF":                   {deb, postinst, "#!/bin/sh\r\necho\r\n", broken},
		"Latin-1 in a comment":   {deb, postinst, "# J\xf6rg\n", ""},
		"array under dash":       {deb, postinst, "a=(1 2)\n", broken},
		"array under bash":       {deb, postinst, "#!/bin/bash\na=(1 2)\n", ""},
		"array under rpm's sh":   {rpm, postinst, "a=(1 2)\n", ""},
		"array under a Mac's sh": {macPkg, postinst, "a=(1 2)\n", ""},
		"[[ under dash":          {deb, postinst, "if [[ -f /etc/x ]]; then echo; fi\n", broken},
		"== under dash":          {deb, postinst, `[ "$1" == configure ] || exit 0`, broken},
		"braces under dash":      {deb, postinst, "mkdir -p /var/lib/acme/{a,b}\n", broken},
		"find's braces":          {deb, postinst, "find /opt/acme -name '*.pyc' -exec rm {} +\n", ""},
		"source, perhaps":        {deb, postinst, "if [ -f /etc/x ]; then source /etc/x; fi\n", "warning script-syntax"},
		"source only under bash": {deb, postinst, `if [ -n "$BASH_VERSION" ]; then source /etc/x; fi`, ""},
		"an appended archive":    {deb, postinst, "exit 0\n)(\x00\xff", ""},
		"inside sh -c":           {deb, postinst, "sh -c 'if true'\n", broken},
		"Lua": {func() *fixtures.Builder {
			return rpm().With(func(_ *artifact.Artifact, pkg *artifact.Package) {
				pkg.Scripts = []artifact.Script{{Kind: preinst, Interpreter: []string{"<lua>"}, Body: []byte("if x then y() end")}}
			})
		}, postinst, "true", ""},
		"endless work": {
			deb, postinst, strings.Repeat("for i in 1 2 3 4 5 6 7 8 9; do ", 9) + ":" + strings.Repeat("; done", 9),
			"warning script-syntax",
		},
	})
	given(t, deb().Script(postinst, "echo\na=(1 2)\n")).want(broken).says("postinst:3", "/bin/sh is dash", "#!/bin/bash")

	polyglot := "#!/bin/sh\n'''exec' /bin/true \"$0\"\n' '''\nprint(1)\n"
	given(t, deb().Exec("/opt/acme/pip", polyglot).Script(postinst, "/opt/acme/pip check")).want()
	given(t, deb().Exec("/opt/acme/pip", "#!/bin/sh\nprint(1)\n").Script(postinst, "/opt/acme/pip check")).
		want(broken).says("/opt/acme/pip:2")
	given(t, withDaemon(deb(), "").Script(postinst, "fi\n"+politeRestart)).want(broken)

	changed := func(change func(*artifact.Script)) func(*artifact.Artifact, *artifact.Package) {
		return func(_ *artifact.Artifact, pkg *artifact.Package) { change(&pkg.Scripts[0]) }
	}
	given(t, macPkg().Script(postinst, "true")).want()
	given(t, macPkg().Script(postinst, "true").With(changed(func(s *artifact.Script) { s.Mode = 0o644 }))).
		want(broken).says("mode 0644")
	given(t, macPkg().Script(postinst, "true").With(changed(func(s *artifact.Script) { s.Body = []byte("true\n") }))).
		want(broken).says("no #! line")
}

func TestScriptWrongArgument(t *testing.T) {
	deb, rpm, wrong := fixtures.Deb, fixtures.RPM, "error script-wrong-argument"
	both := `case "$1" in configure|1) echo first ;; esac`
	checkScripts(t, map[string]scriptCase{
		"word in rpm":  {rpm, postinst, `if [ "$1" = configure ]; then echo; fi`, wrong},
		"word in deb":  {deb, postinst, `if [ "$1" = configure ]; then echo; fi`, ""},
		"count in deb": {deb, prerm, `if [ $1 -eq 0 ]; then echo; fi`, wrong},
		"count in rpm": {rpm, prerm, `if [ $1 -eq 0 ]; then echo; fi`, ""},
		"through a function": {
			rpm, prerm, "main() { action=$1; case $action in remove) echo ;; esac; }\nmain \"$@\"", wrong,
		},
		"both, in deb":        {deb, postinst, both, ""},
		"both, in rpm":        {rpm, postinst, both, ""},
		"both, one at a time": {rpm, prerm, `if [ "$1" = remove ] || [ "$1" = 0 ]; then echo; fi`, ""},
		"purge alone in rpm":  {rpm, postrm, `if [ "$1" = purge ]; then echo; fi`, ""},
		"another number":      {deb, postinst, `n=1; if [ "$n" -eq 0 ]; then echo; fi`, ""},
		"behind a test": {
			rpm, postinst, `if [ -f /etc/x ]; then [ "$1" = configure ] && echo; fi; true`, "warning script-wrong-argument",
		},
	})
}

func TestScriptUnsafeDelete(t *testing.T) {
	deb, unsafe := fixtures.Deb, "error script-unsafe-delete"
	purge := func(body string) string { return "[ \"$1\" = purge ] || exit 0\n" + body }
	checkScripts(t, map[string]scriptCase{
		"shared":            {deb, postrm, purge("rm -rf /opt"), unsafe},
		"own":               {deb, postrm, purge("rm -rf /opt/acme"), ""},
		"all in shared":     {deb, postrm, purge("rm -fR /var/log/*"), unsafe},
		"some in shared":    {deb, postrm, purge("rm -fR /var/log/acme*"), ""},
		"after cd":          {deb, postrm, purge("cd /usr/local && rm -r lib"), unsafe},
		"stray space":       {deb, postrm, purge("rm -rf /usr /lib/acme"), unsafe},
		"find":              {deb, postrm, purge("find /var/lib -delete"), unsafe},
		"choosy find":       {deb, postrm, purge("find /var/lib -name acme.db -delete"), ""},
		"never set":         {deb, postrm, purge(`rm -rf "$PREFIX/lib"`), unsafe},
		"set":               {deb, postrm, purge(`PREFIX=/opt/acme; rm -rf "$PREFIX/lib"`), ""},
		"never set, milder": {deb, postrm, purge(`rm -rf "$PREFIX/data"`), "warning script-unsafe-delete"},
		"from a command":    {deb, postrm, purge(`dir=$(cat /etc/acme/dir); rm -rf "$dir"/*`), unsafe},
		"required":          {deb, postrm, purge(`dir=$(date); rm -rf "${dir:?}"/*`), ""},
		"tested":            {deb, postrm, purge(`dir=$(cat /etc/acme/dir); [ -n "$dir" ] || exit 0; rm -rf "$dir"/*`), ""},
		"tested as a folder": {
			deb, postrm, purge(`dir=$(cat /etc/acme/dir); if [ -d "$dir" ]; then rm -rf "$dir"/*; fi`), "",
		},
		"the whole operand": {deb, postrm, purge(`dir=$(cat /etc/acme/dir); rm -rf "$dir"`), ""},
		"temporary":         {deb, postrm, purge(`dir=$(mktemp -d); rm -rf "$dir"/*`), ""},
		"under DPKG_ROOT":   {deb, postrm, purge(`rm -rf "$DPKG_ROOT/var/lib/acme"`), ""},
		"behind a test":     {deb, postrm, purge(`if [ -f /etc/x ]; then rm -rf /opt; fi`), "warning script-unsafe-delete"},
		"in a comment":      {deb, postrm, "# rm -rf /opt\necho 'rm -rf /opt'\ncat <<EOF\nrm -rf /opt\nEOF\n", ""},
		"never called":      {deb, postrm, "wipe() { rm -rf /opt; }\n", ""},
		"on a Mac":          {macPkg, preinst, `rm -rf "$3/Library/Application Support/$NAME"`, unsafe},
	})
	given(t, deb().Script(postrm, purge(`rm -rf "$PREFIX/lib"`))).
		says("postrm:3", `$1 is "purge"`, "deletes /lib", "$PREFIX: nothing sets it", "${NAME:?}")
}

func TestScriptInteractive(t *testing.T) {
	deb, asks := fixtures.Deb, "error script-interactive"
	checkScripts(t, map[string]scriptCase{
		"read":             {deb, postinst, "printf 'Server? '; read server", asks},
		"from the tty":     {fixtures.RPM, postinst, "echo x | read server </dev/tty", asks},
		"from a file":      {deb, postinst, "read server </etc/hostname", ""},
		"a loop's file":    {deb, postinst, "while read a; do read b; done </etc/passwd", ""},
		"a pipe":           {deb, postinst, "ls | while read name; do echo; done", ""},
		"after exec":       {deb, postinst, "exec </dev/null; read server", ""},
		"with a terminal":  {deb, postinst, "if [ -t 0 ]; then read server; fi", ""},
		"with a timeout":   {fixtures.RPM, postinst, "read -t 5 server", ""},
		"behind a test":    {deb, postinst, "date | grep -q Mon || read server", "warning script-interactive"},
		"on a new machine": {deb, postinst, "[ -f /etc/acme.conf ] || read server", asks},
		"passwd":           {deb, postinst, "passwd acme", asks},
		"passwd -l":        {deb, postinst, "passwd -l acme", ""},
	})
	setup := deb().Exec("/opt/acme/setup", "#!/bin/sh\n\nread key\n")
	given(t, setup.Script(postinst, "env A=1 /opt/acme/setup")).want(asks).says("/opt/acme/setup:3: read key")
}

func TestScriptToolMissing(t *testing.T) {
	deb, rpm := fixtures.Deb, fixtures.RPM
	const absent, early = "error script-tool-missing /opt/acme/bin/setup", "error script-tool-missing /opt/acme/bin/tool"
	withCommon := func() *fixtures.Builder { return deb().Depends("acme-common = 1.0-1") }
	checkScripts(t, map[string]scriptCase{
		"not shipped":      {deb, postinst, "/opt/acme/bin/setup --init", absent},
		"shipped":          {deb, postinst, "/opt/acme/bin/tool --init", ""},
		"wrapped":          {rpm, postinst, "home=/opt/acme; cd $home; nohup env A=1 sh -c 'exec bin/setup' &", absent},
		"sourced":          {deb, postinst, ". /opt/acme/bin/setup", absent},
		"given to a shell": {deb, postinst, "sh -e /opt/acme/bin/setup", absent},
		"tested for":       {deb, postinst, "[ -x /opt/acme/bin/setup ] || exit 0; /opt/acme/bin/setup", ""},
		"failure ignored": {
			deb, postinst, "/opt/acme/bin/setup || true", "warning script-tool-missing /opt/acme/bin/setup",
		},
		"failure fatal": {deb, postinst, "/opt/acme/bin/setup || exit 1", absent},
		"behind a test": {
			deb, postinst, "if date | grep -q Mon; then /opt/acme/bin/setup; fi",
			"warning script-tool-missing /opt/acme/bin/setup",
		},
		"through its own link": {
			deb, postinst, "cd /opt/acme; ln -sfn 1.0 new; mv -T new live; live/setup",
			"error script-tool-missing /opt/acme/live/setup",
		},
		"copied from":           {deb, postinst, "cp /opt/acme/bin/setup /usr/bin/acme", fails + " /opt/acme/bin/setup"},
		"copied if there":       {deb, postinst, "[ ! -f /opt/acme/bin/setup ] || cp /opt/acme/bin/setup /usr/bin/acme", ""},
		"copied by pattern":     {deb, postinst, "cp -r /opt/acme/bin/* /opt/acme/1.0/. /usr/bin/", ""},
		"copied first":          {deb, postinst, "cp /opt/acme/bin/tool /opt/acme/bin/setup; /opt/acme/bin/setup", ""},
		"unpacked first":        {deb, postinst, "tar -xf /opt/acme/1.0/notes -C /opt/acme; /opt/acme/bin/setup", ""},
		"made by a program":     {deb, postinst, "perl -e 1 /opt/acme/venv; /opt/acme/venv/bin/activate", ""},
		"another product's":     {deb, postinst, "/opt/other/bin/setup", "error script-tool-missing /opt/other/bin/setup"},
		"an unseen sibling's":   {withCommon, postinst, "/opt/acme/bin/setup", ""},
		"before unpacking":      {rpm, preinst, "/opt/acme/bin/tool stop", early},
		"before an upgrade":     {rpm, preinst, `if [ "$1" -gt 1 ]; then /opt/acme/bin/tool stop; fi`, ""},
		"after removal":         {deb, postrm, "/opt/acme/bin/tool forget", early},
		"before removal":        {deb, prerm, "/opt/acme/bin/tool forget", ""},
		"not executable":        {deb, postinst, "/opt/acme/1.0/notes", "error script-tool-missing /opt/acme/1.0/notes"},
		"made executable":       {deb, postinst, "chmod +x /opt/acme/1.0/notes; /opt/acme/1.0/notes", ""},
		"undeclared tool":       {deb, postinst, "jq . /etc/x", "error script-tool-missing"},
		"undeclared in an rpm":  {rpm, postinst, "jq . /etc/passwd", "warning script-tool-missing"},
		"declared tool":         {func() *fixtures.Builder { return deb().Depends("jq") }, postinst, "jq . /etc/x", ""},
		"undeclared language":   {deb, postinst, "#!/usr/bin/python3\nprint(1)\n", "error script-tool-missing"},
		"the same, through env": {deb, postinst, "#!/usr/bin/env python3\nprint(1)\n", "error script-tool-missing"},
		"declared language": {
			func() *fixtures.Builder { return deb().Depends("python3") }, postinst, "#!/usr/bin/python3\nprint(1)\n", "",
		},
		"tool tested for": {deb, postinst, "command -v jq >/dev/null || exit 0; jq . /etc/x", ""},
		"Linux's tool on a Mac": {
			macPkg, postinst, "useradd acme || exit 1", "error script-tool-missing",
		},
		"no helper": {macPkg, postinst, `"$(dirname "$0")/helper"`, "error script-tool-missing"},
		"a helper": {
			func() *fixtures.Builder { return macPkg().Script(artifact.PkgHelper, "true") }, postinst,
			`"$(dirname "$0")/helper"`, "",
		},
	})
	common := deb().Named("acme-common").Exec("/opt/acme/bin/other", "#!/bin/sh\n")
	given(t, withCommon().Script(postinst, "/opt/acme/bin/setup"), common).want(absent)
	given(t, withCommon().Script(postinst, "/opt/acme/bin/other"), common).want()

	launcher := "#!/bin/sh\nhere=$(dirname \"$(readlink -f \"$0\")\")\nexec \"$here/../../opt/acme/bin/setup\" \"$@\"\n"
	given(t, deb().Exec("/usr/bin/acme", launcher).Dir("/opt/acme/bin")).want(absent).says("/usr/bin/acme:3")
	given(t, deb().Exec("/usr/bin/acme", launcher).Exec("/opt/acme/bin/setup", "#!/bin/sh\n")).want()
}

func TestManyWarningsHideNoError(t *testing.T) {
	var script strings.Builder
	for i := range 3 * maxScriptFindings {
		fmt.Fprintf(&script, "/opt/acme/optional%d || true\n", i)
	}
	if got := given(t, fixtures.Deb().Script(postinst, script.String()+"/opt/acme/needed")).Count(Error); got != 1 {
		t.Errorf("got %d errors, want 1", got)
	}
}

func TestScriptSystemdUnguarded(t *testing.T) {
	deb, unguarded := fixtures.Deb, "warning script-systemd-unguarded"
	checkScripts(t, map[string]scriptCase{
		"set -e":            {deb, postinst, "set -e\nsystemctl daemon-reload\necho done", unguarded},
		"-e on the #! line": {deb, postinst, "#!/bin/sh -e\nsystemctl daemon-reload\necho done", unguarded},
		"no set -e":         {deb, postinst, "systemctl daemon-reload\necho done", ""},
		"last command":      {fixtures.RPM, postinst, "systemctl daemon-reload", unguarded},
		"or true":           {deb, postinst, "set -e\nsystemctl daemon-reload || true", ""},
		"or die": {
			deb, postinst, "die() { echo no; exit 1; }\nsystemctl daemon-reload || die\necho done", unguarded,
		},
		"running":        {deb, postinst, "set -e\nif [ -d /run/systemd/system ]; then systemctl daemon-reload; fi", ""},
		"only installed": {deb, postinst, "set -e\nif command -v systemctl; then systemctl daemon-reload; fi", unguarded},
		"its own probe": {
			deb, postinst, "set -e\nif grep -q systemd /proc/1/comm; then systemctl daemon-reload; fi", "",
		},
		"enable, undeclared": {deb, postinst, "set -e\nsystemctl enable systemd-networkd", unguarded},
		"enable, declared": {
			func() *fixtures.Builder { return deb().Depends("systemd") }, postinst, "set -e\nsystemctl enable systemd-networkd", "",
		},
	})
}

func TestScriptNotRepeatable(t *testing.T) {
	deb, once, fails := fixtures.Deb, "warning script-not-repeatable", "error script-not-repeatable"
	checkScripts(t, map[string]scriptCase{
		"useradd":            {deb, preinst, "set -e\nuseradd -r acme", fails},
		"getent first":       {deb, preinst, "set -e\ngetent passwd acme >/dev/null || useradd -r acme", ""},
		"failure ignored":    {deb, preinst, "useradd -r acme 2>/dev/null\nexit 0", ""},
		"mkdir":              {deb, postinst, "set -e\nmkdir /var/lib/acme", fails + " /var/lib/acme"},
		"mkdir -p":           {deb, postinst, "set -e\nmkdir -p /var/lib/acme", ""},
		"mkdir, tested":      {deb, postinst, "set -e\n[ -d /var/lib/acme ] || mkdir /var/lib/acme", ""},
		"ln":                 {deb, postinst, "set -e\nln -s /opt/acme/bin/tool /usr/bin/tool", fails + " /usr/bin/tool"},
		"ln -f":              {deb, postinst, "set -e\nln -sf /opt/acme/bin/tool /usr/bin/tool", ""},
		"rm, then ln":        {deb, postinst, "set -e\nrm -f /usr/bin/tool\nln -s /opt/acme/bin/tool /usr/bin/tool", ""},
		"append":             {deb, postinst, "echo x >>/etc/environment", once},
		"tee -a":             {deb, postinst, "echo x | tee -a /etc/environment", once},
		"append, tested":     {deb, postinst, "grep -q x /etc/environment || echo x >>/etc/environment", ""},
		"append to new file": {deb, postinst, "date >/etc/acme.env; echo b >>/etc/acme.env", ""},
		"append to a draft":  {deb, postinst, "echo a >>/etc/acme.new; mv /etc/acme.new /etc/acme.env", ""},
		"append to a log":    {deb, postinst, "date >>/var/log/acme", ""},
	})
}

func TestScriptNetworkAndTemporaryNames(t *testing.T) {
	rpm := fixtures.RPM
	checkScripts(t, map[string]scriptCase{
		"curl":           {rpm, postinst, "curl -fsS https://example.com/key", "warning script-network"},
		"curl, locally":  {rpm, postinst, "curl -fsS http://127.0.0.1:8080/reload", ""},
		"pip":            {rpm, postinst, "python3 -m pip install x || true", "warning script-network"},
		"pip, offline":   {rpm, postinst, "python3 -m pip install --no-index x || true", ""},
		"fixed name":     {rpm, postinst, "date >/tmp/acme.state", "warning script-tmp"},
		"pid":            {rpm, postinst, "cp /etc/passwd /var/tmp/acme.$$", "warning script-tmp"},
		"mktemp":         {rpm, postinst, `date >"$(mktemp /tmp/acme.XXXXXX)"`, ""},
		"own directory":  {rpm, postinst, "mkdir /tmp/acme.$$ && date >/tmp/acme.$$/x", ""},
		"only read":      {rpm, postinst, "cat </tmp/acme.state || :", ""},
		"a Mac's folder": {macPkg, postinst, "date >/private/tmp/acme.state", "warning script-tmp"},
	})
}

func TestSwapNotAtomic(t *testing.T) {
	deb := fixtures.Deb
	checkScripts(t, map[string]scriptCase{
		"ln -sf":    {deb, postinst, "ln -sf /opt/acme/1.0 /opt/acme/current", "error swap-not-atomic /opt/acme/current"},
		"relative":  {fixtures.RPM, postinst, "cd /opt/acme && ln -s -f 1.0 live", "error swap-not-atomic /opt/acme/live"},
		"ln -sfn":   {deb, postinst, "ln -sfn /opt/acme/1.0 /opt/acme/current", ""},
		"to a file": {deb, postinst, "ln -sf /opt/acme/bin/tool /opt/acme/tool", ""},
		"if absent": {deb, postinst, "[ -L /opt/acme/current ] || ln -sf 1.0 /opt/acme/current", ""},
		"perhaps": {
			deb, postinst, "if [ -f /etc/x ]; then ln -sf 1.0 /opt/acme/current; fi",
			"warning swap-not-atomic /opt/acme/current",
		},
		"rm, then ln": {
			deb, postinst, "rm -f /opt/acme/current\nln -s 1.0 /opt/acme/current", "warning swap-not-atomic /opt/acme/current",
		},
		"renamed over": {
			deb, postinst, "cd /opt/acme\nrm -f current.new\nln -s 1.0 current.new\nmv -T current.new current", "",
		},
	})
}
