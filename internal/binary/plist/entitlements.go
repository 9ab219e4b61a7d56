package plist

import (
	"encoding/asn1"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Entitlements is what a code signature grants, in the two forms that it holds.
type Entitlements struct {
	XML, DER []byte
	// Restricted names one of them that only a provisioning profile can grant, or is empty.
	Restricted string
}

const (
	// maxEntitlementsSize is a hundred times what real programs ask for.
	maxEntitlementsSize = 1 << 20
	// Apple's DER form wraps the whole in an application tag, and each dictionary in a context tag.
	derTag = 16
)

// ParseEntitlements takes a property list in any encoding. The XML is written
// afresh, since the kernel's parser takes less than editors produce.
func ParseEntitlements(data []byte) (*Entitlements, error) {
	if len(data) > maxEntitlementsSize {
		return nil, fmt.Errorf("the entitlements are larger than the limit of %d MiB", maxEntitlementsSize>>20)
	}
	granted, err := Decode[map[string]any](data)
	if err != nil {
		return nil, fmt.Errorf("the entitlements are not a property list with a dictionary: %w", err)
	}
	dictionary, err := encodeDER(granted)
	if err != nil {
		return nil, err
	}
	const versionOne = "\x02\x01\x01"
	der, err := compound(asn1.ClassApplication, derTag, append([]byte(versionOne), dictionary...))
	if err != nil {
		return nil, err
	}
	text, err := Encode(granted)
	return &Entitlements{XML: text, DER: der, Restricted: firstRestricted(granted)}, err
}

func firstRestricted(granted map[string]any) string {
	for _, key := range slices.Sorted(maps.Keys(granted)) {
		if strings.HasPrefix(key, "com.apple.developer.") || key == "keychain-access-groups" ||
			key == "com.apple.vm.networking" {
			return key
		}
	}
	return ""
}

func encodeDER(value any) ([]byte, error) {
	var content []byte
	switch value := value.(type) {
	case bool, int64:
		return asn1.Marshal(value)
	case uint64:
		return asn1.Marshal(int64(value))
	case string:
		return asn1.MarshalWithParams(value, "utf8")
	case []any:
		for _, item := range value {
			element, err := encodeDER(item)
			if err != nil {
				return nil, err
			}
			content = append(content, element...)
		}
		return compound(asn1.ClassUniversal, asn1.TagSequence, content)
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			pair, err := encodeDER([]any{key, value[key]})
			if err != nil {
				return nil, fmt.Errorf("%s: %w", key, err)
			}
			content = append(content, pair...)
		}
		return compound(asn1.ClassContextSpecific, derTag, content)
	}
	return nil, errors.New("an entitlement can hold only booleans, strings, integers, arrays and dictionaries")
}

func compound(class, tag int, content []byte) ([]byte, error) {
	return asn1.Marshal(asn1.RawValue{Class: class, Tag: tag, IsCompound: true, Bytes: content})
}
