package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// apt runs apt-get on one suite, with its state in a directory of its own.
type apt struct{ dir, mirror, codename string }

func output(command *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	command.Stderr = &stderr
	text, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", command.Args[0], err, &stderr)
	}
	return string(text), nil
}

// stream gives a command's output to read.
func stream(command *exec.Cmd, read func(io.Reader) error) error {
	command.Stderr = os.Stderr
	pipe, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	readErr := read(pipe)
	_, err = io.Copy(io.Discard, pipe)
	return errors.Join(readErr, err, command.Wait())
}

func debianMirror() (string, error) {
	text, err := output(exec.Command("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"))
	if mirrors := strings.Fields(text); len(mirrors) > 0 {
		return mirrors[0], nil
	}
	return "", errors.Join(errors.New("apt knows no Debian mirror; run apt-get update"), err)
}

func (a apt) command(args ...string) *exec.Cmd {
	command := exec.Command("apt-get", append([]string{"-qq", "-c", filepath.Join(a.dir, "apt.conf")}, args...)...)
	command.Dir = filepath.Join(a.dir, "debs")
	return command
}

const aptConf = `Dir::Etc::sourcelist "DIR/sources.list"; Dir::Etc::sourceparts "DIR/empty";
Dir::State::lists "DIR/lists"; Dir::State::status "/dev/null"; Dir::Cache "DIR";
APT::Architecture "amd64"; Acquire::Languages "none"; APT::Update::Error-Mode "any";
#clear APT::Architectures;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
Acquire::IndexTargets::deb::Contents-deb {
	MetaKey "$(COMPONENT)/Contents-$(ARCHITECTURE)"; ShortDescription "Contents";
	Description "$(RELEASE) $(ARCHITECTURE) Contents"; KeepCompressed "true";
};
`

func (a apt) update(withContents bool) error {
	targets := "Packages"
	if withContents {
		targets += ",Contents-deb"
	}
	line := fmt.Sprintf("deb [arch=amd64 target=%s] %s %s main\n", targets, a.mirror, a.codename)
	err := errors.Join(
		os.MkdirAll(filepath.Join(a.dir, "lists", "partial"), 0o755), os.MkdirAll(filepath.Join(a.dir, "empty"), 0o755),
		os.MkdirAll(filepath.Join(a.dir, "debs"), 0o755),
		os.WriteFile(filepath.Join(a.dir, "sources.list"), []byte(line), 0o644),
		os.WriteFile(filepath.Join(a.dir, "apt.conf"), []byte(strings.ReplaceAll(aptConf, "DIR", a.dir)), 0o644))
	if err == nil {
		_, err = output(a.command("update"))
	}
	return err
}

// read calls parse for each index of a kind.
func (a apt) read(kind string, parse func(io.Reader) error) error {
	files, err := output(a.command("indextargets", "--format", "$(FILENAME)", "Identifier: "+kind))
	if err != nil || files == "" {
		return errors.Join(fmt.Errorf("apt has no %s index", kind), err)
	}
	for file := range strings.Lines(files) {
		if err := stream(exec.Command("/usr/lib/apt/apt-helper", "cat-file", strings.TrimSpace(file)), parse); err != nil {
			return err
		}
	}
	return nil
}

// describe gives the point release and the date of the indexes.
func (a apt) describe() (string, error) {
	files, _ := filepath.Glob(filepath.Join(a.dir, "lists", "*InRelease"))
	if len(files) != 1 {
		return "", errors.New("apt kept no InRelease file")
	}
	text, err := os.ReadFile(files[0])
	var facts []string
	fields := regexp.MustCompile(`(?m)^(?:Version: (.*)|Date: ..., (.* \d{4}) .*)$`)
	for _, field := range fields.FindAllSubmatch(text, 2) {
		facts = append(facts, string(field[1])+string(field[2]))
	}
	return strings.Join(facts, " of "), err
}

// listFiles downloads packages, which apt checks against the signed index, and reports their files.
func (a apt) listFiles(names []string, add func(pkg, file string)) error {
	if _, err := output(a.command(append([]string{"download"}, names...)...)); err != nil {
		return err
	}
	for _, name := range names {
		debs, _ := filepath.Glob(filepath.Join(a.dir, "debs", name+"_*.deb"))
		if len(debs) != 1 {
			return fmt.Errorf("found %d debs of %s; delete %s", len(debs), name, a.dir)
		}
		err := stream(exec.Command("dpkg-deb", "--fsys-tarfile", debs[0]), func(data io.Reader) error {
			for archive := tar.NewReader(data); ; {
				header, err := archive.Next()
				if errors.Is(err, io.EOF) {
					return nil
				} else if err != nil {
					return err
				}
				if header.Typeflag != tar.TypeDir {
					add(name, path.Join("/", header.Name))
				}
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
