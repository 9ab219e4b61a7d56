package macpkg

import (
	"cmp"
	"encoding/xml"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

// distribution describes a product: what Installer shows, checks and installs.
type distribution struct {
	// Older products name the root element differently.
	XMLName     xml.Name
	SpecVersion string   `xml:"minSpecVersion,attr"`
	Title       string   `xml:"title"`
	Product     *product `xml:"product"`
	Welcome     *page    `xml:"welcome"`
	License     *page    `xml:"license"`
	Conclusion  *page    `xml:"conclusion"`
	// Options and Domains are lists because a product may repeat them.
	Options     []options    `xml:"options"`
	Domains     []domains    `xml:"domains"`
	VolumeCheck *volumeCheck `xml:"volume-check"`
	// AllowedOS is where many hand-written products put the versions instead.
	AllowedOS *allowedOS `xml:"allowed-os-versions"`
	Outline   []line     `xml:"choices-outline>line"`
	Choices   []choice   `xml:"choice"`
	Refs      []pkgRef   `xml:"pkg-ref"`
}

type product struct {
	ID      string `xml:"id,attr"`
	Version string `xml:"version,attr"`
}

type page struct {
	File     string `xml:"file,attr"`
	MIMEType string `xml:"mime-type,attr"`
}

type options struct {
	Customize      string `xml:"customize,attr"`
	RequireScripts string `xml:"require-scripts,attr"`
	Architectures  string `xml:"hostArchitectures,attr,omitempty"`
}

type domains struct {
	System   string `xml:"enable_localSystem,attr"`
	Anywhere string `xml:"enable_anywhere,attr"`
	Home     string `xml:"enable_currentUserHome,attr"`
}

type volumeCheck struct {
	AllowedOS *allowedOS `xml:"allowed-os-versions"`
}

type allowedOS struct {
	Ranges []osRange `xml:"os-version"`
}

type osRange struct {
	Min string `xml:"min,attr"`
}

type line struct {
	Choice string `xml:"choice,attr"`
	Lines  []line `xml:"line"`
}

type choice struct {
	ID      string   `xml:"id,attr"`
	Visible string   `xml:"visible,attr,omitempty"`
	Refs    []pkgRef `xml:"pkg-ref"`
}

type pkgRef struct {
	ID           string `xml:"id,attr"`
	Version      string `xml:"version,attr,omitempty"`
	OnConclusion string `xml:"onConclusion,attr,omitempty"`
	Kilobytes    string `xml:"installKBytes,attr,omitempty"`
	Location     string `xml:",chardata"`
}

const resourceDir = "Resources"

func newDistribution(planned *artifact.Artifact) *distribution {
	facts, first := planned.Product, planned.Packages[0]
	var hosts []string
	for _, arch := range facts.HostArchitectures {
		hosts = append(hosts, appleName(arch))
	}
	d := &distribution{
		XMLName: xml.Name{Local: "installer-gui-script"}, SpecVersion: "2",
		Title:   cmp.Or(facts.Title, first.Name),
		Product: &product{ID: facts.Identifier, Version: versionText(first.Version)},
		Welcome: newPage("welcome", facts.Welcome), License: newPage("license", facts.License),
		Conclusion: newPage("conclusion", facts.Conclusion),
		Options:    []options{{Customize: "never", RequireScripts: "false", Architectures: strings.Join(hosts, ",")}},
		Domains:    []domains{{System: "true", Anywhere: "false", Home: "false"}},
		Outline:    []line{{Choice: "default"}},
		Choices:    []choice{{ID: "default"}},
	}
	if facts.MinimumOS != "" {
		d.VolumeCheck = &volumeCheck{&allowedOS{[]osRange{{facts.MinimumOS}}}}
	}
	return d
}

// newPage names a text after its role, so that two cannot collide.
func newPage(role string, text *artifact.Resource) *page {
	if text == nil {
		return nil
	}
	switch strings.ToLower(path.Ext(text.Name)) {
	case ".rtf":
		return &page{role + ".rtf", "text/rtf"}
	case ".html", ".htm":
		return &page{role + ".html", "text/html"}
	}
	return &page{role + ".txt", "text/plain"}
}

// pages lists the welcome, licence and conclusion texts, with nil for one that is absent.
func (d *distribution) pages() []*page {
	return []*page{d.Welcome, d.License, d.Conclusion}
}

func (d *distribution) addComponent(directory string, info *packageInfo) {
	id := info.Identifier
	d.Outline[0].Lines = append(d.Outline[0].Lines, line{Choice: id})
	d.Choices = append(d.Choices, choice{ID: id, Visible: "false", Refs: []pkgRef{{ID: id}}})
	d.Refs = append(d.Refs, pkgRef{
		ID: id, Version: info.Version, OnConclusion: "none", Kilobytes: info.Payload.Kilobytes,
		Location: "#" + url.PathEscape(directory),
	})
}

// locations lists where the product's components are, each once.
func (d *distribution) locations() []string {
	refs := d.Refs
	for _, c := range d.Choices {
		refs = append(refs, c.Refs...)
	}
	var locations []string
	seen := map[string]bool{"": true}
	for _, ref := range refs {
		if location := strings.TrimSpace(ref.Location); !seen[location] {
			seen[location] = true
			locations = append(locations, location)
		}
	}
	return locations
}

func (d *distribution) facts() *artifact.Product {
	facts := &artifact.Product{Title: strings.TrimSpace(d.Title), MinimumOS: d.minimumOS()}
	if d.Product != nil {
		facts.Identifier = d.Product.ID
	}
	facts.RestartsMachine = slices.ContainsFunc(d.Refs, func(ref pkgRef) bool {
		return strings.EqualFold(ref.OnConclusion, "RequireRestart") || strings.EqualFold(ref.OnConclusion, "RequireShutdown")
	})
	for _, o := range d.Options {
		for name := range strings.FieldsFuncSeq(o.Architectures, func(r rune) bool { return r == ',' || r == ' ' }) {
			arch := archNamed(name)
			if len(facts.HostArchitectures) < maxArchitectures && !slices.Contains(facts.HostArchitectures, arch) {
				facts.HostArchitectures = append(facts.HostArchitectures, arch)
			}
		}
	}
	return facts
}

// maxArchitectures is more than Macs have ever had.
const maxArchitectures = 16

func (d *distribution) minimumOS() string {
	allowed := d.AllowedOS
	if d.VolumeCheck != nil {
		allowed = cmp.Or(d.VolumeCheck.AllowedOS, allowed)
	}
	if allowed == nil {
		return ""
	}
	var text string
	var lowest system.Version
	for _, r := range allowed.Ranges {
		if floor, valid := system.ParseVersion(r.Min); valid && (text == "" || floor < lowest) {
			text, lowest = r.Min, floor
		}
	}
	return text
}

func appleName(arch artifact.Arch) string {
	if arch == artifact.AMD64 {
		return "x86_64"
	}
	return string(arch)
}

func archNamed(name string) artifact.Arch {
	// To Installer, i386 is any Intel processor.
	if name == "x86_64" || name == "i386" {
		return artifact.AMD64
	}
	return artifact.Arch(name)
}
