package applesign

import (
	"encoding/asn1"
	"errors"
)

// maxBERDepth is twice the nesting of a signature that holds a timestamp.
const maxBERDepth = 48

var errBER = errors.New("the CMS data is malformed")

// definite rewrites the first element of data without the indefinite lengths
// that Apple uses and encoding/asn1 refuses. Elements with a definite length
// are copied untouched, so signed bytes stay as they were.
func definite(data []byte, depth int) (element, rest []byte, err error) {
	const constructed, indefinite = 0x20, 0x80
	if len(data) < 2 || data[1] != indefinite {
		var value asn1.RawValue
		rest, err = asn1.Unmarshal(data, &value)
		return value.FullBytes, rest, err
	}
	if data[0]&constructed == 0 || depth == maxBERDepth {
		return nil, nil, errBER
	}
	value := asn1.RawValue{Class: int(data[0] >> 6), Tag: int(data[0] & 0x1f), IsCompound: true}
	for rest = data[2:]; len(rest) < 2 || rest[0] != 0 || rest[1] != 0; {
		if element, rest, err = definite(rest, depth+1); err != nil {
			return nil, nil, err
		}
		value.Bytes = append(value.Bytes, element...)
	}
	element, err = asn1.Marshal(value)
	return element, rest[2:], err
}
