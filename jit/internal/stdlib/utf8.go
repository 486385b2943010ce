package stdlib

import (
	"math"
	"math/bits"
	"unicode/utf8"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/syntax"
	"github.com/moonglass/moonglass/jit/internal/vm"
)

const invalidUTF8 = "invalid UTF-8 code"

func (l *Library) openUTF8() {
	m := l.m
	lib := l.module("utf8", functions{{"char", l.utf8Char}, {"codepoint", codePoint}, {"len", utf8Len}, {"offset", utf8Offset}})
	m.SetNamed(lib, "codes", m.NewBuiltin("utf8.codes", codes, m.NewBuiltin("", nextCode(false)), m.NewBuiltin("", nextCode(true))))
	m.SetNamed(lib, "charpattern", m.NewString("[\x00-\x7F\xC2-\xFD][\x80-\xBF]*"))
}

// decode returns the first character of s and its size, which is 0 if it is
// invalid. When lax, it takes the original UTF-8 of up to six bytes.
func decode(s string, lax bool) (code int64, size int) {
	if s[0] < utf8.RuneSelf {
		return int64(s[0]), 1
	}
	size = bits.LeadingZeros8(^s[0])
	if size < 2 || size > 6 {
		return 0, 0
	}
	code = int64(s[0] & (0x7F >> size))
	for i := 1; i < size; i++ {
		if !continues(s, int64(i)) {
			return 0, 0
		}
		code = code<<6 | int64(s[i]&0x3F)
	}
	if overlong := code < max(utf8.RuneSelf, int64(1)<<(5*size-4)); overlong || (!lax && !utf8.ValidRune(rune(code))) {
		return 0, 0
	}
	return code, size
}

// continues reports whether s has a continuation byte at an offset.
func continues(s string, at int64) bool { return at < int64(len(s)) && !utf8.RuneStart(s[at]) }

// optPosition returns argument i as a position from the start of s. Unlike
// those of the string library, it is not clamped.
func optPosition(t *vm.Thread, i int, s string, fallback int64) int64 {
	position := t.OptInt(i, fallback)
	if position < 0 {
		return max(position+int64(len(s))+1, 0)
	}
	return position
}

func (l *Library) utf8Char(t *vm.Thread) int {
	b := l.buffer()
	for i := 1; i <= t.NumArgs(); i++ {
		code := uint64(t.CheckInt(i))
		checkArg(t, code <= math.MaxInt32, i, "value out of range")
		b = syntax.AppendUTF8(b, uint32(code))
	}
	return one(t, l.finish(b))
}

func codePoint(t *vm.Thread) int {
	s := t.CheckString(1)
	first := optPosition(t, 2, s, 1)
	last, lax := optPosition(t, 3, s, first), t.Arg(4).Truthy()
	checkArg(t, first >= 1, 2, "out of bounds")
	checkArg(t, last <= int64(len(s)), 3, "out of bounds")
	needRoom(t, max(last-first+1, 0), "string slice too long")
	for at := first - 1; at < last; {
		code, size := decode(s[at:], lax)
		if size == 0 {
			t.Errorf(invalidUTF8)
		}
		t.Push(heap.Int(code))
		at += int64(size)
	}
	return t.Top() - t.NumArgs()
}

func utf8Len(t *vm.Thread) int {
	s := t.CheckString(1)
	at, last, lax := optPosition(t, 2, s, 1)-1, optPosition(t, 3, s, -1), t.Arg(4).Truthy()
	checkArg(t, at >= 0 && at <= int64(len(s)), 2, "initial position out of bounds")
	checkArg(t, last <= int64(len(s)), 3, "final position out of bounds")
	n := 0
	for ; at < last; n++ {
		_, size := decode(s[at:], lax)
		if size == 0 {
			return t.Return(heap.Nil(), heap.Int(at+1))
		}
		at += int64(size)
	}
	return one(t, count(n))
}

func utf8Offset(t *vm.Thread) int {
	s, n := t.CheckString(1), t.CheckInt(2)
	end, from := int64(len(s)), int64(1)
	if n < 0 {
		from = end + 1
	}
	at := optPosition(t, 3, s, from) - 1
	checkArg(t, at >= 0 && at <= end, 3, "position out of bounds")
	if n != 0 && continues(s, at) {
		t.Errorf("initial position is a continuation byte")
	}
	direction := int64(-1)
	if n > 0 {
		direction, n = 1, n-1
	}
	for ; ; at, n = at+direction, n-direction {
		if at < 0 || at > end {
			return one(t, heap.Nil())
		}
		for at > 0 && continues(s, at) {
			at += direction
		}
		if n == 0 {
			return one(t, heap.Int(at+1))
		}
	}
}

// codes holds the strict iterator and the lax one.
func codes(t *vm.Thread) int {
	checkArg(t, !continues(t.CheckString(1), 0), 1, invalidUTF8)
	iterator := t.Self().Held[0]
	if t.Arg(2).Truthy() {
		iterator = t.Self().Held[1]
	}
	return t.Return(iterator, t.Arg(1), heap.Int(0))
}

func nextCode(lax bool) vm.GoFunc {
	return func(t *vm.Thread) int {
		s := t.CheckString(1)
		at, ok := t.ToInteger(t.Arg(2))
		if !ok {
			at = 0
		}
		for at >= 0 && continues(s, at) {
			at++
		}
		if uint64(at) >= uint64(len(s)) {
			return 0
		}
		code, size := decode(s[at:], lax)
		if size == 0 || continues(s, at+int64(size)) {
			t.Errorf(invalidUTF8)
		}
		return t.Return(heap.Int(at+1), heap.Int(code))
	}
}
