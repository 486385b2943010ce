package stdlib

import (
	"math"
	"slices"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/stdlib/stream"
	"github.com/moonglass/moonglass/jit/internal/vm"
)

// maxString is the length of the longest string, whatever the heap's limit.
const maxString = math.MaxInt32 - 1

// buffer lends an empty slice to build a string in. There is a stack of them,
// as building may call Lua, which may build another. An error just drops one.
func (l *Library) buffer() []byte {
	n := len(l.buffers)
	if n == 0 {
		return nil
	}
	b := l.buffers[n-1]
	l.buffers = l.buffers[:n-1]
	return b
}

func (l *Library) recycle(b []byte) {
	const worthKeeping = 4 << 20
	if cap(b) <= worthKeeping {
		l.buffers = append(l.buffers, b[:0])
	}
}

// finish turns a buffer into a string, and takes it back.
func (l *Library) finish(b []byte) vm.Value {
	l.recycle(b)
	return l.m.NewBytes(b)
}

// holding runs step, which may call Lua, while b waits. Calls nest, so the limit
// has to cover all the waiting buffers together.
func (l *Library) holding(t *vm.Thread, b []byte, step func()) {
	l.held += int64(len(b))
	defer func() { l.held -= int64(len(b)) }()
	checkSize(t, l.held)
	step()
}

// checkSize raises an error if no string can be this long. Buffers are outside
// the heap, so every loop that fills one has to ask.
func checkSize(t *vm.Thread, size int64) {
	if size > min(t.Limit(), maxString) {
		tooLarge(t, size)
	}
}

func tooLarge(t *vm.Thread, size int64) {
	if size > maxString {
		t.Errorf("resulting string too large (the limit is %d bytes)", maxString)
	}
	panic(heap.OutOfMemory{})
}

// returnFilled returns a string of a known size, which fill writes. A long one
// is written straight into the heap.
func (l *Library) returnFilled(t *vm.Thread, size int64, fill func([]byte)) int {
	if size <= heap.MaxShortString {
		l.scratch = slices.Grow(l.scratch[:0], heap.MaxShortString)[:size]
		fill(l.scratch)
		return one(t, t.NewBytes(l.scratch))
	}
	checkSize(t, size)
	v, bytes := t.NewLongString(size)
	fill(bytes)
	return one(t, v)
}

// one returns a single result.
func one(t *vm.Thread, v vm.Value) int {
	t.Push(v)
	return 1
}

func count(n int) vm.Value { return heap.Int(int64(n)) }

// bytesOf returns the text of a string or a number, good until the next call.
func (l *Library) bytesOf(t *vm.Thread, v vm.Value) []byte {
	if v.IsString() {
		return t.Bytes(v.Ref()+heap.StringBytes, t.U32(v.Ref()+heap.StringLength))
	}
	l.scratch = t.AppendText(l.scratch[:0], v)
	return l.scratch
}

// printable is tostring, except that it leaves a number as it is, to be written
// without making a string of it.
func printable(t *vm.Thread, v vm.Value) vm.Value {
	if v.IsNumber() && t.MetatableOf(v) == 0 {
		return v
	}
	return t.ToString(v)
}

func checkArg(t *vm.Thread, ok bool, i int, message string) {
	if !ok {
		t.ArgError(i, message)
	}
}

// checkOption returns which of the choices an argument's text is.
func checkOption(t *vm.Thread, i int, text string, choices ...string) int {
	which := slices.Index(choices, text)
	if which < 0 {
		t.ArgError(i, "invalid option '"+text+"'")
	}
	return which
}

// needRoom makes sure that n values can be pushed.
func needRoom(t *vm.Thread, n int64, why string) {
	if !t.Room(n) {
		t.Errorf("stack overflow (%s)", why)
	}
}

// must raises err, if there is one.
func must(t *vm.Thread, err error) {
	if err != nil {
		t.Errorf("%s", err)
	}
}

// fail returns nil, a message and a number for an error from the system.
func fail(t *vm.Thread, err error, name string) int {
	message, code := stream.Describe(err)
	if name != "" {
		message = name + ": " + message
	}
	return t.Return(heap.Nil(), t.NewString(message), count(code))
}

// outcome returns true, or else what fail does.
func outcome(t *vm.Thread, err error, name string) int {
	if err != nil {
		return fail(t, err, name)
	}
	return one(t, heap.Bool(true))
}

func reason(err error) string {
	message, _ := stream.Describe(err)
	return message
}
