// Package pack reads the format strings of string.pack and string.unpack, and
// converts numbers to and from their bytes. Native sizes are those of a 64-bit
// little-endian Unix, on every machine.
package pack

import (
	"errors"
	"fmt"
	"math"
)

// Kind says what a field holds.
type Kind uint8

// The kinds of field.
const (
	Padding Kind = iota // Size zero bytes, and no value
	Signed
	Unsigned
	Float
	Fixed      // a string of exactly Size bytes
	Counted    // a string after its length, which takes Size bytes
	Terminated // a string and a zero byte
)

const (
	maxIntSize  = 16
	nativeAlign = 8
)

// Field is one option of a format.
type Field struct {
	Kind Kind
	Size int
	Skip int // zero bytes before it, for alignment

	bigEndian bool
}

// FormatError is an error that Lua blames on the format argument by number.
type FormatError string

func (e FormatError) Error() string { return string(e) }

// Format is a format string that is being read.
type Format struct {
	rest      string
	bigEndian bool
	maxAlign  int
}

// NewFormat starts reading text.
func NewFormat(text string) Format { return Format{rest: text, maxAlign: 1} }

// More reports whether any options are left.
func (f *Format) More() bool { return f.rest != "" && f.rest[0] != 0 }

// Next reads one option, for data that has reached an offset.
func (f *Format) Next(offset int) (Field, error) {
	borrowed := f.rest[0] == 'X'
	field, err := f.option()
	if err != nil {
		return field, err
	}
	align := field.Size
	if borrowed {
		var next Field
		if f.More() {
			if next, err = f.option(); err != nil {
				return field, err
			}
		}
		if align = next.Size; next.Kind == Fixed || align == 0 {
			return field, FormatError("invalid next option for option 'X'")
		}
	}
	if align = min(align, f.maxAlign); align > 1 && field.Kind != Fixed {
		if align&(align-1) != 0 {
			return field, FormatError("format asks for alignment not power of 2")
		}
		field.Skip = -offset & (align - 1)
	}
	return field, nil
}

func (f *Format) option() (field Field, err error) {
	c := f.rest[0]
	f.rest = f.rest[1:]
	field.bigEndian = f.bigEndian
	integer := Unsigned
	if c >= 'a' {
		integer = Signed
	}
	switch c {
	case 'b', 'B':
		field.Kind, field.Size = integer, 1
	case 'h', 'H':
		field.Kind, field.Size = integer, 2
	case 'l', 'L', 'j', 'J', 'T':
		field.Kind, field.Size = integer, 8
	case 'i', 'I':
		field.Kind = integer
		field.Size, err = f.intSize(4)
	case 'f':
		field.Kind, field.Size = Float, 4
	case 'd', 'n':
		field.Kind, field.Size = Float, 8
	case 's':
		field.Kind = Counted
		field.Size, err = f.intSize(8)
	case 'c':
		if field.Kind, field.Size = Fixed, f.number(-1); field.Size < 0 {
			err = errors.New("missing size for format option 'c'")
		}
	case 'z':
		field.Kind = Terminated
	case 'x':
		field.Size = 1
	case '<', '=', '>':
		f.bigEndian = c == '>'
	case '!':
		f.maxAlign, err = f.intSize(nativeAlign)
	case ' ', 'X':
	default:
		err = fmt.Errorf("invalid format option '%s'", []byte{c})
	}
	return field, err
}

func (f *Format) number(absent int) int {
	n, length := 0, 0
	for ; length < len(f.rest) && f.rest[length]-'0' < 10 && n <= (math.MaxInt32-9)/10; length++ {
		n = n*10 + int(f.rest[length]-'0')
	}
	if f.rest = f.rest[length:]; length == 0 {
		return absent
	}
	return n
}

func (f *Format) intSize(absent int) (int, error) {
	size := f.number(absent)
	if size < 1 || size > maxIntSize {
		return 0, fmt.Errorf("integral size (%d) out of limits [1,%d]", size, maxIntSize)
	}
	return size, nil
}

// Fits reports whether the field can hold n.
func (f Field) Fits(n int64) bool {
	if f.Size >= 8 {
		return true
	} else if f.Kind == Signed {
		n += 1 << (8*f.Size - 1)
	}
	return uint64(n) < 1<<(8*f.Size)
}

// significance returns which byte of a number, from the lowest, is at index i.
func (f Field) significance(i int) int {
	if f.bigEndian {
		return f.Size - 1 - i
	}
	return i
}

// byteOf returns byte k of n, extended as the field's kind says.
func (f Field) byteOf(n int64, k int) byte {
	if f.Kind == Signed {
		return byte(n >> uint(8*k))
	}
	return byte(uint64(n) >> uint(8*k))
}

// AppendInt appends the field's Size bytes for n.
func (f Field) AppendInt(dst []byte, n int64) []byte {
	for i := range f.Size {
		dst = append(dst, f.byteOf(n, f.significance(i)))
	}
	return dst
}

// Int reads an integer from the first Size bytes of data.
func (f Field) Int(data string) (int64, error) {
	var n int64
	for i := range f.Size {
		n |= int64(data[i]) << uint(8*f.significance(i))
	}
	if unused := 64 - 8*f.Size; unused > 0 && f.Kind == Signed {
		n = n << unused >> unused
	}
	for k := 8; k < f.Size; k++ {
		if data[f.significance(k)] != f.byteOf(n, k) {
			return 0, fmt.Errorf("%d-byte integer does not fit into Lua Integer", f.Size)
		}
	}
	return n, nil
}

// AppendFloat appends the field's Size bytes for x.
func (f Field) AppendFloat(dst []byte, x float64) []byte {
	if f.Size == 4 {
		return f.AppendInt(dst, int64(math.Float32bits(float32(x))))
	}
	return f.AppendInt(dst, int64(math.Float64bits(x)))
}

// Float reads a float from the first Size bytes of data.
func (f Field) Float(data string) float64 {
	bits, _ := f.Int(data) // Only an integer of over 8 bytes can fail to fit.
	if f.Size == 4 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(uint64(bits))
}
