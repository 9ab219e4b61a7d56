// Package build writes planned artifacts, verifies the bytes that it wrote,
// and only then publishes them, all or none, in the output directory.
package build

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/cli/progress"
	"github.com/pkgtool/pkgtool/internal/format"
	"github.com/pkgtool/pkgtool/internal/scratch"
	"github.com/pkgtool/pkgtool/verify"
)

// largePackage is the size from which a writer has filled all its buffers.
const largePackage = 8 << 20

// Options says where a build goes and how it is judged.
type Options struct {
	OutputDir string
	// Verify's ScratchDir also holds the artifacts until they are published.
	Verify     verify.Options
	SkipVerify bool
	Progress   *progress.Display
}

// Result is the outcome of a build that got as far as a verdict.
type Result struct {
	Report *verify.Report
	// Manifest is nil if the report kept the artifacts from being published.
	Manifest *Manifest
}

// candidate is an artifact that has no name on disk until it is published.
type candidate struct {
	planned *artifact.Artifact
	entry   Entry
	file    *scratch.File
}

// Build makes the planned artifacts. It drops their packages once they are
// written, so that verifying does not hold each payload's listing twice.
func Build(ctx context.Context, planned []*artifact.Artifact, options Options) (*Result, error) {
	candidates := make([]*candidate, len(planned))
	names := make([]string, len(planned))
	for i, each := range planned {
		file, err := scratch.New(options.Verify.ScratchDir)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		candidates[i] = &candidate{planned: each, entry: describe(each), file: file}
		names[i] = candidates[i].entry.File
	}
	if err := checkOwnership(options.OutputDir, names); err != nil {
		return nil, err
	}
	if err := writeAll(ctx, candidates, options); err != nil {
		return nil, err
	}
	report, err := verifyAll(ctx, candidates, options)
	if err != nil || report.ExitStatus() != 0 {
		return &Result{Report: report}, err
	}

	manifest := &Manifest{
		Generator: generator, Format: manifestFormat, Verified: !options.SkipVerify, Policy: options.Verify.Policy,
	}
	var outputs []output
	for _, c := range candidates {
		manifest.Artifacts = append(manifest.Artifacts, c.entry)
		outputs = append(outputs, output{c.entry.File, c.file.Save})
	}
	encoded, err := manifest.encode()
	if err != nil {
		return nil, err
	}
	outputs = append(outputs, textOutput(ChecksumsName, manifest.checksums()), textOutput(ManifestName, encoded))
	if err := publish(ctx, options.OutputDir, outputs); err != nil {
		return nil, err
	}
	if others := otherPackages(options.OutputDir, names); len(others) > 0 {
		options.Progress.Say(fmt.Sprintf(
			"note: %s also holds packages that are not of this build, and not in its manifest: %s",
			options.OutputDir, strings.Join(others, ", ")))
	}
	return &Result{Report: report, Manifest: manifest}, nil
}

func describe(planned *artifact.Artifact) Entry {
	first := planned.Packages[0]
	entry := Entry{
		File: format.FileName(planned), Format: planned.Format, Name: first.Name, Version: first.Version.String(),
		Arch: first.Arch,
	}
	if product := planned.Product; product != nil && len(product.HostArchitectures) > 0 {
		if entry.Arch = product.HostArchitectures[0]; len(product.HostArchitectures) > 1 {
			entry.Arch = artifact.Universal
		}
	}
	for _, pkg := range planned.Packages {
		for file := range pkg.Files.All() {
			if file.Kind != artifact.Directory {
				entry.Files++
			}
		}
	}
	return entry
}

func writeAll(ctx context.Context, candidates []*candidate, options Options) error {
	defer options.Progress.Finish()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writersAtOnce(candidates))
	for _, c := range candidates {
		group.Go(func() error {
			if err := c.write(ctx, options); err != nil {
				return fmt.Errorf("writing %s: %w", c.entry.File, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// writersAtOnce is small because one writer keeps every core busy for most of
// its run. More of them fill the gaps, and cost memory: for zstd and xz, too much.
func writersAtOnce(candidates []*candidate) int {
	for _, c := range candidates {
		if codec := c.planned.Packages[0].Compression.Codec; codec == artifact.Zstd || codec == artifact.XZ {
			return 1
		}
	}
	return 2
}

func (c *candidate) write(ctx context.Context, options Options) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var total int64
	for _, pkg := range c.planned.Packages {
		for file := range pkg.Files.All() {
			total += file.Size
		}
	}
	task := options.Progress.Begin("writing "+c.entry.File, total)
	defer task.End()
	err := format.Write(ctx, c.file.File, c.planned,
		artifact.WriteOptions{ScratchDir: options.Verify.ScratchDir, Progress: task.Advance})
	if err != nil {
		return err
	}
	digest := sha256.New()
	c.entry.Size, err = io.Copy(digest, io.NewSectionReader(c.file, 0, math.MaxInt64))
	c.entry.SHA256 = hex.EncodeToString(digest.Sum(nil))
	c.planned.Packages = nil
	if c.entry.Size > largePackage {
		// The compressors pool their buffers, and a pool is emptied by the second
		// collection. Left there, they would add to the next step's memory.
		runtime.GC()
		runtime.GC()
	}
	return err
}

func verifyAll(ctx context.Context, candidates []*candidate, options Options) (*verify.Report, error) {
	var inputs []verify.Input
	var summaries []verify.Summary
	for _, c := range candidates {
		path := filepath.Join(options.OutputDir, c.entry.File)
		inputs = append(inputs, verify.Input{Path: path, File: c.file.File})
		summaries = append(summaries, verify.Summary{Path: path, Format: c.entry.Format, Files: c.entry.Files})
	}
	if options.SkipVerify {
		return verify.Unverified(summaries), nil
	}
	options.Progress.Say("verifying")
	return verify.RunFiles(ctx, inputs, options.Verify)
}
