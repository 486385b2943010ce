// Loading chunks, and string.dump.
//
// The interpreter and the compiler trust bytecode completely, so a program must
// never be able to supply any. A dump therefore holds none: it is the source of
// the function's chunk and the function's number in it, and loading it compiles
// that source again. The worst a forged dump can be is some other Lua.

package stdlib

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"strings"

	"github.com/moonglass/moonglass/jit/internal/bytecode"
	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/syntax"
	"github.com/moonglass/moonglass/jit/internal/vm"
)

const (
	binaryMark = "\x1b"
	signature  = binaryMark + "LuaTMoonglass"
)

// dumpHeader follows the signature, and the name, the source and a checksum follow it.
type dumpHeader struct {
	Stripped                        bool
	Index, NameLength, SourceLength uint32
}

func (l *Library) dump(t *vm.Thread) int {
	f := t.CheckFunction(1)
	if f.Tag != heap.TagClosure {
		t.Errorf("unable to dump given function")
	}
	fn := t.FunctionOf(f.Ref())
	name, source, strip := fn.Chunk.Name, fn.Chunk.Source, fn.Chunk.Stripped || t.Arg(2).Truthy()
	if strip {
		name = "=?"
	}
	header := dumpHeader{strip, uint32(fn.Index), uint32(len(name)), uint32(len(source))}
	b, err := binary.Append(append(l.buffer(), signature...), binary.LittleEndian, header)
	must(t, err)
	return one(t, l.finish(seal(append(append(b, name...), source...))))
}

func undump(data string) (header dumpHeader, name, source string, err error) {
	if !strings.HasPrefix(data, signature) && !strings.HasPrefix(signature, data) {
		return header, "", "", errors.New("not dumped by Moonglass")
	}
	r := strings.NewReader(data[min(len(signature), len(data)):])
	if binary.Read(r, binary.LittleEndian, &header) != nil || int64(r.Len()) < int64(header.NameLength)+int64(header.SourceLength)+crc32.Size {
		return header, "", "", errors.New("truncated chunk")
	}
	start := len(data) - r.Len()
	end := start + int(header.NameLength) + int(header.SourceLength)
	if !strings.HasPrefix(data, string(seal([]byte(data[:end])))) {
		return header, "", "", errCorrupted
	}
	return header, data[start:][:header.NameLength], data[end-int(header.SourceLength) : end], nil
}

var errCorrupted = errors.New("corrupted chunk")

// seal appends a checksum, so that a damaged dump is refused.
func seal(b []byte) []byte { return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b)) }

// Program is compiled source, or a compiled dump.
type Program struct {
	*bytecode.Chunk
	header dumpHeader
}

// Compile compiles source or a dump.
func Compile(data, name string) (p Program, err error) {
	source, sourceName := data, name
	if strings.HasPrefix(data, binaryMark) {
		if p.header, sourceName, source, err = undump(data); err != nil {
			return p, badDump(name, err)
		}
	}
	p.Chunk, err = bytecode.Compile(strings.Clone(sourceName), strings.Clone(source))
	if err == nil && int64(p.header.Index) >= int64(len(p.Protos)) {
		err = badDump(name, errCorrupted)
	}
	return p, err
}

// Closure returns the program as a function whose first upvalue is env.
func (p Program) Closure(m *vm.Machine, env vm.Value) vm.Value {
	f := m.LoadChunk(p.Chunk, int(p.header.Index), env)
	m.FunctionOf(f.Ref()).Chunk.Stripped = p.header.Stripped
	return f
}

// Load compiles source or a dump into a function whose first upvalue is env.
// mode holds "t" to allow source and "b" to allow a dump.
func (l *Library) Load(data, name, mode string, env vm.Value) (vm.Value, error) {
	kind := "text"
	if strings.HasPrefix(data, binaryMark) {
		kind = "binary"
	}
	if !strings.Contains(mode, kind[:1]) {
		return heap.Nil(), fmt.Errorf("attempt to load a %s chunk (mode is '%s')", kind, mode)
	}
	if limit := l.sourceLimit(); len(data) > limit {
		return heap.Nil(), fmt.Errorf("%s: chunk too large (the limit is %d bytes)", syntax.ShortName(name), limit)
	}
	program, err := Compile(data, name)
	if err != nil {
		return heap.Nil(), err
	}
	return program.Closure(l.m, env), nil
}

// sourceLimit bounds the Go memory that compiling takes, which the heap's limit
// does not. Dense code takes over 100 times its own size.
func (l *Library) sourceLimit() int {
	if l.cfg.Sandbox {
		return int(l.m.Limit() / 128)
	}
	return int(min(l.m.Limit(), 64<<20))
}

func badDump(name string, why error) error {
	if strings.HasPrefix(name, binaryMark) {
		name = "binary string"
	}
	return fmt.Errorf("%s: bad binary format (%w)", strings.TrimLeft(name, "@="), why)
}

// SkipHeader removes the byte order mark and the #! line that a file may start
// with. Lines keep their numbers.
func SkipHeader(data string) string {
	if data = syntax.BlankHeader(data); strings.HasPrefix(data, "\n"+binaryMark) {
		return data[1:]
	}
	return data
}

// readScript loads a named file, or standard input if path is nil.
func (l *Library) readScript(path *string, mode string, env vm.Value) (vm.Value, error) {
	s, name := l.stdin, "=stdin"
	if path != nil {
		var err error
		if s, err = l.openStream(*path, "r"); err != nil {
			return heap.Nil(), fmt.Errorf("cannot open %s: %s", *path, reason(err))
		}
		defer func() { _ = s.Close() }() // It was only read.
		name = "@" + *path
	}
	data, err := s.AppendBytes(nil, l.sourceLimit()+1<<10)
	if err != nil && !errors.Is(err, io.EOF) {
		return heap.Nil(), fmt.Errorf("cannot read %s: %s", name[1:], reason(err))
	} else if len(data) > l.sourceLimit() {
		return l.Load(string(data), name, mode, env) // to be refused whole, not shortened by its first line
	}
	return l.Load(SkipHeader(string(data)), name, mode, env)
}

func optionalPath(t *vm.Thread) *string {
	if t.Arg(1).IsNil() {
		return nil
	}
	return new(t.CheckString(1))
}

// environment returns argument i if it is there, even as nil, or else the globals.
func environment(t *vm.Thread, i int) vm.Value {
	if t.NumArgs() >= i {
		return t.Arg(i)
	}
	return heap.Table(t.Globals)
}

func returnLoaded(t *vm.Thread, f vm.Value, err error) int {
	if err != nil {
		return t.Return(heap.Nil(), t.NewString(err.Error()))
	}
	return one(t, f)
}

func (l *Library) load(t *vm.Thread) int {
	mode := t.OptString(3, "bt")
	var data, name string
	if vm.Joinable.Has(t.Arg(1).Tag) {
		data = t.CheckString(1)
		name = t.OptString(2, data)
	} else {
		name = t.OptString(2, "=(load)")
		t.Return(t.NewBuiltin("load", l.readPieces), t.CheckFunction(1))
		if _, ok := t.PCall(1, heap.Nil()); !ok {
			return t.Return(heap.Nil(), t.Pop())
		}
		data = t.Text(t.Slot(t.Top()).Ref())
	}
	f, err := l.Load(data, name, mode, environment(t, 4))
	return returnLoaded(t, f, err)
}

// readPieces joins what a reader function returns.
func (l *Library) readPieces(t *vm.Thread) int {
	b := l.buffer()
	for len(b) <= l.sourceLimit() {
		piece, before := heap.Nil(), len(b)
		l.holding(t, b, func() { piece = t.Call1(t.Arg(1)) })
		if piece.IsNil() {
			break
		} else if !vm.Joinable.Has(piece.Tag) {
			t.Errorf("reader function must return a string")
		}
		if b = t.AppendText(b, piece); len(b) == before {
			break
		}
	}
	return one(t, l.finish(b))
}

func (l *Library) loadFile(t *vm.Thread) int {
	f, err := l.readScript(optionalPath(t), t.OptString(2, "bt"), environment(t, 3))
	return returnLoaded(t, f, err)
}

func (l *Library) doFile(t *vm.Thread) int {
	f, err := l.readScript(optionalPath(t), "bt", heap.Table(t.Globals))
	if err != nil {
		return t.Raise(t.NewString(err.Error()))
	}
	t.SetTop(0)
	t.Push(f)
	return t.CallThen(0, (*vm.Thread).Top)
}
