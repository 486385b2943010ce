package stream

import (
	"bufio"
	"errors"
	"io"
	"strings"
	"syscall"

	"github.com/moonglass/moonglass/jit/internal/number"
)

// refill is what a stream's input buffer reads from.
type refill struct{ s *Stream }

func (r refill) Read(p []byte) (int, error) {
	if r.s.source == nil {
		return 0, syscall.EBADF
	}
	if err := r.s.Flush(); err != nil {
		return 0, err
	}
	r.s.flushTied()
	return r.s.source.Read(p)
}

func (s *Stream) reader() *bufio.Reader {
	if s.in == nil {
		s.in = bufio.NewReader(refill{s})
	}
	return s.in
}

// AppendLine reads a line with its newline, if it has one, and stops early once
// dst is longer than limit. It returns io.EOF only if there was nothing to read.
func (s *Stream) AppendLine(dst []byte, limit int) ([]byte, error) {
	for start := len(dst); len(dst) <= limit; {
		part, err := s.reader().ReadSlice('\n')
		if dst = append(dst, part...); !errors.Is(err, bufio.ErrBufferFull) {
			return dst, unlessPartial(err, len(dst) > start)
		}
	}
	return dst, nil
}

// AppendBytes reads up to n bytes. It returns io.EOF only if the stream was at
// its end, even when n is 0.
func (s *Stream) AppendBytes(dst []byte, n int) ([]byte, error) {
	in := s.reader()
	for start := len(dst); ; {
		if _, err := in.Peek(1); err != nil {
			return dst, unlessPartial(err, len(dst) > start)
		}
		part, _ := in.Peek(min(n, in.Buffered())) // Neither call can fail on what is buffered.
		dst = append(dst, part...)
		_, _ = in.Discard(len(part))
		if n -= len(part); n == 0 {
			return dst, nil
		}
	}
}

func unlessPartial(err error, readSome bool) error {
	if readSome && errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

const maxNumeral = 200

// numeral scans with one byte of look-ahead.
type numeral struct {
	in   *bufio.Reader
	text []byte
	err  error
}

func (n *numeral) accept(choices string) bool {
	if n.err != nil || len(n.text) > maxNumeral {
		return false
	}
	var c byte
	if c, n.err = n.in.ReadByte(); n.err != nil {
		return false
	}
	if strings.IndexByte(choices, c) < 0 {
		n.err = n.in.UnreadByte()
		return false
	}
	n.text = append(n.text, c)
	return true
}

func (n *numeral) acceptAll(choices string) (some bool) {
	for n.accept(choices) {
		some = true
	}
	return some
}

// ReadNumeral skips space, and reads for as long as the text could be the start
// of a numeral. The result reuses buffer, and is empty if it would be too long.
func (s *Stream) ReadNumeral(buffer []byte) ([]byte, error) {
	const decimal = "0123456789"
	n := numeral{in: s.reader(), text: buffer[:0]}
	for n.accept(number.Spaces) {
		n.text = n.text[:0]
	}
	n.accept("+-")
	digits, exponent := decimal, "eE"
	some := n.accept("0")
	if some && n.accept("xX") {
		digits, exponent, some = decimal+"abcdefABCDEF", "pP", false
	}
	some = n.acceptAll(digits) || some
	if n.accept(".") {
		some = n.acceptAll(digits) || some
	}
	if some && n.accept(exponent) {
		n.accept("+-")
		n.acceptAll(decimal)
	}
	if len(n.text) > maxNumeral {
		return n.text[:0], nil
	}
	return n.text, unlessPartial(n.err, len(n.text) > 0)
}
