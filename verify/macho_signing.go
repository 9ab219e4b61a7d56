package verify

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

var signatureInvalid = Rule{ID: "signature-invalid", Severity: Error, OS: artifact.Darwin, check: func(p *pass) {
	const fix = "Sign it after the last edit. `bundle.relocate: true` signs it ad hoc, " +
		"as does `codesign --force --sign -`."
	for entry, image := range p.loadedCode() {
		switch signature := image.MachO.Signature; {
		case signature == nil && p.Arch == artifact.ARM64:
			p.reportCode(entry, Finding{
				Message:  "This is unsigned, and Apple silicon runs no unsigned arm64 code.",
				Evidence: []string{entry.Shipped + " has no LC_CODE_SIGNATURE"},
				Fix:      fix,
			})
		case signature != nil && signature.Fault != "":
			p.reportCode(entry, Finding{
				Message:  "This was changed after it was signed, so macOS kills the process that loads it.",
				Evidence: []string{entry.Shipped + ": " + signature.Fault},
				Fix:      fix,
			})
		}
	}
}}

const (
	entitlementAnyLibrary = "com.apple.security.cs.disable-library-validation"
	entitlementDebug      = "com.apple.security.get-task-allow"
)

var libraryValidation = Rule{ID: "library-validation", Severity: Error, OS: artifact.Darwin, check: func(p *pass) {
	for u := range p.uses() {
		if u.run.Main == nil || u.image == u.run.Main || u.run.Plugin && !u.run.HostKnown {
			continue
		}
		program, library := u.run.Main.Code.MachO.Signature, u.image.Code.MachO.Signature
		if !validatesLibraries(u.run.Main) ||
			library != nil && program.Team != "" && library.Team == program.Team && !library.AdHoc {
			continue
		}
		p.reportCode(u.entry, Finding{
			Message: "A hardened program loads this, " +
				"but only code signed by the program's own team may join its process, so the load fails.",
			Evidence: []string{
				fmt.Sprintf("%s is %s; %s is %s", u.entry.Shipped, signedBy(library), u.run.Main.File.Path, signedBy(program)),
			},
			Fix: "Sign both with one Developer ID, or give the program the entitlement " + entitlementAnyLibrary + ".",
		})
	}
}}

// validatesLibraries reports whether a program, which may be nil, loads only its team's code.
func validatesLibraries(program *dynlink.Image) bool {
	if program == nil || program.Code.MachO.Signature == nil {
		return false
	}
	signature := program.Code.MachO.Signature
	return signature.LibraryValidation || signature.Hardened && !signature.Entitled(entitlementAnyLibrary)
}

func signedBy(signature *objfile.Signature) string {
	switch {
	case signature == nil:
		return "unsigned"
	case signature.AdHoc:
		return "signed ad hoc"
	}
	return "signed by team " + cmp.Or(signature.Team, "(none)")
}

var notaryReady = Rule{ID: "notary-ready", Severity: Error, OS: artifact.Darwin, OptIn: true, check: func(p *pass) {
	const refusal = "Apple's notary service will refuse the package: "
	for _, a := range p.Artifacts {
		if fault := installerNotaryFault(a.Signature); p.System.Installs() && fault != "" {
			p.report(a, Finding{
				Message:  refusal + fault + ".",
				Evidence: []string{"signer: " + cmp.Or(a.Signature.Signer, "none")},
				Fix:      "Set `macos.sign.installer` to a Developer ID Installer identity, and `macos.sign.timestamp_url`.",
			})
		}
	}
	// The service reads every slice, test data included.
	for _, entry := range p.Entries {
		if entry.Object == nil {
			continue
		}
		for _, image := range entry.Object.Images {
			if fault, fix := codeNotaryFault(image); fault != "" {
				p.reportFile(entry, Finding{
					Message: refusal + fault + ".", Fix: fix,
					Evidence: []string{fmt.Sprintf("%s (%s) is %s", entry.Shipped, image.Arch, signedBy(image.MachO.Signature))},
				})
			}
		}
	}
}}

func installerNotaryFault(signature artifact.Signature) string {
	switch {
	case signature.Status == artifact.Unsigned, !strings.HasPrefix(signature.Signer, "Developer ID Installer"):
		return "it is not signed with a Developer ID Installer certificate"
	case !signature.Timestamped:
		return "its signature has no trusted timestamp"
	}
	return ""
}

func codeNotaryFault(image *objfile.Image) (fault, fix string) {
	const sign = "Set `macos.sign.application` to a Developer ID Application identity, and `macos.sign.timestamp_url`."
	if image.MachO == nil {
		return "", ""
	}
	switch signature := image.MachO.Signature; {
	case signature == nil || !signature.DeveloperID:
		return "this code is not signed with a Developer ID Application certificate", sign
	case !signature.Timestamped:
		return "this code's signature has no trusted timestamp", sign
	case image.Kind == objfile.Executable && !signature.Hardened:
		return "this program does not use the hardened runtime", sign
	case signature.Entitled(entitlementDebug):
		return "this code lets any debugger attach", "Remove the entitlement " + entitlementDebug + "."
	case image.MachO.ForMacOS() && image.MachO.SDK < system.V(10, 9):
		return "this code was built with an SDK older than 10.9, or does not say which", "Build it again with a current SDK."
	}
	return "", ""
}
