package syntax

import (
	"slices"
	"unicode/utf8"
)

// Span is a range of bytes in the source: Start <= offset < End.
type Span struct {
	Start, End int32
}

// Extent returns s. Every node embeds a Span, and so gets this method.
func (s Span) Extent() Span { return s }

// LineMap turns byte offsets into lines and columns.
type LineMap struct {
	starts []int32 // of every line but the first
	inner  []int32 // the bytes that continue a UTF-8 sequence, and so take no column
}

// NewLineMap indexes source.
func NewLineMap(source string) LineMap {
	var m LineMap
	for i := 0; i < len(source); {
		if n := newlineLength(source[i:]); n > 0 {
			i += n
			m.starts = append(m.starts, int32(i))
			continue
		}
		if !utf8.RuneStart(source[i]) {
			m.inner = append(m.inner, int32(i))
		}
		i++
	}
	return m
}

// Line returns the line of offset, counted from 1.
func (m LineMap) Line(offset int32) int { return countBelow(m.starts, offset+1) + 1 }

// Position returns the line of offset and its column in code points, both counted from 1.
func (m LineMap) Position(offset int32) (line, col int) {
	line = m.Line(offset)
	var start int32
	if line > 1 {
		start = m.starts[line-2]
	}
	return line, int(offset-start) - (countBelow(m.inner, offset) - countBelow(m.inner, start)) + 1
}

func countBelow(sorted []int32, limit int32) int {
	n, _ := slices.BinarySearch(sorted, limit)
	return n
}

// newlineLength measures the line break that s starts with: \n, \r, \r\n or \n\r.
func newlineLength(s string) int {
	if s == "" || !isNewline(s[0]) {
		return 0
	}
	if len(s) > 1 && isNewline(s[1]) && s[1] != s[0] {
		return 2
	}
	return 1
}

func isNewline(c byte) bool { return c == '\n' || c == '\r' }
