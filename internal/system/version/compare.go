// Package version reads the versions that people write, and orders them as
// dpkg and rpm do.
package version

import (
	"cmp"
	"strings"

	"github.com/pkgtool/pkgtool/internal/artifact"
)

// Scheme is how one package manager spells and orders versions.
type Scheme struct {
	comparePart func(a, b string) int
	// upstreamMarks and releaseMarks are the punctuation that each part may hold.
	upstreamMarks, releaseMarks string
}

// The schemes.
var (
	Dpkg = Scheme{compareDpkg, ".+~-", ".+~"}
	RPM  = Scheme{compareRPM, ".+~_^", ".+~_^"}
)

// Compare orders two versions, giving -1, 0 or 1.
func (s Scheme) Compare(a, b artifact.Version) int {
	return cmp.Or(
		compareNumbers(a.Epoch, b.Epoch), s.comparePart(a.Upstream, b.Upstream), s.comparePart(a.Release, b.Release),
	)
}

// Split takes [epoch:]upstream[-release] apart, without judging it.
func Split(text string) artifact.Version {
	var v artifact.Version
	if epoch, rest := span(text, isDigit); epoch != "" && strings.HasPrefix(rest, ":") {
		v.Epoch, text = epoch, rest[1:]
	}
	if dash := strings.LastIndexByte(text, '-'); dash >= 0 {
		text, v.Release = text[:dash], text[dash+1:]
	}
	v.Upstream = text
	return v
}

// compareDpkg follows deb-version(7): text and numbers take turns.
func compareDpkg(a, b string) int {
	for a != "" || b != "" {
		for dpkgWeight(a) != 0 || dpkgWeight(b) != 0 {
			if order := cmp.Compare(dpkgWeight(a), dpkgWeight(b)); order != 0 {
				return order
			}
			a, b = a[1:], b[1:]
		}
		var x, y string
		x, a = span(a, isDigit)
		y, b = span(b, isDigit)
		if order := compareNumbers(x, y); order != 0 {
			return order
		}
	}
	return 0
}

// dpkgWeight ranks the first byte: "~", then the end of the text, letters, and the rest.
func dpkgWeight(text string) int {
	switch {
	case text == "" || isDigit(text[0]):
		return 0
	case text[0] == '~':
		return -1
	case isLetter(text[0]):
		return int(text[0])
	}
	return int(text[0]) + 256
}

// The tokens of an rpm version, in their order.
const (
	rpmTilde = iota
	rpmEnd
	rpmCaret
	rpmWord
	rpmNumber
)

func compareRPM(a, b string) int {
	for {
		kindA, x, restA := rpmToken(a)
		kindB, y, restB := rpmToken(b)
		order := cmp.Compare(kindA, kindB)
		switch {
		case order != 0 || kindA == rpmEnd:
			return order
		case kindA == rpmNumber:
			order = compareNumbers(x, y)
		default:
			order = strings.Compare(x, y)
		}
		if order != 0 {
			return order
		}
		a, b = restA, restB
	}
}

func rpmToken(text string) (kind int, token, rest string) {
	_, text = span(text, func(c byte) bool { return !isDigit(c) && !isLetter(c) && c != '~' && c != '^' })
	switch {
	case text == "":
		return rpmEnd, "", ""
	case text[0] == '~':
		return rpmTilde, "", text[1:]
	case text[0] == '^':
		return rpmCaret, "", text[1:]
	case isDigit(text[0]):
		token, rest = span(text, isDigit)
		return rpmNumber, token, rest
	}
	token, rest = span(text, isLetter)
	return rpmWord, token, rest
}

// compareNumbers orders runs of digits of any length. An empty run is zero.
func compareNumbers(a, b string) int {
	a, b = strings.TrimLeft(a, "0"), strings.TrimLeft(b, "0")
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

func span(text string, within func(byte) bool) (head, rest string) {
	end := 0
	for end < len(text) && within(text[end]) {
		end++
	}
	return text[:end], text[end:]
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
