package bom

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	peer "github.com/deploymenttheory/go-macos-pkg/pkg/bom"

	"github.com/pkgtool/pkgtool/fixtures"
	"github.com/pkgtool/pkgtool/internal/format/unpack"
)

func byPath(entries []Entry) []Entry {
	return slices.SortedFunc(slices.Values(entries), func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
}

// readByPeer decodes with a reader that shares no code with ours.
func readByPeer(t *testing.T, data []byte) []Entry {
	var entries []Entry
	for _, e := range fixtures.Must(fixtures.Must(peer.Parse(data))(t).Paths())(t) {
		entries = append(entries, Entry{
			Path: e.Path, Mode: e.Mode, UID: e.UID, GID: e.GID, ModTime: uint32(e.ModTime.Unix()),
			Size: uint32(e.Size), Checksum: e.Checksum, LinkTarget: e.LinkTarget, Stub: e.Architecture == fieldsStub,
		})
	}
	return byPath(entries)
}

func TestApplesBoms(t *testing.T) {
	for name, count := range map[string]int{"python-applications.bom": 54, "osquery-test.bom": 247} {
		t.Run(name, func(t *testing.T) {
			data := fixtures.Must(os.ReadFile(filepath.Join(fixtures.Samples(t, "apple"), name)))(t)
			entries := fixtures.Must(Unmarshal(data))(t)
			if len(entries) != count || !slices.Equal(byPath(entries), readByPeer(t, data)) {
				t.Fatalf("our %d entries are not the other reader's %d", len(entries), count)
			}
			store := fixtures.Must(openStore(data))(t)
			for i, p := range fixtures.Must(store.treePairs(fixtures.Must(store.pathsTree())(t)))(t) {
				apple, ours := store.block(order.Uint32(store.block(p.value)[4:])), record(entries[i])
				// We leave out the optional list of a Mach-O file's slices, and the flag that announces it.
				if isMachO := apple[2] != 0; isMachO {
					apple, ours = apple[3:27], ours[3:27]
				}
				if !entries[i].Stub && !bytes.Equal(apple, ours) {
					t.Errorf("%s:\nApple %x\nours  %x", entries[i].Path, apple, ours)
				}
			}
		})
	}
}

func sampleEntries(count int) []Entry {
	entries := []Entry{{Path: ".", Mode: TypeDirectory | 0o755}}
	dir := "."
	for i := 1; i < count; i++ {
		entry := Entry{
			Path: fmt.Sprintf("%s/f%x", dir, i*7919), Mode: TypeRegular | 0o644, GID: 80, ModTime: uint32(i),
			Size: uint32(i), Checksum: uint32(i) * 31,
		}
		if i%700 == 2 {
			dir = fmt.Sprintf("./d%d", count-i)
			entry = Entry{Path: dir, Mode: TypeDirectory | 0o755}
		} else if i%9 == 3 {
			entry.Mode, entry.LinkTarget = TypeSymlink|0o755, "../target"
		}
		entries = append(entries, entry)
	}
	return entries
}

// search lists a tree's keys through its branches alone, as a lookup would reach them.
func search(t *testing.T, store *storeReader, slot uint32) (keys []uint32) {
	page := store.block(slot)
	count := int(order.Uint16(page[2:]))
	for i := range count {
		value, key := order.Uint32(page[pageHeaderSize+8*i:]), order.Uint32(page[pageHeaderSize+8*i+4:])
		if order.Uint16(page) == 1 {
			keys = append(keys, key)
		} else if keys = append(keys, search(t, store, value)...); keys[len(keys)-1] != key {
			t.Fatal("a branch's key is not the last of its child")
		}
	}
	if order.Uint16(page) == 0 {
		keys = append(keys, search(t, store, order.Uint32(page[pageHeaderSize+8*count:]))...)
	}
	return keys
}

func TestTreesOfEveryHeight(t *testing.T) {
	for _, count := range []int{1, pageFill, pageFill + 1, 6000, pageFill*pageFill + 1} {
		entries := sampleEntries(count)
		data := fixtures.Must(Marshal(entries))(t)
		if want := byPath(entries); !slices.Equal(byPath(fixtures.Must(Unmarshal(data))(t)), want) ||
			!slices.Equal(readByPeer(t, data), want) {
			t.Errorf("%d entries do not read back", count)
		}
		store := fixtures.Must(openStore(data))(t)
		keys := search(t, store, order.Uint32(store.block(fixtures.Must(store.pathsTree())(t))[8:]))
		if len(keys) != count ||
			!slices.IsSortedFunc(keys, func(a, b uint32) int { return bytes.Compare(store.block(a), store.block(b)) }) {
			t.Errorf("the branches over %d entries reach %d, or reach them out of order", count, len(keys))
		}
	}
}

func TestNamesSortDecomposed(t *testing.T) {
	data := fixtures.Must(Marshal([]Entry{{Path: ".", Mode: TypeDirectory}, {Path: "./f"}, {Path: "./\u00e9"}}))(t)
	if entries := fixtures.Must(Unmarshal(data))(t); entries[1].Path != "./\u00e9" {
		t.Errorf("got %+v, want the accented e before f and spelled as given", entries)
	}
}

func TestLeavesThatLoop(t *testing.T) {
	data := fixtures.Must(Marshal(sampleEntries(3)))(t)
	store := fixtures.Must(openStore(data))(t)
	leaf := order.Uint32(store.block(fixtures.Must(store.pathsTree())(t))[8:])
	order.PutUint32(store.block(leaf)[4:], leaf)
	if _, err := Unmarshal(data); err == nil || !strings.Contains(err.Error(), "loop") {
		t.Errorf("got %v", err)
	}
}

func TestPagesThatRepeatOneEntry(t *testing.T) {
	store := &storeWriter{data: make([]byte, headerSize), slots: make([]extent, 2*unpack.MaxEntries)}
	root := fixtures.Must(store.addPaths(sampleEntries(1)))(t)
	data := store.finish([]variable{{"Paths", store.addTree(slices.Repeat(root, unpack.MaxEntries+1), pageSize)}})
	if _, err := Unmarshal(data); err == nil ||
		!strings.Contains(err.Error(), fmt.Sprintf("limit of %d entries", unpack.MaxEntries)) {
		t.Errorf("got %v", err)
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add(fixtures.Must(Marshal(sampleEntries(5)))(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		if entries, _ := Unmarshal(data); len(entries) > len(data) {
			t.Errorf("%d bytes gave %d entries", len(data), len(entries))
		}
	})
}
