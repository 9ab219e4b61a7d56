package plist

import (
	"bytes"
	"encoding/hex"
	"strings"
	"testing"

	"howett.net/plist"
)

func TestEntitlementsInDER(t *testing.T) {
	got, err := ParseEntitlements(
		[]byte(
			`<plist><dict><key>b</key><array><string>x</string><integer>5</integer></array><key>a</key><true/></dict></plist>`))
	if err != nil {
		t.Fatal(err)
	}
	// [APPLICATION 16] {1, [16] {{"a", true}, {"b", {"x", 5}}}}
	const want = "701a" + "020101" + "b015" + "30060c01610101ff" + "300b0c0162" + "30060c0178020105"
	if hex.EncodeToString(got.DER) != want {
		t.Errorf("got %x", got.DER)
	}
	if _, err := ParseEntitlements([]byte(`<plist><dict><key>a</key><real>1.5</real></dict></plist>`)); err == nil ||
		!strings.Contains(err.Error(), "a: an entitlement can hold only") {
		t.Errorf("got %v", err)
	}
}

func FuzzEntitlements(f *testing.F) {
	for _, format := range []int{plist.XMLFormat, plist.BinaryFormat} {
		seed, err := plist.Marshal(map[string]any{"a": true, "b": []string{"x"}}, format)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if got, err := ParseEntitlements(data); err == nil && !bytes.HasPrefix(got.XML, []byte("<?xml")) {
			t.Errorf("got %q", got.XML)
		}
	})
}
