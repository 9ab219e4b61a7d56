// Package plist reads Apple's property lists in any encoding, and writes them as XML.
package plist

import (
	"errors"

	"howett.net/plist"
)

// Decode reads a property list into a struct, a map or an empty interface.
func Decode[T any](data []byte) (value T, err error) {
	// The decoder passes on the run-time panics that a corrupt binary plist causes.
	defer func() {
		if recover() != nil {
			err = errors.New("the property list is corrupt")
		}
	}()
	_, err = plist.Unmarshal(data, &value)
	return value, err
}

// Encode writes a value with its keys sorted.
func Encode[T any](value T) ([]byte, error) {
	text, err := plist.MarshalIndent(value, plist.XMLFormat, "\t")
	return append(text, '\n'), err
}
