package stdlib

import (
	"strings"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/stdlib/pattern"
	"github.com/moonglass/moonglass/jit/internal/vm"
)

// checkPattern compiles the second argument.
func (l *Library) checkPattern(t *vm.Thread) *pattern.Pattern {
	return l.patterns.Get(t.CheckString(2), t.Slot(2).Ref())
}

// searchStart returns the third argument as an offset, which is len(s)+1 if it is past the end.
func searchStart(t *vm.Thread, s string) int {
	return int(min(startOffset(t.OptInt(3, 1), s), int64(len(s))+1))
}

// next searches on, with the subject and pattern that the matcher was last given.
func (l *Library) next(t *vm.Thread, from, notEnd int) bool {
	found, err := l.matcher.Find(from, notEnd)
	must(t, err)
	return found
}

func (l *Library) capture(t *vm.Thread, s string, i int) vm.Value {
	start, end, err := l.matcher.Capture(i)
	must(t, err)
	if end == pattern.Position {
		return count(start + 1)
	}
	return t.NewString(s[start:end])
}

func (l *Library) pushCaptures(t *vm.Thread, s string, n int) int {
	if n > 8 {
		needRoom(t, int64(n), "too many captures")
	}
	for i := range n {
		t.Push(l.capture(t, s, i))
	}
	return n
}

func (l *Library) find(t *vm.Thread) int {
	s, text := t.CheckString(1), t.CheckString(2)
	from := searchStart(t, s)
	if from > len(s) {
		return one(t, heap.Nil())
	}
	if t.Arg(4).Truthy() || pattern.IsPlain(text) {
		if i := strings.Index(s[from:], text); i >= 0 {
			return t.Return(count(from+i+1), count(from+i+len(text)))
		}
		return one(t, heap.Nil())
	}
	p := l.checkPattern(t)
	if l.matcher.Reset(p, s); !l.next(t, from, -1) {
		return one(t, heap.Nil())
	}
	start, end := l.matcher.Span()
	return t.Return(count(start+1), count(end)) + l.pushCaptures(t, s, p.Captures())
}

func (l *Library) match(t *vm.Thread) int {
	s, p := t.CheckString(1), l.checkPattern(t)
	if l.matcher.Reset(p, s); !l.next(t, searchStart(t, s), -1) {
		return one(t, heap.Nil())
	}
	return l.pushCaptures(t, s, max(p.Captures(), 1))
}

func (l *Library) gmatch(t *vm.Thread) int {
	s, p := t.CheckString(1), l.checkPattern(t)
	if p.Anchored() {
		p = l.patterns.Get("%"+t.CheckString(2), 0) // Here ^ is an ordinary character.
	}
	it := &matches{l: l, pattern: p, subject: s, from: searchStart(t, s), lastEnd: -1, held: [2]vm.Value{t.Arg(1), t.Arg(2)}}
	it.native = vm.Native{Fn: it.next, Held: it.held[:]}
	if length := len(t.CheckString(2)); length > heap.MaxShortString {
		const compiledBytesPerByte = 48
		it.native.Cost = length * compiledBytesPerByte
		t.Charge(int64(it.native.Cost))
	}
	return one(t, t.NewNative(&it.native))
}

// matches is the iterator of gmatch, in one allocation.
type matches struct {
	native        vm.Native
	held          [2]vm.Value
	l             *Library
	pattern       *pattern.Pattern
	subject       string
	from, lastEnd int
}

func (it *matches) next(t *vm.Thread) int {
	l := it.l
	if l.matcher.Reset(it.pattern, it.subject); !l.next(t, it.from, it.lastEnd) {
		return 0
	}
	_, it.from = l.matcher.Span()
	it.lastEnd = it.from
	return l.pushCaptures(t, it.subject, max(it.pattern.Captures(), 1))
}

func (l *Library) gsub(t *vm.Thread) int {
	s, p, with := t.CheckString(1), l.checkPattern(t), t.Arg(3)
	limit := t.OptInt(4, int64(len(s))+1)
	if p.Anchored() {
		limit = min(limit, 1)
	}
	var template string
	isTemplate := vm.Joinable.Has(with.Tag)
	if isTemplate {
		template = t.CheckString(3)
	} else if with.Tag != heap.TagTable && !with.IsFunction() {
		t.ArgTypeError(3, "string/function/table")
	}
	isLiteral := isTemplate && strings.IndexByte(template, '%') < 0

	b := l.buffer()
	var n int64
	l.matcher.Reset(p, s)
	copied, changed := 0, isTemplate
	for lastEnd := -1; n < limit && l.next(t, copied, lastEnd); n++ {
		start, end := l.matcher.Span()
		b = append(b, s[copied:start]...)
		switch {
		case isLiteral:
			b = append(b, template...)
		case isTemplate:
			b = l.expand(t, b, template, s, p)
		default:
			var v vm.Value
			l.holding(t, b, func() { v = l.computeReplacement(t, with, s, p) })
			l.matcher.Reset(p, s) // Lua has run, and may have used the matcher.
			if v.Truthy() {
				b, changed = t.AppendText(b, v), true
			} else {
				b = append(b, s[start:end]...)
			}
		}
		checkSize(t, int64(len(b)))
		copied, lastEnd = end, end
	}
	if n == 0 || !changed {
		l.recycle(b)
		return t.Return(t.Arg(1), heap.Int(n))
	}
	return t.Return(l.finish(append(b, s[copied:]...)), heap.Int(n))
}

// expand appends a replacement string, with captures in place of %0 to %9.
func (l *Library) expand(t *vm.Thread, b []byte, template, s string, p *pattern.Pattern) []byte {
	for i := 0; i < len(template); i++ {
		c := template[i]
		if c != '%' {
			b = append(b, c)
			continue
		}
		if i++; i == len(template) || (template[i] != '%' && template[i]-'0' > 9) {
			t.Errorf("invalid use of '%%' in replacement string")
		}
		start, end := l.matcher.Span()
		switch index := int(template[i]) - '0'; {
		case template[i] == '%':
			b = append(b, '%')
			continue
		case index > max(p.Captures(), 1):
			t.Errorf("invalid capture index %%%d", index)
		case index > 0:
			var err error
			start, end, err = l.matcher.Capture(index - 1)
			must(t, err)
		}
		if end == pattern.Position {
			b = t.AppendText(b, count(start+1))
		} else {
			b = append(b, s[start:end]...)
		}
		checkSize(t, int64(len(b)))
	}
	return b
}

// computeReplacement asks a table or a function. False or nil keeps the match.
func (l *Library) computeReplacement(t *vm.Thread, with vm.Value, s string, p *pattern.Pattern) vm.Value {
	var v vm.Value
	if with.Tag == heap.TagTable {
		v = t.Index(with, l.capture(t, s, 0))
	} else {
		top := t.Top()
		t.Push(with)
		if t.Call(l.pushCaptures(t, s, max(p.Captures(), 1))) > 0 {
			v = t.Slot(top + 1)
		}
		t.SetTop(top)
	}
	if v.Truthy() && !vm.Joinable.Has(v.Tag) {
		t.Errorf("invalid replacement value (a %s)", v.Tag.TypeName())
	}
	return v
}
