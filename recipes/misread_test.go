package recipes

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestABareVariableThatNothingExpandsIsRefused(t *testing.T) {
	for keys, want := range map[string]string{
		`bundle: {src: tree, env: {PATH: "${BUNDLE}/bin:$PATH"}}`: "$PATH would stay as typed ... " +
			"write ${PATH}",
		`bundle: {src: tree, env: {HOME: $BUNDLE/home}}`:                        "write ${BUNDLE}",
		`bundle: {src: tree, commands: {acme: [bin/acme, $BUNDLE/a.py]}}`:       "write ${BUNDLE}",
		`services: [{name: a, command: [/usr/bin/a], env: {PATH: "/a:$PATH"}}]`: "only bundle.env",
	} {
		refused(t, head+keys+"\n", Options{}, want)
	}
	load(t, head+`bundle: {src: tree, env: {A: $BUNDLE, B: $$B, C: "pay $HOME $5"}}`, Options{})
}

func TestABareVariableThatIsSetGetsANote(t *testing.T) {
	notes := load(t, head+"homepage: https://example.com/$TAG/$UNSET\ndescription: in $TAG\n", environment("TAG=v1")).Notes
	equal(t, strings.Join(notes, "\n"), "pkgtool.yaml:3:11: $TAG stays as typed; for its value, write ${TAG}")
}

func TestALaunchdHourMayHaveALeadingZero(t *testing.T) {
	recipe := first(t, head+"targets: [darwin/arm64]\nmacos: {identifier: a.b}\n"+
		"services: [{name: a, command: [/usr/bin/a], launchd: {StartCalendarInterval: {Hour: 08}}}]\n")
	equal(t, recipe.Services[0].Launchd.Keys[0].Children[0].Integer, 8)
}

func TestAPathThatWantsTheEnvironmentsArchSaysSo(t *testing.T) {
	source := filepath.Join(t.TempDir(), "x86_64")
	if err := os.WriteFile(source, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	refused(t, head+"arch: ${ARCH}\ncontents: [{src: '"+filepath.Dir(source)+"/${ARCH}', dst: /a}]\n",
		environment("ARCH=x86_64"), "is built in and gives amd64")
}
