package interpreted

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/pkgtool/pkgtool/internal/binary/pyc"
)

// maxMarshalDepth is CPython's own limit.
const maxMarshalDepth = 2000

// referenced marks a value that a later one may refer to by number.
const referenced = 0x80

var errCut = errors.New("it ends too soon")

// unmarshaller walks a value in the format of CPython's marshal module, and
// passes on its strings and integers in order. It builds nothing.
type unmarshaller struct {
	data    []byte
	version pyc.Magic
	// text and number may be nil.
	text   func([]byte)
	number func(int32)
	// remembered holds the referenced values, if number is set. Only the integers matter.
	remembered []rememberedValue
}

type rememberedValue struct {
	number   int32
	isNumber bool
}

func (u *unmarshaller) take(count int64) ([]byte, error) {
	if count < 0 || count > int64(len(u.data)) {
		return nil, errCut
	}
	taken := u.data[:count]
	u.data = u.data[count:]
	return taken, nil
}

func (u *unmarshaller) skip(count int64) error {
	_, err := u.take(count)
	return err
}

// integer reads an unsigned byte or a signed little-endian word.
func (u *unmarshaller) integer(size int64) (int64, error) {
	data, err := u.take(size)
	switch {
	case err != nil:
		return 0, err
	case size == 1:
		return int64(data[0]), nil
	}
	return int64(int32(binary.LittleEndian.Uint32(data))), nil
}

func (u *unmarshaller) value(depth int) error {
	if depth > maxMarshalDepth {
		return errors.New("it is nested too deeply")
	}
	code, err := u.integer(1)
	if err != nil {
		return err
	}
	if code&referenced != 0 && u.number != nil {
		u.remembered = append(u.remembered, rememberedValue{})
	}
	switch code &^ referenced {
	case '0', 'N', 'F', 'T', 'S', '.':
		return nil
	case 'I', 'g':
		return u.skip(8)
	case 'y':
		return u.skip(16)
	case 'R':
		return u.skip(4)
	case 'i', 'r':
		return u.numberOrReference(byte(code))
	case 'l':
		digits, err := u.integer(4)
		return errors.Join(err, u.skip(2*max(digits, -digits)))
	case 'z', 'Z', 'f':
		return u.string(1)
	case 'x':
		return errors.Join(u.string(1), u.string(1))
	case 's', 't', 'u', 'a', 'A':
		return u.string(4)
	case ')':
		return u.sequence(1, depth)
	case '(', '[', '<', '>':
		return u.sequence(4, depth)
	case ':':
		return u.values(3, depth)
	case '{':
		return u.dictionary(depth)
	case 'c':
		return u.code(depth)
	}
	return fmt.Errorf("it has a value of unknown type %#x", code)
}

func (u *unmarshaller) numberOrReference(code byte) error {
	word, err := u.integer(4)
	if err != nil || u.number == nil {
		return err
	}
	value := rememberedValue{int32(word), true}
	switch {
	case code == 'i'|referenced:
		u.remembered[len(u.remembered)-1] = value
	case code == 'i':
	case word < 0 || word >= int64(len(u.remembered)):
		return errors.New("it refers to a value that is not there")
	default:
		value = u.remembered[word]
	}
	if value.isNumber {
		u.number(value.number)
	}
	return nil
}

func (u *unmarshaller) string(lengthSize int64) error {
	length, err := u.integer(lengthSize)
	if err != nil {
		return err
	}
	text, err := u.take(length)
	if err == nil && u.text != nil {
		u.text(text)
	}
	return err
}

func (u *unmarshaller) sequence(countSize int64, depth int) error {
	count, err := u.integer(countSize)
	if err != nil {
		return err
	}
	return u.values(count, depth)
}

func (u *unmarshaller) values(count int64, depth int) error {
	for range count {
		if err := u.value(depth + 1); err != nil {
			return err
		}
	}
	return nil
}

func (u *unmarshaller) dictionary(depth int) error {
	for len(u.data) == 0 || u.data[0] != '0' {
		if err := u.values(2, depth); err != nil {
			return err
		}
	}
	return u.skip(1)
}

// code reads counts, then eight values, the first line's number, and the line tables.
func (u *unmarshaller) code(depth int) error {
	counts, tables := int64(4), int64(1)
	switch {
	case u.version.AtLeast(pyc.Python311):
		counts, tables = 5, 2
	case u.version.AtLeast(pyc.Python38):
		counts = 6
	case u.version.AtLeast(pyc.Python30):
		counts = 5
	}
	if err := u.skip(4 * counts); err != nil {
		return err
	}
	if err := u.values(8, depth); err != nil {
		return err
	}
	if err := u.skip(4); err != nil {
		return err
	}
	return u.values(tables, depth)
}
