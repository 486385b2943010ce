package syntax

// Span is a range of bytes in the source: Start <= offset < End.
type Span struct {
	Start, End int32
}
