package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

var unreadable = Rule{ID: "unreadable", Severity: Error, check: func(p *pass) {
	if err := p.Unfollowed(); err != nil {
		p.report(nil, Finding{
			Severity: Warning, Evidence: []string{err.Error()},
			Message: "Some of the shipped shell scripts were not followed, so what they run has not been checked.",
			Fix:     "Test those commands on an installed system, and waive this finding.",
		})
	}
	reportDefects(p, artifact.Corrupt, Finding{
		Message: "The content disagrees with what the package records about it, " +
			"so it was damaged or changed after the build.",
		Fix: "Build the package again, and check whatever copied or edited it.",
	})
	for _, entry := range p.Entries {
		switch {
		case entry.Err != nil:
			finding := Finding{
				Message:  "This code is damaged, or past a limit, so no other rule could check it.",
				Evidence: []string{entry.Shipped + ": " + entry.Err.Error()},
				Fix:      "Replace the file. If it is test data that is broken on purpose, leave it out or waive it.",
			}
			if isSample(entry.Path) {
				finding.Severity = Warning
			}
			p.reportFile(entry, finding)
		case entry.Modules != nil && entry.Modules.Skipped != nil && p.Loader() != system.LdSo:
			p.reportFile(entry, Finding{
				Severity: Warning,
				Message:  "Part of this could not be opened, so any modules in it were not searched for libraries of the host.",
				Evidence: []string{entry.Shipped + ": " + entry.Modules.Skipped[0]},
				Fix:      "Replace the file if it is damaged. If it holds no code, waive it.",
			})
		case p.Format == artifact.Dir && entry.Kind == artifact.Regular && inventory.NamedAsPackage(entry.Path) &&
			entry.Modules == nil && !isSample(entry.Path):
			p.reportFile(entry, Finding{
				Severity: Warning,
				Message: "The directory has no package at its top, so it was checked as a payload, " +
					"and the packages deeper in it were not opened.",
				Fix: "To check those packages, name them or the directories that hold them.",
			})
		}
	}
}}

func reportDefects(p *pass, kind artifact.DefectKind, finding Finding) {
	for _, a := range p.Artifacts {
		for _, defect := range a.Defects {
			if defect.Kind == kind {
				finding.Paths, finding.Evidence = []string{defect.Path}, []string{defect.Path + ": " + defect.Detail}
				p.report(a, finding)
			}
		}
	}
}

// unreadArtifact is the finding for an artifact that the rules did not see through. No waiver covers it.
func unreadArtifact(path string, cause error) Finding {
	return Finding{
		Rule:     unreadable.ID,
		Severity: Error,
		Artifact: path,
		Message:  "This could not be read through, so it has not been checked.",
		Evidence: []string{strings.TrimPrefix(cause.Error(), path+": ")},
		Fix:      "Check the path, and that the file is complete. If it is damaged, build it again.",
	}
}

// unexaminedArtifact is the finding for an artifact that was read, but that the rules
// have no way to judge. No waiver covers it.
func unexaminedArtifact(a *inventory.Artifact) Finding {
	why := "it holds no package"
	switch s := system.Of(a.Format); {
	case !s.Installs() && !a.Format.IsBare():
		why = fmt.Sprintf("no package system is described for %s files", a.Format)
	case !hasRulesFor(s.OS.Name):
		why = fmt.Sprintf("no rule is written for %s", s.OS.Name)
	}
	return Finding{
		Rule:     unreadable.ID,
		Severity: Error,
		Artifact: a.Path,
		Message:  "The rules could not examine this, so it has not been checked.",
		Evidence: []string{why},
		Fix:      "Leave it out of the run, and check it in some other way.",
	}
}

var packageSignature = Rule{ID: "package-signature", Severity: Error, check: func(p *pass) {
	// These have rpm 4.14 or older.
	refusing := systemsWhere(p, func(release system.OSRelease) bool {
		return release.Family == "sles" || slices.Contains([]string{"el-7", "el-8", "amazonlinux-2"}, release.Name)
	})
	for _, a := range p.Artifacts {
		finding := Finding{Fix: "Sign the package with a key from the keyring, as the last step of the build."}
		switch status := a.Signature.Status; {
		case status == artifact.Broken:
			finding.Message = "The signature does not match the package, which was damaged or changed after it was signed."
			finding.Fix = "Build and sign the package again, and change nothing afterwards."
		case len(refusing) > 0 && a.Packages[0].RPM.SignedWithEdDSA:
			finding.Message = fmt.Sprintf("The package is signed with an Ed25519 key, "+
				"which the rpm of %s cannot check, so it is refused there.", listed(refusing))
			finding.Fix = "Sign with an RSA key."
		case len(p.options.Keyring) == 0, status == artifact.Trusted:
			continue
		case !p.System.Installs():
			finding.Message = fmt.Sprintf("A keyring was given, but a %s cannot carry a package signature.", a.Format)
			finding.Fix = "Verify the signed packages instead, or leave out --keyring."
		case status == artifact.Unsigned:
			finding.Message = "The package is not signed, so a machine that checks signatures refuses it."
		default:
			finding.Message = "The package is signed, but not by a key in the keyring, " +
				"so a machine that trusts only those keys refuses it."
		}
		if a.Signature.Signer != "" {
			finding.Evidence = append(finding.Evidence, "signed by "+a.Signature.Signer)
		}
		if a.Signature.Detail != "" {
			finding.Evidence = append(finding.Evidence, a.Signature.Detail)
		}
		p.report(a, finding)
	}
}}

var pathUnsafe = Rule{ID: "path-unsafe", Severity: Error, check: func(p *pass) {
	reportDefects(p, artifact.UnsafePath, Finding{
		Message: "Unpacking this entry would write outside the package's own paths, or over another of its entries.",
		Fix:     "List each path once, without \"..\", and put nothing beneath a link or a file.",
	})
	for _, clash := range p.Clashes {
		p.reportFile(clash, Finding{
			Message: "Two of the package's paths are one file once the system's own links are followed, " +
				"so one overwrites the other.",
			Evidence: []string{fmt.Sprintf("%s and %s are both %s", clash.Shipped, p.Get(clash.Path).Shipped, clash.Path)},
			Fix:      "Ship only one of the two.",
		})
	}
}}

var compressionUnsupported = Rule{ID: "compression-unsupported", Severity: Error, check: func(p *pass) {
	if !p.System.Installs() {
		return
	}
	for _, a := range p.Artifacts {
		for _, stream := range a.Streams {
			evidence := []string{fmt.Sprintf("%s is compressed with %s", stream.Member, stream.Codec)}
			if fault := streamFault(p.System, stream); fault != "" {
				p.report(a, Finding{
					Message: fault, Evidence: evidence, Fix: "Compress it as one gzip stream, which every system reads.",
				})
			}
			refusing := systemsWhere(p, func(release system.OSRelease) bool { return !release.Unpacks(stream.Codec) })
			if len(refusing) > 0 {
				p.report(a, Finding{
					Message: fmt.Sprintf("The package does not install on %s, where %s cannot be unpacked.",
						listed(refusing), stream.Codec),
					Evidence: evidence,
					Fix:      "Compress it with gzip, or take those systems out of `supports`.",
				})
			}
		}
	}
}}

// streamFault says why no release of a package manager reads a stream, or returns "".
func streamFault(s *system.PackageSystem, stream artifact.Stream) string {
	switch codec := stream.Codec; {
	case strings.HasPrefix(stream.Member, "control") && slices.Contains(s.Unpacking.RefusedControlCodecs, codec):
		return fmt.Sprintf("%s refuses the package: it reads no control archive in %s.", s.Manager, codec)
	case stream.Parts > 1 && slices.Contains(s.Unpacking.FirstStreamOnly, codec):
		return fmt.Sprintf("The install fails part-way: several %s streams are joined together, "+
			"and %s reads only the first.", codec, s.Manager)
	}
	return ""
}
