package syntax

import (
	"fmt"
	"strings"
)

// Error is a mistake in the source.
type Error struct {
	ChunkName string
	Line, Col int  // where it was noticed, which may be past Span
	Span      Span // the text at fault
	Message   string
}

// Error words the mistake as PUC Lua does.
func (e *Error) Error() string {
	return fmt.Sprintf("%s:%d: %s", ShortName(e.ChunkName), e.Line, e.Message)
}

// Catch, when deferred, turns a panic with an *Error into a returned error.
// The first mistake ends a compile, so no caller in between has a use for it.
func Catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}

// FailAt panics with an *Error near the first token at or after offset. It is
// for limits that only show once a file has been parsed.
func (f *File) FailAt(offset int32, message string) {
	l := lexer{file: f, source: f.Source, pos: int(offset)}
	l.failNear(l.scan(), message)
}

// ShortName returns the form of a chunk's name that messages use.
func ShortName(chunkName string) string {
	const (
		limit    = 59
		ellipsis = "..."
		room     = limit - len(`[string "..."]`)
	)
	chunkName, _, _ = strings.Cut(chunkName, "\x00")
	if name, ok := strings.CutPrefix(chunkName, "="); ok {
		return name[:min(len(name), limit)]
	}
	if path, ok := strings.CutPrefix(chunkName, "@"); ok {
		if len(path) > limit {
			return ellipsis + path[len(path)-limit+len(ellipsis):]
		}
		return path
	}
	text, _, more := strings.Cut(chunkName, "\n")
	if more || len(text) >= room {
		text = text[:min(len(text), room)] + ellipsis
	}
	return `[string "` + text + `"]`
}

// BlankHeader removes what a file may have before its Lua: a byte order mark,
// and the text of a first line that starts with #. Lines keep their numbers.
func BlankHeader(source string) string {
	source = strings.TrimPrefix(source, "\uFEFF")
	if !strings.HasPrefix(source, "#") {
		return source
	}
	_, rest, _ := strings.Cut(source, "\n")
	return "\n" + rest
}
