package verify

import (
	"fmt"
	"path"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/shelleval"
)

var buildPath = Rule{ID: "build-path", Severity: Warning, check: func(p *pass) {
	report := func(entry *inventory.Entry, name, message, fix string) {
		if isBuildPath(name) && p.Find(name) == nil && !isMade(p, name) && !isSample(entry.Path) {
			p.reportFile(entry, Finding{Message: message, Evidence: []string{entry.Shipped + " names " + name}, Fix: fix})
		}
	}
	for _, entry := range p.Entries {
		switch {
		case entry.OpenSSLDir != "" && !setsCertificatePath(p):
			report(entry, entry.OpenSSLDir,
				"OpenSSL looks for its trusted certificates and its configuration in a directory of the build "+
					"machine, so elsewhere it trusts no server by default.",
				"Build OpenSSL with --openssldir set for the target, or set SSL_CERT_FILE and OPENSSL_CONF in `bundle.env`.")
		case strings.HasSuffix(entry.Path, "/pyvenv.cfg"):
			for line := range strings.Lines(string(entry.Text())) {
				if key, value, _ := strings.Cut(line, "="); strings.TrimSpace(key) == "home" {
					report(entry, strings.TrimSpace(value),
						"The virtual environment takes its standard library from a Python on the build machine, "+
							"so elsewhere it does not start.",
						"Ship a whole Python instead of a virtual environment, "+
							"or make the environment from the Python that the target has.")
				}
			}
		case strings.HasSuffix(entry.Path, ".pth"):
			for line := range strings.Lines(string(entry.Text())) {
				report(entry, strings.TrimSpace(line),
					"This adds a directory of the build machine to Python's search path, so elsewhere those modules are missing.",
					"Install the project into the tree, not in editable mode.")
			}
		}
	}
	for _, command := range wrapperCommands(p) {
		if script := p.Find(command.File); script != nil && isRelied(command) {
			report(script, string(command.Path),
				fmt.Sprintf("The wrapper runs %s, a path on the build machine, so elsewhere it fails.", command.Path),
				"Have the wrapper find the program from its own location, or by its installed path.")
		}
	}
}}

// wrapperCommands lists the programs and files, of known path, that the entry points' shell scripts run or source.
func wrapperCommands(p *pass) (commands []*shelleval.Command) {
	for _, line := range p.CommandLines() {
		written := map[shelleval.Word]bool{}
		for _, command := range line.Trace.Commands {
			written[command.Path] = written[command.Path] || command.Args[0] == shelleval.Writes
			runs := command.IsProgram() || command.Args[0] == shelleval.Sources
			if runs && command.Path.Known() && path.IsAbs(string(command.Path)) && !written[command.Path] {
				commands = append(commands, command)
			}
		}
	}
	return commands
}

// setsCertificatePath reports whether any command or service tells OpenSSL where to look.
var setsCertificatePath = shared(func(p *pass) bool {
	for _, line := range p.CommandLines() {
		for _, command := range line.Trace.Commands {
			if env := command.Env(); env["SSL_CERT_FILE"] != "" || env["SSL_CERT_DIR"] != "" {
				return true
			}
		}
	}
	return false
})
