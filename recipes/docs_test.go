package recipes

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func manual(t *testing.T) string {
	t.Helper()
	text, err := os.ReadFile("../docs/recipes.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheManualsRecipesLoad(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual(t), -1)
	if len(blocks) == 0 {
		t.Fatal("the manual shows no recipe")
	}
	for _, block := range blocks {
		recipe := block[1]
		if !strings.HasPrefix(recipe, "name:") {
			recipe = head + recipe
		}
		name := project(t, recipe)
		for _, source := range []string{"build/linux-amd64/a", "build/linux-arm64/a", "build/relay", "hooks/migrate.sh"} {
			if err := errors.Join(os.MkdirAll(filepath.Dir(source), 0o755), os.WriteFile(source, nil, 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		if document, err := Load(name, environment("VERSION=1.0")); err != nil {
			t.Errorf("%v\nin:\n%s", err, recipe)
		} else if len(document.Notes) > 0 {
			t.Errorf("%s\nin:\n%s", document.Notes, recipe)
		}
	}
}

func TestTheManualNamesEveryKey(t *testing.T) {
	text := manual(t)
	var check func(typ reflect.Type)
	check = func(typ reflect.Type) {
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice:
			check(typ.Elem())
		case reflect.Struct:
			for _, k := range keysOf(typ) {
				if !strings.Contains(text, "`"+k.name+"`") {
					t.Errorf("the manual lacks the key %s of %s", k.name, typ.Name())
				}
				check(k.typ)
			}
		}
	}
	check(reflect.TypeFor[language]())
}

func TestTheManualsVersionsAreTrue(t *testing.T) {
	_, table, _ := strings.Cut(manual(t), "| Written | Stored | Sorts |\n|---|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	for row := range strings.SplitSeq(strings.NewReplacer("`", "", ",", "").Replace(table), "\n") {
		cells := strings.Split(row, "|")
		for i, written := range strings.Fields(cells[1]) {
			equal(t, first(t, "name: acme\nversion: "+written+"\n").Version.String(), strings.Fields(cells[2])[i])
		}
	}
}
