package stdlib

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/stdlib/stream"
	"github.com/moonglass/moonglass/jit/internal/vm"
)

// file is the data of a file handle.
type file struct {
	*stream.Stream // nil once it is closed
	kind           fileKind
}

type fileKind uint8

const (
	ordinaryFile fileKind = iota
	standardFile
	processFile
)

func (l *Library) openIO() {
	m := l.m
	l.stdin, l.stdout, l.stderr = stream.NewReader(l.cfg.Stdin), stream.NewWriter(l.cfg.Stdout), stream.NewWriter(l.cfg.Stderr)
	l.stdin.Tied, l.stderr.Tied, l.stderr.Buffering = l.stdout, l.stdout, stream.Unbuffered
	l.open = map[*stream.Stream]bool{}

	methods := m.NewLibrary()
	l.define(methods, "file.", functions{
		{"close", l.fileClose}, {"flush", fileFlush}, {"lines", l.fileLines}, {"read", l.fileRead},
		{"seek", fileSeek}, {"setvbuf", fileSetBuffering}, {"write", l.fileWrite},
	})
	l.fileMeta = l.registryTable("FILE*")
	l.define(l.fileMeta, "file.", functions{{"__close", l.fileRelease}, {"__gc", l.fileRelease}, {"__tostring", fileToString}})
	m.SetNamed(l.fileMeta, "__index", heap.Table(methods))
	m.SetNamed(l.fileMeta, "__name", m.NewString("FILE*"))

	lib := l.module("io", functions{
		{"close", l.ioClose}, {"flush", l.ioFlush}, {"input", l.chooseDefault(&l.input, "r")}, {"lines", l.ioLines},
		{"open", l.ioOpen}, {"output", l.chooseDefault(&l.output, "w")}, {"popen", l.outside(l.ioPopen)},
		{"read", l.ioRead}, {"tmpfile", l.outside(l.ioTempFile)}, {"type", ioType}, {"write", l.ioWrite},
	})
	l.input, l.output = l.newFile(l.stdin, standardFile), l.newFile(l.stdout, standardFile)
	m.SetNamed(lib, "stdin", l.input)
	m.SetNamed(lib, "stdout", l.output)
	m.SetNamed(lib, "stderr", l.newFile(l.stderr, standardFile))
}

func (l *Library) newFile(s *stream.Stream, kind fileKind) vm.Value {
	handle := &vm.Userdata{Data: &file{s, kind}}
	if kind == standardFile {
		// It needs no finalizer, and a heap with none waiting collects less eagerly.
		v := l.m.NewUserdata(handle, 0)
		l.m.SetU32(v.Ref()+heap.UserdataMeta, l.fileMeta)
		return v
	}
	// A program that drops files unclosed must get a collection before it runs out of descriptors.
	const descriptorCost = 32 << 10
	l.m.Charge(descriptorCost)
	l.open[s] = true
	return l.m.NewUserdata(handle, l.fileMeta)
}

// fileOf returns the file that v is, or nil.
func fileOf(t *vm.Thread, v vm.Value) *file {
	if u := t.UserdataOf(v); u != nil {
		f, _ := u.Data.(*file)
		return f
	}
	return nil
}

// checkHandle returns the first argument, which must be a file, open or closed.
func checkHandle(t *vm.Thread) *file {
	f := fileOf(t, t.Arg(1))
	if f == nil {
		t.ArgTypeError(1, "FILE*")
	}
	return f
}

func checkOpen(t *vm.Thread, f *file) *file {
	if f.Stream == nil {
		t.Errorf("attempt to use a closed file")
	}
	return f
}

func checkFile(t *vm.Thread) *file { return checkOpen(t, checkHandle(t)) }

func defaultFile(t *vm.Thread, v vm.Value, role string) *file {
	f := fileOf(t, v)
	if f.Stream == nil {
		t.Errorf("default %s file is closed", role)
	}
	return f
}

func (l *Library) returnOpened(t *vm.Thread, s *stream.Stream, kind fileKind, err error) int {
	checkArg(t, !errors.Is(err, stream.ErrMode), 2, "invalid mode")
	if err != nil {
		return fail(t, err, t.OptString(1, ""))
	}
	return one(t, l.newFile(s, kind))
}

func (l *Library) ioOpen(t *vm.Thread) int {
	s, err := l.openStream(t.CheckString(1), t.OptString(2, "r"))
	return l.returnOpened(t, s, ordinaryFile, err)
}

func (l *Library) ioTempFile(t *vm.Thread) int {
	s, err := stream.Temporary()
	return l.returnOpened(t, s, ordinaryFile, err)
}

// command prepares the shell command in the first argument. What the program has
// written so far comes before anything that the command writes.
func (l *Library) command(t *vm.Thread) *exec.Cmd {
	line := strings.Clone(t.CheckString(1))
	_ = l.Flush() // A file that cannot be written is no reason not to run it.
	return stream.Command(line, l.stdin, l.stdout, l.stderr)
}

func (l *Library) ioPopen(t *vm.Thread) int {
	s, err := stream.Start(l.command(t), t.OptString(2, "r"))
	if err == nil {
		s.Tied = l.stdout
	}
	return l.returnOpened(t, s, processFile, err)
}

// returnEnding returns how a command ended.
func returnEnding(t *vm.Thread, err error) int {
	how, code := stream.Ending(err)
	if how == "" {
		return fail(t, err, "")
	} else if err != nil {
		return t.Return(heap.Nil(), t.NewString(how), count(code))
	}
	return t.Return(heap.Bool(true), t.NewString(how), count(code))
}

// mustOpen opens the file that the first argument names.
func (l *Library) mustOpen(t *vm.Thread, mode string) vm.Value {
	s, err := l.openStream(t.CheckString(1), mode)
	if err != nil {
		t.Errorf("cannot open file '%s' (%s)", t.CheckString(1), reason(err))
	}
	return l.newFile(s, ordinaryFile)
}

// chooseDefault makes io.input or io.output.
func (l *Library) chooseDefault(current *vm.Value, mode string) vm.GoFunc {
	return func(t *vm.Thread) int {
		if v := t.Arg(1); vm.Joinable.Has(v.Tag) {
			*current = l.mustOpen(t, mode)
		} else if !v.IsNil() {
			checkFile(t)
			*current = v
		}
		return one(t, *current)
	}
}

func (l *Library) closeFile(t *vm.Thread, f *file) int {
	if f.kind == standardFile {
		return t.Return(heap.Nil(), t.NewString("cannot close standard file"))
	}
	s := f.Stream
	f.Stream = nil
	delete(l.open, s)
	if f.kind == processFile {
		return returnEnding(t, s.Close())
	}
	return outcome(t, s.Close(), "")
}

func (l *Library) fileClose(t *vm.Thread) int { return l.closeFile(t, checkFile(t)) }

func (l *Library) ioClose(t *vm.Thread) int {
	if t.NumArgs() == 0 {
		return l.closeFile(t, checkOpen(t, fileOf(t, l.output)))
	}
	return l.fileClose(t)
}

func (l *Library) fileRelease(t *vm.Thread) int {
	if f := checkHandle(t); f.Stream != nil {
		l.closeFile(t, f)
	}
	return 0
}

func fileToString(t *vm.Thread) int {
	if checkHandle(t).Stream == nil {
		return one(t, t.NewString("file (closed)"))
	}
	return one(t, t.NewString("file ("+vm.Address(t.Arg(1))+")"))
}

func ioType(t *vm.Thread) int {
	switch f := fileOf(t, t.CheckAny(1)); {
	case f == nil:
		return one(t, heap.Nil())
	case f.Stream == nil:
		return one(t, t.NewString("closed file"))
	}
	return one(t, t.NewString("file"))
}

// write writes the arguments from first on, and returns handle.
func (l *Library) write(t *vm.Thread, f *file, handle vm.Value, first int) int {
	for i := first; i <= t.NumArgs(); i++ {
		var text []byte
		switch v := t.Slot(i); {
		case v.Tag == heap.TagFloat && v.Float()-v.Float() == 0:
			l.scratch = strconv.AppendFloat(l.scratch[:0], v.Float(), 'g', 14, 64) // Unlike tostring, it adds no ".0".
			text = l.scratch
		case vm.Joinable.Has(v.Tag):
			text = l.bytesOf(t, v)
		default:
			t.ArgTypeError(i, "string")
		}
		if _, err := f.Write(text); err != nil {
			return fail(t, err, "")
		}
	}
	return one(t, handle)
}

func (l *Library) fileWrite(t *vm.Thread) int { return l.write(t, checkFile(t), t.Arg(1), 2) }

func (l *Library) ioWrite(t *vm.Thread) int {
	return l.write(t, defaultFile(t, l.output, "output"), l.output, 1)
}

func fileFlush(t *vm.Thread) int { return outcome(t, checkFile(t).Flush(), "") }

func (l *Library) ioFlush(t *vm.Thread) int {
	return outcome(t, defaultFile(t, l.output, "output").Flush(), "")
}

func fileSeek(t *vm.Thread) int {
	f, whence := checkFile(t), checkOption(t, 2, t.OptString(2, "cur"), "set", "cur", "end")
	position, err := f.Seek(t.OptInt(3, 0), whence)
	if err != nil {
		return fail(t, err, "")
	}
	return one(t, heap.Int(position))
}

func fileSetBuffering(t *vm.Thread) int {
	f := checkFile(t)
	f.Buffering = stream.Buffering(checkOption(t, 2, t.CheckString(2), "no", "full", "line"))
	return outcome(t, f.Flush(), "")
}
