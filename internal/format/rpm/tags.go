package rpm

import (
	"crypto"
	_ "crypto/md5" // Each of these registers its hashes for crypto.Hash.New.
	_ "crypto/sha1"
	_ "crypto/sha256"
	_ "crypto/sha3"
	_ "crypto/sha512"

	"github.com/sassoftware/go-rpmutils"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// The tags of rpmtag.h that go-rpmutils has no name for.
const (
	tagI18NTable    = 100
	tagFileLangs    = 1097
	tagPrefixes     = 1098
	tagPayloadFlags = 1126
	tagDependsDict  = 1145

	sigOpenPGP = 278
	sigSHA3    = 279
	// sigTagBase is what go-rpmutils adds to a signature tag that is also a general one.
	sigTagBase = rpmutils.SIG_SIZE - 1000
)

// senseRPMLib marks a requirement on a feature of rpm itself.
const senseRPMLib = 1 << 24

const senseComparison = rpmutils.RPMSENSE_LESS | rpmutils.RPMSENSE_GREATER | rpmutils.RPMSENSE_EQUAL

// operators spells each combination of the comparison bits.
var operators = [senseComparison + 1]string{
	rpmutils.RPMSENSE_LESS: "<", rpmutils.RPMSENSE_GREATER: ">", rpmutils.RPMSENSE_EQUAL: "=",
	rpmutils.RPMSENSE_LESS | rpmutils.RPMSENSE_EQUAL: "<=", rpmutils.RPMSENSE_GREATER | rpmutils.RPMSENSE_EQUAL: ">=",
}

var digestAlgorithms = map[uint64]crypto.Hash{
	rpmutils.HASH_MD5: crypto.MD5, rpmutils.HASH_SHA1: crypto.SHA1, rpmutils.HASH_SHA224: crypto.SHA224,
	rpmutils.HASH_SHA256: crypto.SHA256, rpmutils.HASH_SHA384: crypto.SHA384, rpmutils.HASH_SHA512: crypto.SHA512,
	12: crypto.SHA3_256, 14: crypto.SHA3_512,
}

// scriptTags locates each script's body and interpreter.
var scriptTags = []struct {
	kind          artifact.ScriptKind
	name          string
	body, program int
}{
	{artifact.RPMPreTrans, "%pretrans", 1151, 1153},
	{artifact.PreInstall, "%pre", rpmutils.PREIN, rpmutils.PREINPROG},
	{artifact.PostInstall, "%post", rpmutils.POSTIN, rpmutils.POSTINPROG},
	{artifact.PreRemove, "%preun", rpmutils.PREUN, rpmutils.PREUNPROG},
	{artifact.PostRemove, "%postun", rpmutils.POSTUN, rpmutils.POSTUNPROG},
	{artifact.RPMPostTrans, "%posttrans", 1152, 1154},
	{artifact.RPMVerify, "%verifyscript", rpmutils.VERIFYSCRIPT, rpmutils.VERIFYSCRIPTPROG},
	// The model has no kind for these two, and like triggers they run outside an install's usual order.
	{artifact.RPMTrigger, "%preuntrans", 5103, 5105},
	{artifact.RPMTrigger, "%postuntrans", 5104, 5106},
}

// roleFlags gives each role's file flags. A file has the first role whose flags it has all of.
var roleFlags = []struct {
	role  artifact.Role
	flags uint32
}{
	{artifact.Ghost, rpmutils.RPMFILE_GHOST},
	{artifact.ConfigNoReplace, rpmutils.RPMFILE_CONFIG | rpmutils.RPMFILE_NOREPLACE},
	{artifact.ConfigMissingOK, rpmutils.RPMFILE_CONFIG | rpmutils.RPMFILE_MISSINGOK},
	{artifact.Config, rpmutils.RPMFILE_CONFIG},
	{artifact.License, rpmutils.RPMFILE_LICENSE},
	{artifact.Readme, rpmutils.RPMFILE_README},
	{artifact.Doc, rpmutils.RPMFILE_DOC},
}

func flagsOf(role artifact.Role) uint32 {
	for _, known := range roleFlags {
		if known.role == role {
			return known.flags
		}
	}
	return 0
}

func roleOf(flags uint32) artifact.Role {
	for _, known := range roleFlags {
		if flags&known.flags == known.flags {
			return known.role
		}
	}
	return artifact.Plain
}
