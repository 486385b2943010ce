// Package format implements the conversions of string.format, which are those
// of C's printf. Go's fmt is close, but differs on %g, %a, %#o, the padding of
// bytes, and infinities, and it allocates.
package format

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// Spec is one conversion, such as %-8.3f.
type Spec struct {
	Verb      byte
	Plain     bool // there is nothing between the % and the verb
	Width     int
	Precision int // -1 if absent

	left, plus, space, alternate, zero bool
}

const maxModifiers = 20

// allowed returns the flags that go with a verb, and "." if a precision does.
func allowed(verb byte) (modifiers string, known bool) {
	switch verb {
	case 'c', 'p':
		return "-", true
	case 's':
		return "-.", true
	case 'd', 'i':
		return "-+ 0.", true
	case 'u':
		return "-0.", true
	case 'o', 'x', 'X':
		return "-#0.", true
	case 'a', 'A', 'e', 'E', 'f', 'g', 'G':
		return "-+ #0.", true
	}
	return "", verb == 'q'
}

// Parse reads the conversion at the start of text, which follows a %, and
// returns its length.
func (s *Spec) Parse(text string) (length int, err error) {
	n := 0
	for n < len(text) && isModifier(text[n]) {
		n++
	}
	*s = Spec{Plain: n == 0, Precision: -1}
	if n < len(text) {
		s.Verb = text[n]
	}
	modifiers, known := allowed(s.Verb)
	switch {
	case n > maxModifiers:
		return 0, errors.New("invalid format (too long)")
	case !known:
		return 0, fmt.Errorf("invalid conversion '%%%s' to 'format'", text[:min(n+1, len(text))])
	case n > 0 && s.Verb == 'q':
		return 0, errors.New("specifier '%q' cannot have modifiers")
	case n > 0 && !s.parseModifiers(text[:n], modifiers):
		return 0, fmt.Errorf("invalid conversion specification: '%%%s'", text[:n+1])
	}
	return n + 1, nil
}

func isModifier(c byte) bool {
	return c-'0' < 10 || c == '.' || c == '-' || c == '+' || c == ' ' || c == '#'
}

func (s *Spec) parseModifiers(text, modifiers string) bool {
	for ; text != "" && text[0] != '.' && text[0]-'1' >= 9; text = text[1:] {
		if strings.IndexByte(modifiers, text[0]) < 0 {
			return false
		}
		switch text[0] {
		case '-':
			s.left = true
		case '+':
			s.plus = true
		case ' ':
			s.space = true
		case '#':
			s.alternate = true
		case '0':
			s.zero = true
		}
	}
	s.Width, text = cutTwoDigits(text)
	if text != "" && text[0] == '.' && strings.HasSuffix(modifiers, ".") {
		s.Precision, text = cutTwoDigits(text[1:])
	}
	return text == ""
}

func cutTwoDigits(text string) (n int, rest string) {
	for i := 0; i < 2 && text != "" && text[0]-'0' < 10; i++ {
		n, text = n*10+int(text[0]-'0'), text[1:]
	}
	return n, text
}

// insert puts n copies of c into dst at an index.
func insert(dst []byte, at, n int, c byte) []byte {
	if n <= 0 {
		return dst
	}
	end := len(dst)
	for range n {
		dst = append(dst, c)
	}
	copy(dst[at+n:], dst[at:end])
	for i := range n {
		dst[at+i] = c
	}
	return dst
}

// Pad widens the text in dst[start:] with spaces.
func (s *Spec) Pad(dst []byte, start int) []byte {
	missing := s.Width - (len(dst) - start)
	if s.left {
		start = len(dst)
	}
	return insert(dst, start, missing, ' ')
}

// padNumber widens the number in dst[start:], whose digits begin at an index.
func (s *Spec) padNumber(dst []byte, start, digits int, mayUseZeros bool) []byte {
	if s.Verb < 'a' {
		for i := start; i < len(dst); i++ {
			if dst[i] >= 'a' {
				dst[i] -= 'a' - 'A'
			}
		}
	}
	if s.zero && !s.left && mayUseZeros {
		return insert(dst, digits, s.Width-(len(dst)-start), '0')
	}
	return s.Pad(dst, start)
}

func (s *Spec) appendSign(dst []byte, negative bool) []byte {
	switch {
	case negative:
		return append(dst, '-')
	case s.plus:
		return append(dst, '+')
	case s.space:
		return append(dst, ' ')
	}
	return dst
}

// AppendString appends text under %s.
func (s *Spec) AppendString(dst []byte, text string) []byte {
	if s.Precision >= 0 && s.Precision < len(text) {
		text = text[:s.Precision]
	}
	return s.Pad(append(dst, text...), len(dst))
}

// AppendInt appends n under %c, %d, %i, %u, %o, %x or %X.
func (s *Spec) AppendInt(dst []byte, n int64) []byte {
	start, magnitude, base := len(dst), uint64(n), 10
	switch s.Verb {
	case 'c':
		return s.Pad(append(dst, byte(n)), start)
	case 'd', 'i':
		if dst = s.appendSign(dst, n < 0); n < 0 {
			magnitude = -magnitude
		}
	case 'o':
		base = 8
	case 'x', 'X':
		if base = 16; s.alternate && n != 0 {
			dst = append(dst, "0x"...)
		}
	}
	digits := len(dst)
	if n != 0 || s.Precision != 0 {
		dst = strconv.AppendUint(dst, magnitude, base)
	}
	dst = insert(dst, digits, s.Precision-(len(dst)-digits), '0')
	if base == 8 && s.alternate && (len(dst) == digits || dst[digits] != '0') {
		dst = insert(dst, digits, 1, '0')
	}
	return s.padNumber(dst, start, digits, s.Precision < 0)
}

// AppendFloat appends f under %a, %e, %f, %g or their capitals.
func (s *Spec) AppendFloat(dst []byte, f float64) []byte {
	start := len(dst)
	dst = s.appendSign(dst, math.Signbit(f))
	digits := len(dst)
	f = math.Abs(f)
	verb, precision := s.Verb|0x20, s.Precision
	if precision < 0 {
		precision = 6
	}
	switch {
	case math.IsNaN(f):
		return s.padNumber(append(dst, "nan"...), start, digits, false)
	case f > math.MaxFloat64:
		return s.padNumber(append(dst, "inf"...), start, digits, false)
	case verb == 'a':
		dst, digits = appendHex(dst, f, s.Precision), digits+len("0x")
	case verb == 'g' && s.alternate:
		dst = appendAllDigits(dst, f, max(precision, 1))
	default:
		dst = strconv.AppendFloat(dst, f, verb, precision, 64)
	}
	if s.alternate && bytes.IndexByte(dst[digits:], '.') < 0 {
		end := len(dst)
		if i := bytes.LastIndexAny(dst[digits:], "ep"); i >= 0 {
			end = digits + i
		}
		dst = insert(dst, end, 1, '.')
	}
	return s.padNumber(dst, start, digits, true)
}

// appendAllDigits is %g without the removal of trailing zeros.
func appendAllDigits(dst []byte, f float64, digits int) []byte {
	scientific := strconv.AppendFloat(dst, f, 'e', digits-1, 64)
	exponent, _ := strconv.Atoi(string(scientific[bytes.LastIndexByte(scientific, 'e')+1:]))
	if exponent < -4 || exponent >= digits {
		return scientific
	}
	return strconv.AppendFloat(dst, f, 'f', digits-1-exponent, 64)
}

// appendHex is %a for a finite f >= 0. Unlike strconv, glibc does not normalize
// subnormals or a rounded 0x2, and does not pad the exponent.
func appendHex(dst []byte, f float64, precision int) []byte {
	const hexDigits = "0123456789abcdef"
	bits := math.Float64bits(f)
	m, exponent := bits&(1<<52-1), int64(bits>>52)-1023
	switch {
	case f == 0:
		exponent = 0
	case exponent == -1023:
		exponent++
	default:
		m |= 1 << 52
	}
	if dropped := 52 - 4*precision; precision >= 0 && dropped > 0 {
		m += 1<<(dropped-1) - 1 + m>>dropped&1 // to nearest, ties to even
	}
	dst = append(dst, '0', 'x', hexDigits[m>>52])
	for i, fraction := 0, m<<12; i < precision || (precision < 0 && fraction != 0); i, fraction = i+1, fraction<<4 {
		if i == 0 {
			dst = append(dst, '.')
		}
		dst = append(dst, hexDigits[fraction>>60])
	}
	if dst = append(dst, 'p'); exponent >= 0 {
		dst = append(dst, '+')
	}
	return strconv.AppendInt(dst, exponent, 10)
}
