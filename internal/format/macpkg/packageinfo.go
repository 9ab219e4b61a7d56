package macpkg

import (
	"encoding/xml"
	"path"
	"slices"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/binary/plist"
)

// packageInfo describes one component.
type packageInfo struct {
	XMLName         xml.Name `xml:"pkg-info"`
	FormatVersion   string   `xml:"format-version,attr"`
	Identifier      string   `xml:"identifier,attr"`
	Version         string   `xml:"version,attr"`
	InstallLocation string   `xml:"install-location,attr"`
	Auth            string   `xml:"auth,attr"`
	Overwrite       string   `xml:"overwrite-permissions,attr"`
	Relocatable     string   `xml:"relocatable,attr"`
	AfterInstall    string   `xml:"postinstall-action,attr"`

	Payload struct {
		Files     string `xml:"numberOfFiles,attr"`
		Kilobytes string `xml:"installKBytes,attr"`
	} `xml:"payload"`
	Bundles []appBundle `xml:"bundle"`
	// A bundle in VersionChecked is skipped when a newer one is on disk, one in
	// Replaced is swapped whole, and one in Relocate follows a stray copy.
	VersionChecked bundleList  `xml:"bundle-version"`
	Replaced       bundleList  `xml:"upgrade-bundle"`
	Relocate       bundleList  `xml:"relocate"`
	Scripts        *scriptList `xml:"scripts"`
}

type bundleList struct {
	Bundles []appBundle `xml:"bundle"`
}

type appBundle struct {
	Path         string `xml:"path,attr,omitempty"`
	ID           string `xml:"id,attr"`
	ShortVersion string `xml:"CFBundleShortVersionString,attr,omitempty"`
	Version      string `xml:"CFBundleVersion,attr,omitempty"`
}

type scriptList struct {
	PreInstall  []scriptRef `xml:"preinstall"`
	PostInstall []scriptRef `xml:"postinstall"`
}

type scriptRef struct {
	File string `xml:"file,attr"`
}

func newPackageInfo(pkg *artifact.Package, files []*artifact.File) (*packageInfo, error) {
	info := &packageInfo{
		FormatVersion: "2", Identifier: pkg.Component.Identifier, Version: versionText(pkg.Version),
		InstallLocation: "/", Auth: "root", Overwrite: "false", Relocatable: "false", AfterInstall: "none",
	}
	if len(pkg.Scripts) > 0 {
		info.Scripts = &scriptList{}
	}
	if _, found := pkg.Script(artifact.PreInstall); found {
		info.Scripts.PreInstall = []scriptRef{{"./" + string(artifact.PreInstall)}}
	}
	if _, found := pkg.Script(artifact.PostInstall); found {
		info.Scripts.PostInstall = []scriptRef{{"./" + string(artifact.PostInstall)}}
	}
	return info, info.addApps(files)
}

// addApps has Installer replace each outermost app whole and in place, so that
// no file of another version is left to break its seal.
func (info *packageInfo) addApps(files []*artifact.File) error {
	for _, file := range files {
		app, isInfo := strings.CutSuffix(file.Path, "/Contents/Info.plist")
		if !isInfo || file.Kind != artifact.Regular || path.Ext(app) != ".app" || strings.Contains(app, ".app/") {
			continue
		}
		facts, err := plist.ReadInfo(file)
		if err != nil {
			return err
		}
		// Installer tells bundles apart by identifier alone.
		if facts.Identifier == "" || slices.Contains(info.Replaced.Bundles, appBundle{ID: facts.Identifier}) {
			continue
		}
		info.Bundles = append(info.Bundles, appBundle{"." + app, facts.Identifier, facts.ShortVersion, facts.Version})
		info.Replaced.Bundles = append(info.Replaced.Bundles, appBundle{ID: facts.Identifier})
	}
	return nil
}

func (info *packageInfo) component() artifact.Component {
	component := artifact.Component{
		Identifier: info.Identifier, InstallLocation: path.Clean("/" + info.InstallLocation),
		OverwritePermissions: info.Overwrite == "true",
		RestartsMachine:      info.AfterInstall == "restart" || info.AfterInstall == "shutdown",
	}
	for _, bundle := range info.Relocate.Bundles {
		component.Relocatable = append(component.Relocatable, bundle.ID)
	}
	return component
}
