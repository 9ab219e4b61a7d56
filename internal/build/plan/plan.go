// Package plan turns resolved recipes into artifacts that are ready to write.
package plan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/artifact/hostfile"
	"github.com/pkgtool/pkgtool/internal/binary/applesign"
	"github.com/pkgtool/pkgtool/internal/build/relocate"
	"github.com/pkgtool/pkgtool/internal/format"
	"github.com/pkgtool/pkgtool/recipes"
	"github.com/pkgtool/pkgtool/scripts"
	"github.com/pkgtool/pkgtool/verify"
)

// Options are what a plan takes from outside the recipe.
type Options struct {
	// SourceDateEpoch, unless zero, is the latest time that is recorded.
	SourceDateEpoch time.Time
	// Now is only for signatures.
	Now time.Time
	// OutputDir's packages are left out of any tree that holds it.
	OutputDir string
	// ScratchDir holds edited files and the content of archives.
	ScratchDir string
}

// Plan is a release that is ready to write. Its artifacts share File values,
// which nothing may change, and are readable until Close.
type Plan struct {
	Artifacts []*artifact.Artifact
	Policy    verify.Policy
	// Notes say what was repaired, and what was read but had no effect.
	Notes []string

	scratch []io.Closer
}

// Close discards the scratch files.
func (p *Plan) Close() error {
	var failures []error
	for _, file := range p.scratch {
		failures = append(failures, file.Close())
	}
	p.scratch = nil
	return errors.Join(failures...)
}

type planner struct {
	ctx       context.Context
	options   Options
	plan      *Plan
	workspace *relocate.Workspace
	// listings and last save walking and laying out one tree for each format.
	listings  map[listingKey][]item
	last      payload
	linkSets  int
	fileNames map[string]artifact.Target
	keyFiles  map[hostfile.Inode]bool
	keys      [][]byte
	mistakes  recipes.Mistakes
}

// Release plans every artifact of a document. If the fault lies in the recipe or
// its sources, the error is recipes.Mistakes.
func Release(ctx context.Context, document *recipes.Document, options Options) (*Plan, error) {
	p := &planner{
		ctx: ctx, options: options, workspace: relocate.NewWorkspace(options.ScratchDir),
		listings: map[listingKey][]item{}, fileNames: map[string]artifact.Target{},
		keyFiles: inodesOf(document.KeyFiles), keys: keysOf(document),
	}
	p.plan = &Plan{Policy: document.Policy, Notes: slices.Clone(document.Notes), scratch: []io.Closer{p.workspace}}
	var err error
	for _, recipe := range document.Recipes {
		if err = p.add(recipe); err != nil {
			break
		}
	}
	if mistakes, inRecipe := errors.AsType[recipes.Mistakes](err); inRecipe {
		p.mistakes, err = append(p.mistakes, mistakes...), nil
	}
	if err == nil {
		err = p.mistakes.Err()
	}
	if err != nil {
		_ = p.plan.Close() // The first failure is the one to report.
		return nil, err
	}
	return p.plan, nil
}

// add plans one target and format. After a mistake it only looks for more.
func (p *planner) add(r *recipes.Recipe) error {
	// A wrong password should not wait for the slow steps.
	sign := r.MacOS.Sign
	application, installer := p.identity(applesign.Application, sign.Application.Key, sign),
		p.identity(applesign.Installer, sign.Installer, sign)
	trees, err := p.payload(r)
	if err != nil || len(p.mistakes) > 0 {
		return err
	}
	built := p.buildTime(r, trees)
	var packages []*artifact.Package
	for i, described := range r.All() {
		packages = append(packages, newPackage(r, described, trees[i].Clone(), built))
	}
	// Signing adds files to an app, which the generated manifest must list.
	if err := p.signCode(r, packages, application); err != nil {
		return err
	}
	if err := scripts.Attach(r, packages); err != nil {
		return err
	}
	for i, described := range r.All() {
		addOwnScripts(packages[i], described)
		stampGenerated(packages[i].Files, built)
	}
	p.checkSiblings(r, packages)
	if r.System().HasComponents {
		p.addProduct(r, packages, installer)
		return nil
	}
	for i, described := range r.All() {
		p.addArtifact(r, &artifact.Artifact{
			Format: r.Format, Packages: packages[i : i+1], Keys: artifact.Keys{OpenPGP: openPGPKey(described)},
		})
	}
	return nil
}

// addArtifact refuses two targets that a format has one name for, as dpkg has for arm6 and arm7.
func (p *planner) addArtifact(r *recipes.Recipe, built *artifact.Artifact) {
	name := format.FileName(built)
	if other, taken := p.fileNames[name]; taken {
		cause := fmt.Sprintf("the targets %s and %s would both be written as %s", other, r.Target, name)
		p.fail(r.Position, cause, "drop one, or tell them apart with ${ARCH} in the name or in "+string(r.Format)+".arch")
	}
	p.fileNames[name] = r.Target
	p.plan.Artifacts = append(p.plan.Artifacts, built)
}

func (p *planner) fail(position recipes.Position, cause, fix string) {
	// One bad tree could otherwise bury the rest under a line for each file.
	const maxPerPosition = 10
	count := 0
	for _, mistake := range slices.Backward(p.mistakes) {
		if mistake.Position != position {
			break
		}
		count++
	}
	if count < maxPerPosition {
		p.mistakes = append(p.mistakes, recipes.Mistake{Position: position, Cause: cause, Fix: fix})
	}
}

func (p *planner) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(p.plan.Notes, note) {
			p.plan.Notes = append(p.plan.Notes, note)
		}
	}
}

// noteFor labels notes with the target that they concern.
func (p *planner) noteFor(target artifact.Target, notes []string) {
	for _, note := range notes {
		p.note(target.String() + ": " + note)
	}
}
