// Package stream is the part of C's stdio that Lua's io library rests on: a file
// with one position that is read and written through buffers, and pipes to
// commands.
package stream

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// Buffering says when written bytes are passed on.
type Buffering uint8

// The kinds of buffering.
const (
	Unbuffered Buffering = iota
	Full
	ByLine
)

const bufferSize = 32 << 10

// Stream is an open file. At most one of its two buffers holds anything.
type Stream struct {
	Buffering Buffering
	// Tied is flushed before this stream waits for input or passes on output, so
	// that a prompt comes before its answer and a result before an error.
	Tied *Stream

	source io.Reader // nil if it cannot be read
	sink   io.Writer // nil if it cannot be written
	file   *os.File  // nil if it cannot seek
	close  func() error

	in  *bufio.Reader
	out []byte
}

// NewReader returns a stream that reads r and never closes it.
func NewReader(r io.Reader) *Stream {
	file, _ := r.(*os.File)
	return &Stream{source: r, file: file}
}

// NewWriter returns a stream that writes to w and never closes it. It is fully
// buffered only if w is a file or a pipe, as then nobody is watching.
func NewWriter(w io.Writer) *Stream {
	s := &Stream{sink: w, Buffering: ByLine}
	if s.file, _ = w.(*os.File); s.file != nil {
		if info, err := s.file.Stat(); err == nil && (info.Mode()&fs.ModeCharDevice == 0 || isNull(info)) {
			s.Buffering = Full
		}
	}
	return s
}

func isNull(info fs.FileInfo) bool {
	null, err := os.Stat(os.DevNull)
	return err == nil && os.SameFile(info, null)
}

// ErrMode is the error for a mode that Open or Start does not know.
var ErrMode = errors.New("invalid mode")

// Open opens a file as fopen does.
func Open(name, mode string) (*Stream, error) {
	kind, update := strings.CutSuffix(strings.TrimRight(mode, "b"), "+")
	flags := os.O_WRONLY
	if update {
		flags = os.O_RDWR
	} else if kind == "r" {
		flags = os.O_RDONLY
	}
	switch kind {
	case "r":
	case "w":
		flags |= os.O_CREATE | os.O_TRUNC
	case "a":
		flags |= os.O_CREATE | os.O_APPEND
	default:
		return nil, ErrMode
	}
	file, err := os.OpenFile(name, flags, 0o666)
	if err != nil {
		return nil, err
	}
	s := &Stream{Buffering: Full, file: file, close: file.Close}
	if update || kind == "r" {
		s.source = file
	}
	if update || kind != "r" {
		s.sink = file
	}
	if kind == "a" && !update {
		_, _ = file.Seek(0, io.SeekEnd) // This only sets what Seek reports, and a pipe has no end.
	}
	return s, nil
}

// Temporary opens a new file that is removed when it is closed.
func Temporary() (*Stream, error) {
	file, err := os.CreateTemp("", "lua_")
	if err != nil {
		return nil, err
	}
	remove := func() error { return errors.Join(file.Close(), os.Remove(file.Name())) }
	return &Stream{Buffering: Full, source: file, sink: file, file: file, close: remove}, nil
}

// Write writes text, or keeps it for later.
func (s *Stream) Write(text []byte) (int, error) {
	if s.sink == nil {
		return 0, syscall.EBADF
	}
	if s.in != nil && s.in.Buffered() > 0 {
		if _, err := s.Seek(0, io.SeekCurrent); err != nil {
			return 0, err
		}
	}
	if len(text) >= bufferSize {
		if err := s.Flush(); err != nil {
			return 0, err
		}
		return s.pass(text)
	}
	s.out = append(s.out, text...)
	if s.Buffering == Unbuffered || len(s.out) >= bufferSize || (s.Buffering == ByLine && bytes.IndexByte(text, '\n') >= 0) {
		return len(text), s.Flush()
	}
	return len(text), nil
}

func (s *Stream) pass(text []byte) (int, error) {
	s.flushTied()
	return s.sink.Write(text)
}

func (s *Stream) flushTied() {
	if s.Tied != nil {
		_ = s.Tied.Flush() // A failure there is no failure of this stream.
	}
}

// Flush passes on what has been written.
func (s *Stream) Flush() error {
	if len(s.out) == 0 {
		return nil
	}
	_, err := s.pass(s.out)
	s.out = s.out[:0]
	return err
}

// Seek moves the position, as in io.Seeker.
func (s *Stream) Seek(offset int64, whence int) (int64, error) {
	if s.file == nil {
		return 0, syscall.ESPIPE
	}
	if err := s.Flush(); err != nil {
		return 0, err
	}
	if whence == io.SeekCurrent && s.in != nil {
		offset -= int64(s.in.Buffered())
	}
	position, err := s.file.Seek(offset, whence)
	if err == nil && s.in != nil {
		s.in.Reset(refill{s})
	}
	return position, err
}

// Close flushes and closes the stream. For a pipe, it waits for the command and
// returns an *exec.ExitError if that failed.
func (s *Stream) Close() error {
	err := s.Flush()
	if s.close != nil {
		err = errors.Join(err, s.close())
	}
	return err
}

// Describe returns C's words and number for an error.
func Describe(err error) (message string, code int) {
	var errno syscall.Errno
	if !errors.As(err, &errno) {
		return err.Error(), 0
	}
	message = errno.Error()
	return strings.ToUpper(message[:1]) + message[1:], int(errno)
}
