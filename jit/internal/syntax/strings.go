package syntax

import (
	"fmt"
	"math"
	"strings"
)

// openLongBracket skips [, any number of =, and, if it follows, a second [.
func (l *lexer) openLongBracket() (level int, ok bool) {
	if l.peek(0) != '[' {
		return 0, false
	}
	for l.pos++; l.peek(0) == '='; l.pos++ {
		level++
	}
	if l.peek(0) != '[' {
		return 0, false
	}
	l.pos++
	return level, true
}

// closeLongBracket skips past the closing bracket and returns the text before it.
func (l *lexer) closeLongBracket(level int, what string) string {
	closer := "]" + strings.Repeat("=", level) + "]"
	body, rest, found := strings.Cut(l.source[l.pos:], closer)
	l.pos = len(l.source) - len(rest)
	if !found {
		line := l.file.Lines.Line(int32(l.start))
		l.failNear(l.token(endOfFile), fmt.Sprintf("unfinished long %s (starting at line %d)", what, line))
	}
	return body
}

func (l *lexer) longString() token {
	level, ok := l.openLongBracket()
	if !ok {
		l.failNear(l.token(stringToken), "invalid long string delimiter")
	}
	body := l.closeLongBracket(level, "string")
	var value []byte
	for i := newlineLength(body); i < len(body); {
		if n := newlineLength(body[i:]); n > 0 {
			value = append(value, '\n')
			i += n
		} else {
			value = append(value, body[i])
			i++
		}
	}
	t, bracket := l.token(stringToken), level+2
	t.text = t.text[:bracket] + string(value) + t.text[len(t.text)-bracket:]
	t.value = t.text[bracket : len(t.text)-bracket]
	return t
}

func (l *lexer) quotedString() token {
	quote := l.peek(0)
	text := []byte{quote}
	for l.pos++; l.peek(0) != quote; {
		switch c := l.peek(0); {
		case l.atEnd():
			l.failNear(l.token(endOfFile), "unfinished string")
		case isNewline(c):
			l.failInString(string(text), "unfinished string")
		case c == '\\':
			text = (&escape{lexer: l, before: text, backslash: l.pos}).decode()
		default:
			text = append(text, c)
			l.pos++
		}
	}
	l.pos++
	t := l.token(stringToken)
	t.text = string(append(text, quote))
	t.value = t.text[1 : len(t.text)-1]
	return t
}

func (l *lexer) failInString(text, message string) {
	t := l.token(stringToken)
	t.text = text
	l.failNear(t, message)
}

// escape is an escape sequence being read.
type escape struct {
	*lexer
	before    []byte // the string so far
	backslash int
}

// decode returns the string with the escape's meaning added.
func (e *escape) decode() []byte {
	const letters, meanings = `abfnrtv\"'`, "\a\b\f\n\r\t\v\\\"'"
	e.pos++
	c := e.peek(0)
	switch {
	case e.atEnd():
		return e.before
	case isNewline(c):
		e.pos += newlineLength(e.source[e.pos:])
		return append(e.before, '\n')
	case isDigit(c):
		return append(e.before, e.decimal())
	case c == 'x':
		e.pos++
		return append(e.before, e.hexDigit()<<4|e.hexDigit())
	case c == 'u':
		e.pos++
		return AppendUTF8(e.before, e.codePoint())
	case c == 'z':
		e.pos++
		e.skipWhile(isSpace)
		return e.before
	}
	i := strings.IndexByte(letters, c)
	e.require(i >= 0, "invalid escape sequence")
	e.pos++
	return append(e.before, meanings[i])
}

// require fails unless ok, quoting the string up to and including the next byte.
func (e *escape) require(ok bool, message string) {
	if !ok {
		e.failInString(string(e.before)+e.source[e.backslash:min(e.pos+1, len(e.source))], message)
	}
}

func (e *escape) decimal() byte {
	n := 0
	for i := 0; i < 3 && isDigit(e.peek(0)); i++ {
		n = n*10 + int(e.peek(0)-'0')
		e.pos++
	}
	e.require(n <= math.MaxUint8, "decimal escape too large")
	return byte(n)
}

func (e *escape) hexDigit() byte {
	c := e.peek(0)
	e.require(isHexDigit(c), "hexadecimal digit expected")
	e.pos++
	return byte(strings.IndexByte("0123456789abcdef", lower(c)))
}

func (e *escape) codePoint() uint32 {
	e.require(e.peek(0) == '{', "missing '{'")
	e.pos++
	code := uint32(e.hexDigit())
	for isHexDigit(e.peek(0)) {
		e.require(code <= math.MaxInt32>>4, "UTF-8 value too large")
		code = code<<4 | uint32(e.hexDigit())
	}
	e.require(e.peek(0) == '}', "missing '}'")
	e.pos++
	return code
}

// AppendUTF8 uses the original UTF-8 of up to six bytes, because Lua allows
// surrogates and any 31-bit code, which unicode/utf8 refuses.
func AppendUTF8(text []byte, code uint32) []byte {
	if code < 0x80 {
		return append(text, byte(code))
	}
	trailing := 1
	for code>>(5*trailing+6) != 0 {
		trailing++
	}
	text = append(text, byte(0xff)<<(7-trailing)|byte(code>>(6*trailing)))
	for i := trailing - 1; i >= 0; i-- {
		text = append(text, 0x80|byte(code>>(6*i))&0x3f)
	}
	return text
}
