package scaffold

import (
	"bytes"
	"context"
	_ "embed"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/pkgtool/pkgtool/internal/artifact"
	"github.com/pkgtool/pkgtool/internal/system"
)

//go:embed recipe.yaml.tmpl
var recipeTemplate string

// Draft is a first recipe.
type Draft struct {
	Name, Description string
	Target            artifact.Target
	Supports          string
	Source            string
	Strip             int
	Exclude           []string
	Relocate          bool
	Commands          []Command
	Identifier        string
}

// Command is a launcher for one program of the tree.
type Command struct{ Name, Program string }

// New drafts a recipe for a tree, to be saved at recipePath.
func New(ctx context.Context, tree, recipePath string) (*Draft, error) {
	found, err := scanTree(ctx, tree)
	if err != nil {
		return nil, err
	}
	absoluteTree, err := filepath.Abs(tree)
	if err != nil {
		return nil, err
	}
	draft := &Draft{
		Name: packageName(absoluteTree, found), Target: found.target, Supports: "debian-12, ubuntu-22.04, el-9",
		Source: filepath.ToSlash(filepath.Clean(tree)), Strip: found.strip, Exclude: found.clutter, Relocate: found.relocate,
	}
	draft.Description = draft.Name + ", in a self-contained bundle"
	draft.Commands = commands(draft.Name, found)
	if found.target.OS == artifact.Darwin {
		draft.Supports, draft.Identifier = "macos-12", "com.example."+draft.Name
	}
	absoluteRecipe, err := filepath.Abs(recipePath)
	if inTree, unrelated := filepath.Rel(absoluteTree, absoluteRecipe); unrelated == nil && filepath.IsLocal(inTree) {
		draft.Exclude = append(draft.Exclude, filepath.ToSlash(inTree))
	}
	return draft, err
}

// YAML is the recipe's text.
func (d *Draft) YAML() ([]byte, error) {
	recipe, err := template.New("recipe").Funcs(template.FuncMap{"text": yamlText}).Parse(recipeTemplate)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	err = recipe.Execute(&text, d)
	return text.Bytes(), err
}

var (
	plainScalar    = regexp.MustCompile(`^[A-Za-z./][A-Za-z0-9./_-]*$`)
	notInName      = regexp.MustCompile(`[^a-z0-9]+`)
	fitCommandName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]*$`)
	archiveSuffix  = regexp.MustCompile(`\.(tar(\.\w+)?|tgz)$`)
	// buildDirName matches directories that are named for their job, or their target.
	buildDirName = regexp.MustCompile(
		`^(bin|build|dist|out|output|release|root|stage|staging|target|tree|v?env|(linux|darwin)-\w+)$`)
)

// yamlText spells text so that a recipe reads it back unchanged.
func yamlText(text string) string {
	if plainScalar.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(strings.ReplaceAll(text, "${", "$${"))
}

func packageName(tree string, found *treeInfo) string {
	candidates := []string{archiveSuffix.ReplaceAllString(filepath.Base(tree), "")}
	if found.interpreter == "" && len(found.programs) == 1 {
		candidates = []string{strings.TrimSuffix(path.Base(found.programs[0]), ".sh"), candidates[0]}
	}
	for _, candidate := range append(candidates, filepath.Base(filepath.Dir(tree))) {
		name := strings.Trim(notInName.ReplaceAllString(strings.ToLower(candidate), "-"), "-")
		switch {
		case len(name) < 2 || buildDirName.MatchString(name):
		case belongsToSystem(name):
			return name + "-bundle"
		default:
			return name
		}
	}
	return "app"
}

// belongsToSystem reports a name that the OS's own packages may use, or may put on PATH.
func belongsToSystem(name string) bool {
	return interpreterName.MatchString(name) || system.Dpkg.Base.HasProgram(name)
}

// mostCommands keeps a recipe short. A tree with more programs is mostly other people's.
const mostCommands = 8

func commands(name string, found *treeInfo) []Command {
	var chosen []Command
	add := func(command, program string) {
		if fitCommandName.MatchString(command) &&
			!slices.ContainsFunc(chosen, func(c Command) bool { return c.Name == command }) {
			chosen = append(chosen, Command{command, program})
		}
	}
	for _, program := range found.programs {
		if path.Base(program) == name {
			add(name, program)
		}
	}
	if found.interpreter != "" {
		// The programs that come with an interpreter, such as pip and openssl, would clash with the system's.
		if len(chosen) > 0 {
			name += "-" + path.Base(found.interpreter)
		}
		add(name, found.interpreter)
		return chosen
	}
	for _, program := range found.programs {
		command := strings.TrimSuffix(path.Base(program), ".sh")
		if belongsToSystem(command) {
			command = name + "-" + command
		}
		add(command, program)
	}
	return chosen[:min(len(chosen), mostCommands)]
}
