package rpm

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/sassoftware/go-rpmutils"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
	"github.com/pkgtool/pkgtool/internal/system"
)

const maxTriggers = 10_000

func readMetadata(h *headers) (*artifact.Package, error) {
	built, _ := h.number(rpmutils.BUILDTIME)
	pkg := &artifact.Package{
		Name:    h.string(rpmutils.NAME),
		Version: artifact.Version{Upstream: h.string(rpmutils.VERSION), Release: h.string(rpmutils.RELEASE)},
		Arch:    system.CodeArch(h.string(rpmutils.ARCH)),

		Maintainer: h.string(rpmutils.PACKAGER), Description: h.string(rpmutils.DESCRIPTION),
		Homepage: h.string(rpmutils.URL),
		License:  h.string(rpmutils.LICENSE), Vendor: h.string(rpmutils.VENDOR),
		BuildTime: time.Unix(int64(uint32(built)), 0).UTC(),
		Files:     artifact.NewTree(),
		RPM: artifact.RPMFields{
			Arch: h.string(rpmutils.ARCH), BuildHost: h.string(rpmutils.BUILDHOST), Group: h.string(rpmutils.GROUP),
			Summary: h.string(rpmutils.SUMMARY), Packager: h.string(rpmutils.PACKAGER), Prefixes: h.strings(tagPrefixes),
		},
	}
	if epoch, set := h.number(rpmutils.EPOCH); set {
		pkg.Version.Epoch = strconv.FormatUint(epoch, 10)
	}
	if pkg.Name == "" || pkg.Version.Upstream == "" {
		return nil, errors.New("the header lacks a name or version")
	}
	for _, tags := range scriptTags {
		// A script with no body is a program that rpm runs by itself, such as ldconfig.
		if body, program := h.string(tags.body), h.strings(tags.program); body != "" || len(program) > 0 {
			pkg.Scripts = append(pkg.Scripts, newScript(tags.kind, tags.name, body, program))
		}
	}
	return pkg, cmp.Or(readRelations(h, pkg), readTriggers(h, pkg), h.err)
}

func newScript(kind artifact.ScriptKind, name, body string, program []string) artifact.Script {
	if at(program, 0) == "" {
		program = []string{"/bin/sh"}
	}
	return artifact.Script{Kind: kind, Name: name, Interpreter: program, Body: []byte(body)}
}

func readRelations(h *headers, pkg *artifact.Package) error {
	for _, tags := range []struct {
		kind                 artifact.RelationKind
		name, flags, version int
	}{
		{artifact.Depends, rpmutils.REQUIRENAME, rpmutils.REQUIREFLAGS, rpmutils.REQUIREVERSION},
		{artifact.Recommends, rpmutils.RECOMMENDNAME, rpmutils.RECOMMENDFLAGS, rpmutils.RECOMMENDVERSION},
		{artifact.Suggests, rpmutils.SUGGESTNAME, rpmutils.SUGGESTFLAGS, rpmutils.SUGGESTVERSION},
		{artifact.Provides, rpmutils.PROVIDENAME, rpmutils.PROVIDEFLAGS, rpmutils.PROVIDEVERSION},
		{artifact.Conflicts, rpmutils.CONFLICTNAME, rpmutils.CONFLICTFLAGS, rpmutils.CONFLICTVERSION},
		{artifact.Replaces, rpmutils.OBSOLETENAME, rpmutils.OBSOLETEFLAGS, rpmutils.OBSOLETEVERSION},
	} {
		flags, versions, count := h.ints(tags.flags), h.strings(tags.version), len(pkg.Relations)
		for i, name := range h.strings(tags.name) {
			if count += 1 + strings.Count(name, " or "); count > unpack.MaxRelations {
				return fmt.Errorf("it has more than the limit of %d relations", unpack.MaxRelations)
			}
			// These ask for features of rpm itself, not for packages.
			if feature, found := strings.CutPrefix(name, "rpmlib("); found {
				pkg.RPM.Features = append(pkg.RPM.Features, strings.TrimSuffix(feature, ")"))
				continue
			}
			relation := artifact.Relation{Kind: tags.kind, AnyOf: alternatives(name)}
			if operator := operators[at(flags, i)&senseComparison]; operator != "" && at(versions, i) != "" {
				relation.AnyOf = []artifact.Requirement{{Name: name, Operator: operator, Version: versions[i]}}
			}
			if tags.kind == artifact.Depends {
				relation.Kind = requirementKind(at(flags, i))
			}
			pkg.Relations = append(pkg.Relations, relation)
		}
	}
	return nil
}

func requirementKind(flags uint32) artifact.RelationKind {
	switch {
	case flags&(rpmutils.RPMSENSE_SCRIPT_PRE|rpmutils.RPMSENSE_PREREQ) != 0:
		return artifact.PreDepends
	case flags&rpmutils.RPMSENSE_SCRIPT_POST != 0:
		return artifact.PostDepends
	}
	return artifact.Depends
}

// alternatives splits "(a or b >= 1)". Any other boolean dependency stays whole.
func alternatives(name string) []artifact.Requirement {
	whole := []artifact.Requirement{{Name: name}}
	if !strings.HasPrefix(name, "(") || !strings.HasSuffix(name, ")") {
		return whole
	}
	var choices []artifact.Requirement
	for choice := range strings.SplitSeq(name[1:len(name)-1], " or ") {
		words := strings.SplitN(strings.TrimSpace(choice), " ", 4)
		switch {
		case words[0] == "" || words[0][0] == '(':
			return whole
		case len(words) == 1:
			choices = append(choices, artifact.Requirement{Name: words[0]})
		case len(words) == 3 && words[1] != "" && strings.Trim(words[1], "<=>") == "":
			choices = append(choices, artifact.Requirement{Name: words[0], Operator: words[1], Version: words[2]})
		default:
			return whole
		}
	}
	return choices
}

// readTriggers names each script as a spec file would, by its first condition.
func readTriggers(h *headers, pkg *artifact.Package) error {
	for _, tags := range []struct {
		prefix                               string
		bodies, programs, name, index, flags int
	}{
		{
			"%trigger", rpmutils.TRIGGERSCRIPTS, rpmutils.TRIGGERSCRIPTPROG, rpmutils.TRIGGERNAME,
			rpmutils.TRIGGERINDEX, rpmutils.TRIGGERFLAGS,
		},
		{"%filetrigger", 5066, 5067, 5069, 5070, 5072},
		{"%transfiletrigger", 5076, 5077, 5079, 5080, 5082},
	} {
		bodies, programs, names, flags := h.strings(tags.bodies), h.strings(tags.programs), h.strings(tags.name),
			h.ints(tags.flags)
		if max(len(bodies), len(names)) > maxTriggers {
			return fmt.Errorf("it has more than the limit of %d triggers", maxTriggers)
		}
		conditions, indexes := map[uint32]string{}, h.ints(tags.index)
		for i, name := range names {
			if script := at(indexes, i); conditions[script] == "" {
				conditions[script] = triggerEvent(at(flags, i)) + " -- " + name
			}
		}
		for i, body := range bodies {
			pkg.Scripts = append(pkg.Scripts,
				newScript(artifact.RPMTrigger, tags.prefix+conditions[uint32(i)], body, []string{at(programs, i)}))
		}
	}
	return nil
}

func triggerEvent(flags uint32) string {
	switch {
	case flags&rpmutils.RPMSENSE_TRIGGERPREIN != 0:
		return "prein"
	case flags&rpmutils.RPMSENSE_TRIGGERUN != 0:
		return "un"
	case flags&rpmutils.RPMSENSE_TRIGGERPOSTUN != 0:
		return "postun"
	}
	return "in"
}
