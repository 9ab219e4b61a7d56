package inspect

import (
	"fmt"

	"github.com/pkgtool/pkgtool/internal/analysis/dynlink"
	"github.com/pkgtool/pkgtool/internal/analysis/inventory"
	"github.com/pkgtool/pkgtool/internal/analysis/loadgraph"
	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/objfile"
	"github.com/pkgtool/pkgtool/internal/system"
)

// Slice describes a file's loadable code for one architecture.
type Slice struct {
	Format objfile.Format `json:"format"`
	Arch   artifact.Arch  `json:"arch"`
	Kind   objfile.Kind   `json:"kind"`
	// MacOS and Glibc are the oldest that the code runs on.
	MacOS     version `json:"macos,omitempty"`
	Glibc     version `json:"glibc,omitempty"`
	Signature string  `json:"signature,omitempty"`
}

// Floor is the oldest system that an artifact admits or its code runs on.
type Floor struct {
	Installer string  `json:"installer,omitempty"`
	MacOS     version `json:"macos,omitempty"`
	Glibc     version `json:"glibc,omitempty"`
}

// version is text in JSON, and empty when unknown.
type version system.Version

func (v version) String() string {
	if v == 0 {
		return ""
	}
	return system.Version(v).String()
}

func (v version) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

func (f *Floor) raise(slice Slice) {
	f.MacOS, f.Glibc = max(f.MacOS, slice.MacOS), max(f.Glibc, slice.Glibc)
}

func slicesOf(code *objfile.File) []Slice {
	if code == nil {
		return nil
	}
	var described []Slice
	for _, image := range code.Images {
		slice := Slice{Format: code.Format, Arch: image.Arch, Kind: image.Kind}
		switch {
		case image.ELF != nil:
			for _, need := range image.ELF.VersionNeeds {
				if !need.Weak {
					slice.Glibc = max(slice.Glibc, version(system.GlibcFor(need.Version)))
				}
			}
		case image.MachO != nil:
			if image.MachO.ForMacOS() {
				slice.MacOS = version(image.MachO.MinOS)
			}
			slice.Signature = describeCodeSignature(image.MachO.Signature)
		default:
			continue
		}
		described = append(described, slice)
	}
	return described
}

func describeCodeSignature(signature *objfile.Signature) string {
	switch {
	case signature == nil:
		return "unsigned"
	case signature.Fault != "":
		return "invalid signature"
	case signature.AdHoc:
		return "signed ad hoc"
	case signature.Team == "":
		return "signed"
	}
	return "signed by team " + signature.Team
}

func (s Slice) String() string {
	text := fmt.Sprintf("%s %s %s", s.Format, s.Arch, s.Kind)
	for _, detail := range []field{{"macOS ", s.MacOS.String()}, {"glibc ", s.Glibc.String()}, {"", s.Signature}} {
		if detail.value != "" {
			text += ", " + detail.name + detail.value
		}
	}
	return text
}

// LibraryTree is what the loader does for one program or plugin.
type LibraryTree struct {
	Path   string          `json:"path"`
	Format artifact.Format `json:"format"`
	Arch   artifact.Arch   `json:"arch"`
	Needs  []Library       `json:"needs"`
}

// Library is one dependency.
type Library struct {
	Name string `json:"name"`
	Weak bool   `json:"weak,omitempty"`
	// Source is "payload", "system" or, for a library that neither is known to have, "outside".
	Source string `json:"source"`
	Path   string `json:"path,omitempty"`
	// Needs is listed only where a tree first meets the library.
	Needs []Library `json:"needs,omitempty"`
}

func libraryTrees(view *inventory.View) []LibraryTree {
	var trees []LibraryTree
	for _, run := range loadgraph.Analyse(view).Runs {
		if len(run.Images) == 0 {
			continue
		}
		unlisted := map[*dynlink.Image]bool{}
		for _, image := range run.Images[1:] {
			unlisted[image] = true
		}
		trees = append(trees, LibraryTree{run.Images[0].File.Path, view.Format, run.Arch, needsOf(run.Images[0], unlisted)})
	}
	return trees
}

func needsOf(image *dynlink.Image, unlisted map[*dynlink.Image]bool) []Library {
	needs := []Library{}
	for _, link := range image.Links {
		library := Library{Name: link.Name, Weak: link.Weak, Source: "outside"}
		if link.System || image.Code.ELF != nil && system.BaseLibrary(link.Name) {
			library.Source = "system"
		}
		if link.To != nil {
			library.Source, library.Path = "payload", link.To.File.Path
		}
		if unlisted[link.To] {
			unlisted[link.To] = false
			library.Needs = needsOf(link.To, unlisted)
		}
		needs = append(needs, library)
	}
	return needs
}
