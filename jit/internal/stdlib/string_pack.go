package stdlib

import (
	"errors"
	"math"
	"strings"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/stdlib/pack"
	"github.com/moonglass/moonglass/jit/internal/vm"
)

func nextField(t *vm.Thread, f *pack.Format, offset int) pack.Field {
	field, err := f.Next(offset)
	if err != nil {
		if _, ok := errors.AsType[pack.FormatError](err); ok {
			t.ArgError(1, err.Error())
		}
		must(t, err)
	}
	return field
}

func appendZeros(b []byte, n int) []byte { return append(b, make([]byte, n)...) }

func (l *Library) pack(t *vm.Thread) int {
	b, arg := l.buffer(), 1
	for f := pack.NewFormat(t.CheckString(1)); f.More(); {
		field := nextField(t, &f, len(b))
		checkSize(t, int64(len(b))+int64(field.Size))
		if b = appendZeros(b, field.Skip); field.Kind == pack.Padding {
			b = appendZeros(b, field.Size)
		} else {
			arg++
			b = packField(t, b, field, arg)
		}
	}
	return one(t, l.finish(b))
}

func packField(t *vm.Thread, b []byte, field pack.Field, arg int) []byte {
	switch field.Kind {
	case pack.Signed, pack.Unsigned:
		n := t.CheckInt(arg)
		checkArg(t, field.Kind != pack.Signed || field.Fits(n), arg, "integer overflow")
		checkArg(t, field.Fits(n), arg, "unsigned overflow")
		return field.AppendInt(b, n)
	case pack.Float:
		return field.AppendFloat(b, t.CheckFloat(arg))
	}
	s := t.CheckString(arg)
	switch field.Kind {
	case pack.Fixed:
		checkArg(t, len(s) <= field.Size, arg, "string longer than given size")
		return appendZeros(append(b, s...), field.Size-len(s))
	case pack.Counted:
		checkArg(t, field.Fits(int64(len(s))), arg, "string length does not fit in given size")
		return append(field.AppendInt(b, int64(len(s))), s...)
	}
	checkArg(t, strings.IndexByte(s, 0) < 0, arg, "string contains zeros")
	return append(append(b, s...), 0)
}

func packSize(t *vm.Thread) int {
	size := 0
	for f := pack.NewFormat(t.CheckString(1)); f.More(); {
		field := nextField(t, &f, size)
		checkArg(t, field.Kind != pack.Counted && field.Kind != pack.Terminated, 1, "variable-length format")
		size += field.Skip + field.Size
		checkArg(t, size <= math.MaxInt32, 1, "format result too large")
	}
	return one(t, count(size))
}

const dataTooShort = "data string too short"

func unpack(t *vm.Thread) int {
	f, data := pack.NewFormat(t.CheckString(1)), t.CheckString(2)
	start := startOffset(t.OptInt(3, 1), data)
	checkArg(t, start <= int64(len(data)), 3, "initial position out of string")
	rest := data[start:]
	for f.More() {
		field := nextField(t, &f, len(data)-len(rest))
		checkArg(t, field.Skip+field.Size <= len(rest), 2, dataTooShort)
		needRoom(t, 2, "too many results")
		rest = unpackField(t, rest[field.Skip:], field)
	}
	t.Push(count(len(data) - len(rest) + 1))
	return t.Top() - t.NumArgs()
}

// unpackField pushes the value at the start of data, and returns what follows it.
func unpackField(t *vm.Thread, data string, field pack.Field) (rest string) {
	rest = data[field.Size:]
	switch field.Kind {
	case pack.Signed, pack.Unsigned, pack.Counted:
		n, err := field.Int(data)
		must(t, err)
		if field.Kind == pack.Counted {
			checkArg(t, uint64(n) <= uint64(len(rest)), 2, dataTooShort)
			t.Push(t.NewString(rest[:n]))
			return rest[n:]
		}
		t.Push(heap.Int(n))
	case pack.Float:
		t.Push(heap.Float(field.Float(data)))
	case pack.Fixed:
		t.Push(t.NewString(data[:field.Size]))
	case pack.Terminated:
		text, after, found := strings.Cut(data, "\x00")
		checkArg(t, found, 2, "unfinished string for format 'z'")
		t.Push(t.NewString(text))
		return after
	}
	return rest
}
