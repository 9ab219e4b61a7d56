// Command generate writes the tables of package index. It needs Debian's apt, dpkg-deb
// and zstd. It reads the indexes from the Debian mirror in this machine's sources,
// through apt, which checks their signatures. It installs nothing.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/pkgtool/pkgtool/internal/system/index"
)

func main() {
	work := flag.String("work", "build/tables", "keep the downloads in this `directory`")
	out := flag.String("o", "internal/system/index/tables", "write the tables to this `directory`")
	flag.Parse()
	if err := run(*work, *out); err != nil {
		log.Fatal(err)
	}
}

func run(work, out string) error {
	work, err := filepath.Abs(work)
	if err != nil {
		return err
	}
	mirror, err := debianMirror()
	if err != nil {
		return err
	}
	var releases []release
	var previous release
	sources := ""
	for _, suite := range index.Suites {
		source := apt{dir: filepath.Join(work, suite.Codename), mirror: mirror, codename: suite.Codename}
		packages, summary, err := load(source, previous)
		if err != nil {
			return fmt.Errorf("%s: %w", suite.Codename, err)
		}
		releases, previous = append(releases, packages), packages
		sources += suite.Name + ": " + summary + "\n"
	}
	fmt.Print(sources)
	if err := writeTables(out, releases); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(out, "sources.txt"), []byte(sources), 0o644)
}

// load reads one release, and says in a line what it was read from.
func load(source apt, previous release) (packages release, summary string, err error) {
	contentsErr := source.update(true)
	if contentsErr != nil {
		log.Printf("%s: going without Contents: %v", source.codename, contentsErr)
		if err := source.update(false); err != nil {
			return nil, "", err
		}
	}
	packages = release{}
	if err := source.read("Packages", packages.readPackages); err != nil {
		return nil, "", err
	}
	if summary, err = source.describe(); err != nil {
		return nil, "", err
	}
	summary += fmt.Sprintf(", %d packages", len(packages))
	packages.addVirtual()
	packages.addSystems()
	if contentsErr == nil {
		return packages, summary + ", files from Contents", source.read("Contents-deb", packages.readContents)
	}
	listed := packages.realNames(packages.closure(index.Standard))
	packages.inherit(previous, listed)
	summary += fmt.Sprintf(", files from the %d debs of a standard system, and otherwise from the release before",
		len(listed))
	return packages, summary, source.listFiles(listed, packages.addFile)
}
