//go:build linux

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/rehearse/sandbox/sandboxtest"
)

const (
	checkout    = "../.."
	agentRecipe = checkout + "/recipes/examples/agent/pkgtool.yaml"
	// asRoot stands in for sudo, in tests that are root already.
	asRoot = `sudo() { "$@"; }` + "\n"
)

// block is a fenced block of the manual, with the comment that precedes it.
type block struct{ comment, language, text string }

var fence = regexp.MustCompile("(?ms)(?:^<!-- ([^\n]*) -->\n)?^```(\\w*)\n(.*?)^```$")

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func blocksOf(t *testing.T, page string) []block {
	var blocks []block
	for _, match := range fence.FindAllStringSubmatch(readText(t, page), -1) {
		blocks = append(blocks, block{match[1], match[2], match[3]})
	}
	return blocks
}

func pages() []string {
	manual, _ := filepath.Glob(checkout + "/docs/*.md")
	return append(manual, checkout+"/README.md")
}

// agentProject is what the manual's commands assume: the sample agent, with
// 0.1.0 in released/ and 0.2.0 in dist/.
func agentProject(t *testing.T) string {
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "pkgtool.yaml"), []byte(readText(t, agentRecipe)))
	for _, target := range []string{"linux-amd64", "linux-arm64", "darwin-arm64"} {
		system, arch, _ := strings.Cut(target, "-")
		fixtures.Output(t, "env", "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch,
			"go", "build", "-trimpath", "-o", filepath.Join(dir, "build", target, "bin/agent"), checkout+"/fixtures/agent")
	}
	expect(t, 0, pkgtool(t, dir, "build", "--set", "VERSION=0.1.0", "-o", "released"))
	expect(t, 0, pkgtool(t, dir, "build", "--set", "VERSION=0.2.0"))
	return dir
}

func TestTheManualsCommandsWork(t *testing.T) {
	fixtures.Long(t)
	project := agentProject(t)
	for _, page := range pages() {
		dir := filepath.Join(t.TempDir(), "project")
		fixtures.Output(t, "cp", "-Rp", project, dir)
		for _, b := range blocksOf(t, page) {
			if b.language != "sh" || b.comment != "" {
				continue
			}
			t.Run(filepath.Base(page), func(t *testing.T) {
				if strings.Contains(b.text, "pkgtool rehearse") {
					sandboxtest.Need(t)
					fixtures.Need(t, "apt-get", "rpm")
				}
				command := exec.CommandContext(t.Context(), "sh", "-exc", asRoot+b.text)
				command.Dir, command.Env = dir, append(os.Environ(), "VERSION=0.2.0")
				expect(t, 0, command)
			})
		}
	}
}

func TestTheManualsRecipesFitTheSchema(t *testing.T) {
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(expect(t, 0, pkgtool(t, ".", "schema"))))
	compiler := jsonschema.NewCompiler()
	if err != nil || compiler.AddResource("schema.json", document) != nil {
		t.Fatalf("the schema is not JSON: %v", err)
	}
	schema := compiler.MustCompile("schema.json")
	check := func(text string) error {
		// A fragment leaves out the keys that every recipe needs.
		recipe := map[string]any{"name": "app", "version": "1"}
		if err := yaml.Unmarshal([]byte(text), &recipe); err != nil {
			return err
		}
		return schema.Validate(recipe)
	}
	if check("bundle: {sorce: tree}") == nil {
		t.Error("the schema accepts a misspelt key")
	}
	examples, _ := filepath.Glob(checkout + "/recipes/examples/*/pkgtool.yaml")
	for _, example := range append(examples, checkout+"/recipes/pkgtool.yaml") {
		if err := check(readText(t, example)); err != nil {
			t.Errorf("%s: %v", example, err)
		}
	}
	for _, page := range pages() {
		for _, b := range blocksOf(t, page) {
			if b.language != "yaml" || isWorkflow(b) {
				continue
			}
			if err := check(b.text); err != nil {
				t.Errorf("%s: %v\n%s", page, err, b.text)
			}
		}
	}
}

func isWorkflow(b block) bool { return strings.Contains(b.text, "\njobs:\n") }

func TestTheManualsWorkflowLints(t *testing.T) {
	fixtures.Need(t, "actionlint")
	blocks := blocksOf(t, checkout+"/docs/ci.md")
	workflow := blocks[len(blocks)-1]
	if !isWorkflow(workflow) {
		t.Fatal("the page does not end with a workflow")
	}
	command := exec.CommandContext(t.Context(), "actionlint", "-")
	command.Stdin = strings.NewReader(workflow.text)
	expect(t, 0, command)
}

func TestTheReadmeShowsTheDemosRecipe(t *testing.T) {
	_, recipe, _ := strings.Cut(readText(t, agentRecipe), "\n")
	if !strings.Contains(readText(t, checkout+"/README.md"), recipe) {
		t.Errorf("README.md does not hold %s", agentRecipe)
	}
}

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	for _, page := range pages() {
		for _, match := range link.FindAllStringSubmatch(readText(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
