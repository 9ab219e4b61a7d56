package relocate

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/plist"
)

// seal is a bundle's CodeResources: the digests of all but its main
// executable, whose signature covers the seal in turn.
type seal struct {
	// Files and Rules are the form from before OS X 10.9, which Apple still writes.
	Files  map[string]oldSealed `plist:"files"`
	Files2 map[string]sealed    `plist:"files2"`
	Rules  map[string]sealRule  `plist:"rules"`
	Rules2 map[string]sealRule  `plist:"rules2"`
}

type sealed struct {
	SHA256      []byte `plist:"hash2,omitempty"`
	Symlink     string `plist:"symlink,omitempty"`
	CodeHash    []byte `plist:"cdhash,omitempty"`
	Requirement string `plist:"requirement,omitempty"`
	Optional    bool   `plist:"optional,omitempty"`
}

type oldSealed struct {
	SHA1     []byte `plist:"hash"`
	Optional bool   `plist:"optional"`
}

// MarshalPlist writes a required file as its bare digest.
func (s oldSealed) MarshalPlist() (any, error) {
	type fields oldSealed
	if s.Optional {
		return fields(s), nil
	}
	return s.SHA1, nil
}

// sealRule says how paths that match a pattern are sealed. The heaviest match counts.
type sealRule struct {
	// Nested is code with a signature of its own.
	Nested   bool    `plist:"nested,omitempty"`
	Omit     bool    `plist:"omit,omitempty"`
	Optional bool    `plist:"optional,omitempty"`
	Weight   float64 `plist:"weight,omitempty"`
}

// MarshalPlist writes the plain rule as true.
func (r sealRule) MarshalPlist() (any, error) {
	type fields sealRule
	if r == (sealRule{}) {
		return true, nil
	}
	return fields(r), nil
}

// newSeal has the rules that codesign gives every macOS bundle. Gatekeeper accepts no others.
func newSeal() *seal {
	s := &seal{
		Files: map[string]oldSealed{}, Files2: map[string]sealed{},
		Rules: map[string]sealRule{`^Resources/`: {}, `^version.plist$`: {}},
		Rules2: map[string]sealRule{
			`^.*`:     {},
			`^[^/]+$`: {Nested: true, Weight: 10},
			`^(Frameworks|SharedFrameworks|PlugIns|Plug-ins|XPCServices|Helpers|MacOS|Library/(Automator|Spotlight|LoginItems))/`: {
				Nested: true, Weight: 10,
			},

			`.*\.dSYM($|/)`:                {Weight: 11},
			`^Resources/`:                  {Weight: 20},
			`^embedded\.provisionprofile$`: {Weight: 20},
			`^version\.plist$`:             {Weight: 20},
			`^Info\.plist$`:                {Omit: true, Weight: 20},
			`^PkgInfo$`:                    {Omit: true, Weight: 20},
			`^(.*/)?\.DS_Store$`:           {Omit: true, Weight: 2000},
		},
	}
	for _, rules := range []map[string]sealRule{s.Rules, s.Rules2} {
		rules[`^Resources/.*\.lproj/`] = sealRule{Optional: true, Weight: 1000}
		rules[`^Resources/Base\.lproj/`] = sealRule{Weight: 1010}
		rules[`^Resources/.*\.lproj/locversion.plist$`] = sealRule{Omit: true, Weight: 1100}
	}
	return s
}

// matcher returns the rule for a path. A path that no rule matches is omitted.
func matcher(rules map[string]sealRule) func(string) sealRule {
	patterns := map[*regexp.Regexp]sealRule{}
	for pattern, rule := range rules {
		patterns[regexp.MustCompile("(?s)"+pattern)] = rule
	}
	return func(name string) sealRule {
		best := sealRule{Omit: true, Weight: -1}
		for pattern, rule := range patterns {
			if rule.Weight > best.Weight && pattern.MatchString(name) {
				best = rule
			}
		}
		return best
	}
}

// sealOf seals a bundle's sorted files, less its main executable and its old
// signature. signed holds the cdhashes of the code within it, by path.
func sealOf(
	ctx context.Context, bundle codeBundle, files []*artifact.File, signed map[string][][]byte,
) ([]byte, error) {
	s := newSeal()
	rule, oldRule := matcher(s.Rules2), matcher(s.Rules)
	digests, err := each(ctx, cores(), files, func(file *artifact.File) (digests, error) {
		name := file.Path[len(bundle.root)+1:]
		return digestsOf(file, !oldRule(name).Omit)
	})
	if err != nil {
		return nil, err
	}
	var inner string
	for i, file := range files {
		name := file.Path[len(bundle.root)+1:]
		if digests[i].sha1 != nil {
			s.Files[name] = oldSealed{digests[i].sha1, oldRule(name).Optional}
		}
		switch applies := rule(name); {
		case applies.Omit || inner != "" && artifact.Within(inner, file.Path):
		case file.Kind == artifact.Symlink:
			s.Files2[name] = sealed{Symlink: file.LinkTarget, Optional: applies.Optional}
		// Where code belongs, a directory with a dot in its name is taken for a bundle.
		case applies.Nested && (file.Kind == artifact.Regular || path.Ext(name) != ""):
			if signed[file.Path] == nil {
				return nil, fmt.Errorf("%s cannot be sealed: macOS takes %s for code, "+
					"and it is neither a Mach-O file nor a bundle with one; "+
					"move it into Resources, and leave a symlink if need be", bundle.dir, name)
			}
			s.Files2[name], inner = nestedCode(signed[file.Path]), file.Path
		case file.Kind == artifact.Regular:
			s.Files2[name] = sealed{SHA256: digests[i].sha256, Optional: applies.Optional}
		}
	}
	return plist.Encode(s)
}

// nestedCode admits exactly the slices that were signed.
func nestedCode(hashes [][]byte) sealed {
	choices := make([]string, len(hashes))
	for i, hash := range hashes {
		choices[i] = fmt.Sprintf(`cdhash H"%x"`, hash)
	}
	return sealed{CodeHash: hashes[0], Requirement: strings.Join(choices, " or ")}
}

type digests struct{ sha1, sha256 []byte }

func digestsOf(file *artifact.File, withSHA1 bool) (digests, error) {
	if !hasContent(file) {
		return digests{}, nil
	}
	return reading(file, func(content io.ReaderAt) (sums digests, err error) {
		old, current := sha1.New(), sha256.New()
		out := io.Writer(current)
		if withSHA1 {
			out = io.MultiWriter(old, current)
		}
		_, err = io.Copy(out, io.NewSectionReader(content, 0, file.Size))
		if sums.sha256 = current.Sum(nil); withSHA1 {
			sums.sha1 = old.Sum(nil)
		}
		return sums, err
	})
}
