package stdlib

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/vm"
)

// readItem reads in a format, which is blamed on argument arg. It returns nil if
// the file has no such item next.
func (l *Library) readItem(t *vm.Thread, f *file, format vm.Value, arg int) (vm.Value, error) {
	tooMuch := int(min(t.Limit(), maxString)) + 1
	b, kind := l.buffer(), byte(0)
	if format.IsString() {
		if text := strings.TrimPrefix(t.Text(format.Ref()), "*"); text != "" {
			kind = text[0]
		}
	} else if !format.IsNumber() {
		t.ArgError(arg, "string expected, got "+t.TypeName(format))
	}
	var err error
	switch {
	case format.IsNumber():
		n, ok := t.ToInteger(format)
		checkArg(t, ok, arg, "number has no integer representation")
		b, err = f.AppendBytes(b, int(min(uint64(n), uint64(tooMuch))))
	case kind == 'l' || kind == 'L':
		if b, err = f.AppendLine(b, tooMuch); kind == 'l' {
			b = bytes.TrimSuffix(b, []byte("\n"))
		}
	case kind == 'a':
		if b, err = f.AppendBytes(b, tooMuch); errors.Is(err, io.EOF) {
			err = nil
		}
	case kind == 'n':
		b, err = f.ReadNumeral(b)
	default:
		t.ArgError(arg, "invalid format")
	}
	checkSize(t, int64(len(b)))
	v, ok := l.finish(b), err == nil
	if ok && kind == 'n' {
		v, ok = t.ToNumber(v)
	}
	if !ok {
		v = heap.Nil()
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return v, err
}

// read pushes an item for each format on the stack from slot first up, until one
// is missing. With no formats it reads a line.
func (l *Library) read(t *vm.Thread, f *file, first int) (results int, err error) {
	if t.Top() < first {
		t.Push(t.NewString("l"))
	}
	last := t.Top()
	needRoom(t, int64(last), "too many arguments")
	for i := first; i <= last; i++ {
		v, err := l.readItem(t, f, t.Slot(i), i)
		if t.Push(v); v.IsNil() {
			return t.Top() - last, err
		}
	}
	return t.Top() - last, nil
}

func (l *Library) returnRead(t *vm.Thread, f *file, first int) int {
	results, err := l.read(t, f, first)
	if err != nil {
		return fail(t, err, "")
	}
	return results
}

func (l *Library) fileRead(t *vm.Thread) int { return l.returnRead(t, checkFile(t), 2) }

func (l *Library) ioRead(t *vm.Thread) int {
	return l.returnRead(t, defaultFile(t, l.input, "input"), 1)
}

// linesOf makes an iterator that reads in the formats from the second argument on.
func (l *Library) linesOf(t *vm.Thread, handle vm.Value, closeAtEnd bool) vm.Value {
	const maxFormats = 250
	checkArg(t, t.NumArgs()-1 <= maxFormats, maxFormats+2, "too many arguments")
	f, held := checkOpen(t, fileOf(t, handle)), []vm.Value{handle}
	for i := 2; i <= t.NumArgs(); i++ {
		held = append(held, t.Slot(i))
	}
	return t.NewBuiltin("", func(t *vm.Thread) int {
		if f.Stream == nil {
			t.Errorf("file is already closed")
		}
		t.SetTop(0)
		needRoom(t, int64(len(held)), "too many arguments")
		t.Return(held...)
		results, err := l.read(t, f, 2)
		if err != nil {
			t.Errorf("%s", reason(err))
		} else if !t.Slot(t.Top() - results + 1).IsNil() {
			return results
		}
		if closeAtEnd {
			l.closeFile(t, f)
		}
		return 0
	}, held...)
}

func (l *Library) fileLines(t *vm.Thread) int {
	checkFile(t)
	return one(t, l.linesOf(t, t.Arg(1), false))
}

func (l *Library) ioLines(t *vm.Thread) int {
	if t.Arg(1).IsNil() {
		return one(t, l.linesOf(t, l.input, false))
	}
	handle := l.mustOpen(t, "r")
	return t.Return(l.linesOf(t, handle, true), heap.Nil(), heap.Nil(), handle)
}
