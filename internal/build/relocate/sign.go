package relocate

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/applesign"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/binary/plist"
)

// Signing is a Developer ID Application identity, and what it signs with.
type Signing struct {
	Identity *artifact.Identity
	// Identifier starts the signing identifier of each file that has none of its own.
	Identifier string
	// Entitlements is a property list for every program. Without one, each keeps those it has.
	Entitlements []byte
}

// timestampWorkers keeps signing from waiting on one server reply at a time.
const timestampWorkers = 8

// Sign signs every Mach-O file for the hardened runtime, and seals every app,
// framework and plug-in. It must be the last step that changes their files.
func (w *Workspace) Sign(ctx context.Context, files *artifact.Tree, signing Signing) ([]string, error) {
	identity := signing.Identity
	s := w.newSigner(files)
	s.prefix = signing.Identifier + "."
	s.base.Signer = &objfile.Signer{Team: applesign.Team(identity), Chain: identity.Chain,
		Sign: func(directory []byte) ([]byte, error) {
			return applesign.SignCode(ctx, identity, directory)
		}}
	if identity.TimestampURL != "" {
		s.workers = timestampWorkers
	}
	if len(signing.Entitlements) > 0 {
		var err error
		if s.base.Entitlements, err = plist.ParseEntitlements(signing.Entitlements); err != nil {
			return nil, err
		}
	}
	count, err := s.signAll(ctx, files.Sorted())
	if err != nil || count == 0 {
		return nil, err
	}
	return []string{
		fmt.Sprintf("signed the Mach-O files, %d in all, as %s", count, identity.Chain[0].Subject.CommonName),
	}, nil
}

const downgraded = "replaced the signature with an ad-hoc one on"

// reseal signs ad hoc each sealed bundle that holds one of the changed paths.
func (w *Workspace) reseal(ctx context.Context, files *artifact.Tree, changed []string, log *changeLog) error {
	sorted := files.Sorted()
	var done []codeBundle
	for _, bundle := range slices.Backward(findBundles(sorted)) {
		holds := func(name string) bool { return artifact.Within(bundle.root, name) }
		inside := func(outer codeBundle) bool { return artifact.Within(outer.root, bundle.root) }
		if files.Get(bundle.seal()) == nil || !slices.ContainsFunc(changed, holds) || slices.ContainsFunc(done, inside) {
			continue
		}
		if _, err := w.newSigner(files).signAll(ctx, beneath(sorted, bundle.root)); err != nil {
			return err
		}
		done = append(done, bundle)
		log.add(downgraded, bundle.dir)
	}
	return nil
}

// signer signs a set of files from the inside out.
type signer struct {
	workspace *Workspace
	files     *artifact.Tree
	base      objfile.Signing
	prefix    string
	workers   int
	// signed holds the cdhashes of each file and bundle so far.
	signed map[string][][]byte
}

// newSigner signs ad hoc until it is given an identity.
func (w *Workspace) newSigner(files *artifact.Tree) *signer {
	return &signer{workspace: w, files: files, workers: cores(), signed: map[string][][]byte{}}
}

// sealable is a bundle with the code that carries its seal.
type sealable struct {
	codeBundle
	facts plist.Info
	main  machO
}

func (s *signer) signAll(ctx context.Context, sorted []*artifact.File) (count int, err error) {
	code, err := findCode(ctx, sorted)
	if err != nil {
		return 0, err
	}
	count = len(code)
	var bundles []sealable
	for _, bundle := range findBundles(sorted) {
		facts, err := plist.ReadInfo(s.files.Get(bundle.info))
		if err != nil {
			return 0, err
		}
		stem := path.Base(bundle.dir[:len(bundle.dir)-len(path.Ext(bundle.dir))])
		main := path.Join(bundle.programs, cmp.Or(facts.Executable, stem))
		if i := slices.IndexFunc(code, func(file machO) bool { return file.Path == main }); i >= 0 {
			bundles = append(bundles, sealable{bundle, facts, code[i]})
			code = slices.Delete(code, i, i+1)
		} else if facts.Executable != "" || path.Ext(bundle.dir) == ".app" {
			// Such a signature lives in extended attributes or side files, which only codesign writes.
			return 0, fmt.Errorf("%s cannot be signed: its main executable, %s, is not a Mach-O file", bundle.dir, main)
		}
	}
	loose, err := each(ctx, s.workers, code, func(file machO) (signedCode, error) {
		signing := s.base
		signing.Identifier = s.identifier(file)
		return s.sign(file, signing)
	})
	if err != nil {
		return 0, err
	}
	for _, file := range loose {
		s.record(file)
	}
	for _, bundle := range bundles {
		if err := s.signBundle(ctx, bundle, beneath(sorted, bundle.root)); err != nil {
			return 0, err
		}
	}
	return count, nil
}

// identifier keeps one that somebody chose, since privacy grants and keychain items hang on it.
func (s *signer) identifier(file machO) string {
	for _, image := range file.code.Images {
		if image.MachO == nil {
			continue
		}
		if old := image.MachO.Signature; byTeam(old) && old.Identifier != "" {
			return old.Identifier
		}
	}
	return s.prefix + path.Base(file.Path)
}

func (s *signer) sign(file machO, signing objfile.Signing) (signedCode, error) {
	return s.workspace.rewriteCode(file, func(*objfile.Image) *sliceEdit { return &sliceEdit{signing: signing} })
}

func (s *signer) record(file signedCode) {
	s.signed[file.Path] = file.hashes
	s.files.Replace(file.File)
}

// signBundle takes the bundle's files as they were before any signing.
func (s *signer) signBundle(ctx context.Context, bundle sealable, before []*artifact.File) error {
	for _, file := range slices.Backward(before) {
		if bundle.isSignature(file.Path) {
			s.files.Remove(file.Path)
		}
	}
	// Inner bundles have gained seals, and their code has changed.
	contents := slices.DeleteFunc(beneath(s.files.Sorted(), bundle.root), func(file *artifact.File) bool {
		return file.Path == bundle.main.Path
	})
	resources, err := sealOf(ctx, bundle.codeBundle, contents, s.signed)
	if err != nil {
		return err
	}
	signing := s.base
	signing.Identifier = cmp.Or(bundle.facts.Identifier, s.identifier(bundle.main))
	signing.Info, signing.Resources = bundle.facts.Text, resources
	signing.Provisioned = s.files.Get(bundle.root+"/embedded.provisionprofile") != nil
	main, err := s.sign(bundle.main, signing)
	if err != nil {
		return err
	}
	// Every version of a framework must meet the one requirement that its app records.
	s.signed[bundle.dir] = append(s.signed[bundle.dir], main.hashes...)
	directory, seal := artifact.NewDirectory(path.Dir(bundle.seal()), 0o755),
		artifact.NewFile(bundle.seal(), 0o644, resources)
	directory.ModTime, seal.ModTime = main.ModTime, main.ModTime
	s.record(main)
	return cmp.Or(s.files.Add(directory), s.files.Add(seal))
}
