package facts

import (
	"context"
	"errors"
	"fmt"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Input is the outcome of reading one path.
type Input struct {
	Path string
	// Format is empty if not even that could be told.
	Format artifact.Format
	// Either Artifact or Err is set.
	Artifact *Artifact
	Err      error
}

// Release is a set of artifacts that are published together.
type Release []Input

// ReadAll reads each path. A directory with packages at its top stands for
// those packages. The caller closes the result.
func ReadAll(_ context.Context, paths []string, _ Options) Release {
	var release Release
	for _, name := range paths {
		release = append(release, Input{Path: name, Err: errors.ErrUnsupported})
	}
	return release
}

// Artifacts lists what could be read.
func (r Release) Artifacts() []*Artifact {
	var artifacts []*Artifact
	for _, input := range r {
		if input.Err == nil {
			artifacts = append(artifacts, input.Artifact)
		}
	}
	return artifacts
}

// Err names what could not be read.
func (r Release) Err() error {
	var failures []error
	for _, input := range r {
		if input.Err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", input.Path, input.Err))
		}
	}
	return errors.Join(failures...)
}

// Close closes every artifact.
func (r Release) Close() error {
	var failures []error
	for _, a := range r.Artifacts() {
		failures = append(failures, a.Close())
	}
	return errors.Join(failures...)
}
