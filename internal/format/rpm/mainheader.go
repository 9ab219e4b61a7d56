package rpm

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/sassoftware/go-rpmutils"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/format/compress"
	"github.com/pkgtool/pkgtool/internal/format/nfpmmeta"
)

// mainHeader is nfpm's header, to which the rest is added.
type mainHeader struct{ builder }

func newMainHeader(bare []byte, pkg *artifact.Package) (mainHeader, error) {
	from, err := readHeaders(bytes.NewReader(bare), int64(len(bare)))
	if err != nil {
		return mainHeader{}, err
	}
	h := mainHeader{builder{}}
	h.set(tagI18NTable, rpmutils.RPM_STRING_ARRAY_TYPE).addString("C")
	h.set(rpmutils.REQUIRENAME, rpmutils.RPM_STRING_ARRAY_TYPE)
	h.set(rpmutils.REQUIREVERSION, rpmutils.RPM_STRING_ARRAY_TYPE)
	h.set(rpmutils.REQUIREFLAGS, rpmutils.RPM_INT32_TYPE)
	for _, entry := range from.index {
		switch tag := int(entry.Tag); {
		case tag <= tagI18NTable:
		case numberSizes[entry.Type] == 0:
			h.set(tag, entry.Type).addString(from.strings(tag)...)
		default:
			h.set(tag, entry.Type)
			for _, value := range from.longs(tag) {
				h.builder[tag].addNumber(int64(value))
			}
		}
	}
	h.completeRelations(pkg)
	h.setInterpreters(pkg)
	return h, from.err
}

func (h mainHeader) require(requirement artifact.Requirement, flags int) {
	if requirement.Operator != "" {
		flags |= slices.Index(operators[:], requirement.Operator)
	}
	h.builder[rpmutils.REQUIRENAME].addString(requirement.Name)
	h.builder[rpmutils.REQUIREVERSION].addString(requirement.Version)
	h.builder[rpmutils.REQUIREFLAGS].addNumber(int64(flags))
}

// requireFeature makes an rpm that lacks a feature say so, instead of misreading the package.
func (h mainHeader) requireFeature(feature, since string) {
	if name := "rpmlib(" + feature + ")"; !bytes.Contains(h.builder[rpmutils.REQUIRENAME].data, []byte(name)) {
		h.require(artifact.Requirement{Name: name, Operator: "<=", Version: since}, senseRPMLib)
	}
}

func (h mainHeader) completeRelations(pkg *artifact.Package) {
	versions, boolean := pkg.Version.String(), false
	for _, relation := range pkg.Relations {
		requirement := nfpmmeta.RPMRequirement(relation)
		if relation.Kind == artifact.PreDepends {
			h.require(requirement, rpmutils.RPMSENSE_SCRIPT_PRE)
		}
		versions += requirement.Version
		boolean = boolean || strings.HasPrefix(requirement.Name, "(")
	}
	if boolean {
		h.requireFeature("RichDependencies", "4.12.0-1")
	}
	if strings.Contains(versions, "~") {
		h.requireFeature("TildeInVersions", "4.10.0-1")
	}
	if strings.Contains(versions, "^") {
		h.requireFeature("CaretInVersions", "4.15.0-1")
	}
}

// setInterpreters replaces the /bin/sh that nfpm gives every script.
func (h mainHeader) setInterpreters(pkg *artifact.Package) {
	for _, tags := range scriptTags {
		script, _ := pkg.Script(tags.kind)
		switch interpreter := interpreterOf(script); {
		case len(interpreter) > 1:
			h.set(tags.program, rpmutils.RPM_STRING_ARRAY_TYPE).addString(interpreter...)
			h.requireFeature("ScriptletInterpreterArgs", "4.0.3-1")
		case len(interpreter) == 1:
			h.setString(tags.program, interpreter[0])
			if interpreter[0] == "<lua>" {
				h.requireFeature("BuiltinLuaScripts", "4.2.2-1")
			}
		}
	}
}

// interpreterOf falls back on the script's first line, which rpm itself takes
// for a comment. It splits that as Linux does: a program, and at most one argument.
func interpreterOf(script artifact.Script) []string {
	rest, found := bytes.CutPrefix(script.Body, []byte("#!"))
	if len(script.Interpreter) > 0 || !found {
		return script.Interpreter
	}
	line, _, _ := strings.Cut(string(rest), "\n")
	line = strings.TrimSpace(line)
	if gap := strings.IndexAny(line, " \t"); gap >= 0 {
		return []string{line[:gap], strings.TrimSpace(line[gap:])}
	}
	return strings.Fields(line)
}

func (h mainHeader) describePayload(how artifact.Compression, digest []byte) {
	h.set(rpmutils.PAYLOADDIGEST, rpmutils.RPM_STRING_ARRAY_TYPE).addString(hex.EncodeToString(digest))
	h.set(rpmutils.PAYLOADDIGESTALGO, rpmutils.RPM_INT32_TYPE).addNumber(rpmutils.HASH_SHA256)
	h.setString(rpmutils.PAYLOADCOMPRESSOR, string(cmp.Or(how.Codec, artifact.Gzip)))
	h.setString(tagPayloadFlags, strconv.Itoa(compress.Level(how)))
	switch how.Codec {
	case artifact.Zstd:
		h.requireFeature("PayloadIsZstd", "5.4.18-1")
	case artifact.XZ:
		h.requireFeature("PayloadIsXz", "5.2-1")
	case artifact.LZMA:
		h.requireFeature("PayloadIsLzma", "4.4.6-1")
	case artifact.Uncompressed:
		delete(h.builder, rpmutils.PAYLOADCOMPRESSOR)
		h.setString(tagPayloadFlags, "")
	}
}
