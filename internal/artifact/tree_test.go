package artifact

import (
	"errors"
	"slices"
	"testing"
)

func treeOf(t *testing.T, files ...*File) *Tree {
	t.Helper()
	tree := NewTree()
	for _, file := range files {
		if err := tree.Add(file); err != nil {
			t.Fatal(err)
		}
	}
	return tree
}

func TestSortedKeepsEachDirectoryTogether(t *testing.T) {
	tree := treeOf(t, NewFile("/a.b", 0o644, nil), NewFile("/a/z", 0o644, nil), NewFile("/a-b/c", 0o644, nil))
	var got []string
	for _, file := range tree.Sorted() {
		got = append(got, file.Path)
	}
	if want := []string{"/a", "/a/z", "/a-b", "/a-b/c", "/a.b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAddRefusesClashes(t *testing.T) {
	tree := treeOf(t, NewFile("/a/file", 0o644, nil), NewSymlink("/a/link", "."), NewDirectory("/a", 0o700))
	for name, blocker := range map[string]string{
		"/a/file": "/a/file", "/a/file/x/y": "/a/file", "/a/link/x": "/a/link", "/a": "/a",
	} {
		var conflict *ConflictError
		if err := tree.Add(NewFile(name, 0o644, nil)); !errors.As(err, &conflict) || conflict.Existing.Path != blocker {
			t.Errorf("adding %s: got %v, want a clash with %s", name, err, blocker)
		}
	}
	if tree.Len() != 3 {
		t.Errorf("refused files left %d entries, want 3", tree.Len())
	}
}

func TestResolveFollowsLinksBeforeDotDot(t *testing.T) {
	tree := treeOf(t,
		NewFile("/opt/real/lib/x", 0o644, nil), NewDirectory("/opt/real/bin", 0o755),
		NewSymlink("/opt/bin", "real/bin"), NewSymlink("/abs", "/opt/bin"),
		NewSymlink("/loop", "loop"), NewSymlink("/out", "/usr/lib"))
	for name, want := range map[string]struct {
		path        string
		found, loop bool
	}{
		"/abs/../lib/x":        {"/opt/real/lib/x", true, false},
		"/opt/real/lib/x/y":    {"/opt/real/lib/x/y", false, false},
		"/out/libc.so":         {"/usr/lib/libc.so", false, false},
		"/out/../../opt/bin/.": {"/opt/real/bin", true, false},
		"/loop/x":              {"/loop", false, true},
	} {
		got := tree.Resolve(name)
		if got.Path != want.path || (got.File != nil) != want.found || got.Loop != want.loop {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
