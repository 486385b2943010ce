// Package pattern matches Lua's patterns.
//
// A pattern has no alternatives and no repeated groups, so it is a straight
// line of steps. It is compiled once: each class becomes a set of 256 bits, and
// each step learns which bytes the rest of the pattern can start with. That one
// fact removes most backtracking:
//
//	%d+,     a comma is no digit, so giving digits back can never help
//	.-,      only positions that hold a comma are worth trying
//	(%a+)=   a search skips to the next letter before it tries at all
//
// Lua reports a malformed pattern only when matching reaches the bad part, so
// that part is compiled to a step that fails with the error.
package pattern

import (
	"errors"
	"fmt"
	"slices"
)

// Limits on a pattern.
const (
	MaxCaptures = 32
	MaxDepth    = 200     // choices that are open at once
	MaxSteps    = 1 << 19 // items in one pattern
)

type op uint8

const (
	opOne      op = iota // one byte of the set
	opRun                // as many as there are, never giving any back
	opGreedy             // *
	opLazy               // -
	opOptional           // ?
	opOpen
	opClose
	opPosition
	opBackref
	opBalance
	opFrontier
	opEnd // $
	opAccept
	opMalformed
)

type step struct {
	op   op
	a, b byte // a capture's index, or the pair of %b
	set  set
	// first holds each byte at which this step and those after it might match.
	first set
}

// Pattern is a compiled pattern. It never changes.
type Pattern struct {
	steps     []step
	anchored  bool
	leading   *set // what it starts by repeating, if anything
	captures  int
	open      uint32 // a bit for each capture that is never closed
	positions uint32 // a bit for each ()
	malformed error
}

// Compile compiles a pattern. A leading ^ anchors it.
func Compile(text string) *Pattern {
	p := &Pattern{steps: make([]step, 0, min(len(text), 16)+1)}
	if text != "" && text[0] == '^' {
		p.anchored, text = true, text[1:]
	}
	last := step{op: opAccept}
	for text != "" {
		if text, p.malformed = p.compileItem(text); p.malformed != nil {
			last.op = opMalformed
			break
		}
	}
	p.steps = append(p.steps, last)
	p.leading = leadingRepeat(p.steps)
	p.lookAhead()
	return p
}

// Anchored reports whether the pattern matches only where the search starts.
func (p *Pattern) Anchored() bool { return p.anchored }

// Captures returns how many captures the pattern has.
func (p *Pattern) Captures() int { return p.captures }

func (p *Pattern) compileItem(text string) (rest string, err error) {
	if len(p.steps) >= MaxSteps {
		return "", fmt.Errorf("pattern too complex (limit is %d items)", MaxSteps)
	}
	switch text[0] {
	case '(':
		return p.compileOpen(text[1:])
	case ')':
		return text[1:], p.compileClose()
	case '$':
		if len(text) == 1 {
			p.steps = append(p.steps, step{op: opEnd})
			return "", nil
		}
	case '%':
		if len(text) == 1 {
			return "", errors.New("malformed pattern (ends with '%')")
		}
		if c := text[1]; c == 'b' || c == 'f' || c-'0' < 10 {
			return p.compileSpecial(c, text[2:])
		}
	}
	s, rest, err := cutClass(text)
	if err != nil {
		return "", err
	}
	if rest != "" {
		switch rest[0] {
		case '+':
			p.steps = append(p.steps, step{op: opOne, set: s}, step{op: opGreedy, set: s})
			return rest[1:], nil
		case '*':
			p.steps = append(p.steps, step{op: opGreedy, set: s})
			return rest[1:], nil
		case '-':
			p.steps = append(p.steps, step{op: opLazy, set: s})
			return rest[1:], nil
		case '?':
			p.steps = append(p.steps, step{op: opOptional, set: s})
			return rest[1:], nil
		}
	}
	p.steps = append(p.steps, step{op: opOne, set: s})
	return rest, nil
}

func cutClass(text string) (s set, rest string, err error) {
	switch text[0] {
	case '.':
		return everything(), text[1:], nil
	case '%':
		return escaped(text[1]), text[2:], nil
	case '[':
		s, rest, ok := cutBrackets(text)
		if !ok {
			return s, "", errors.New("malformed pattern (missing ']')")
		}
		return s, rest, nil
	}
	return only(text[0]), text[1:], nil
}

func (p *Pattern) compileOpen(text string) (rest string, err error) {
	if p.captures == MaxCaptures {
		return "", errors.New("too many captures")
	}
	s := step{op: opOpen, a: byte(p.captures)}
	if text != "" && text[0] == ')' {
		s.op, text = opPosition, text[1:]
		p.positions |= 1 << s.a
	} else {
		p.open |= 1 << s.a
	}
	p.captures++
	p.steps = append(p.steps, s)
	return text, nil
}

func (p *Pattern) compileClose() error {
	for i := p.captures - 1; i >= 0; i-- {
		if p.open&(1<<i) != 0 {
			p.open &^= 1 << i
			p.steps = append(p.steps, step{op: opClose, a: byte(i)})
			return nil
		}
	}
	return errors.New("invalid pattern capture")
}

// compileSpecial compiles %b, %f or a back reference.
func (p *Pattern) compileSpecial(c byte, text string) (rest string, err error) {
	var s step
	switch c {
	case 'b':
		if len(text) < 2 {
			return "", errors.New("malformed pattern (missing arguments to '%b')")
		}
		s, rest = step{op: opBalance, a: text[0], b: text[1]}, text[2:]
	case 'f':
		if text == "" || text[0] != '[' {
			return "", errors.New("missing '[' after '%f' in pattern")
		}
		s.op = opFrontier
		if s.set, rest, err = cutClass(text); err != nil {
			return "", err
		}
	default:
		i := int(c) - '1'
		if i < 0 || i >= p.captures || p.open&(1<<i) != 0 {
			return "", fmt.Errorf("invalid capture index %%%d", i+1)
		}
		s, rest = step{op: opBackref, a: byte(i)}, text
	}
	p.steps = append(p.steps, s)
	return rest, nil
}

// leadingRepeat returns the class x of a pattern that starts with x*, x+ or x-.
// If that fails at the start of a run of x, it has tried every place where the
// rest could begin, so a search can skip the run: ".-y" takes linear time.
func leadingRepeat(steps []step) *set {
	if slices.ContainsFunc(steps, func(s step) bool { return s.op == opBackref }) {
		return nil // Whether the rest matches then depends on where the run began.
	}
	for steps[0].op == opOpen || steps[0].op == opPosition {
		steps = steps[1:]
	}
	if steps[0].op == opOne && steps[1].set == steps[0].set {
		steps = steps[1:]
	}
	if steps[0].op == opGreedy || steps[0].op == opLazy {
		return &steps[0].set
	}
	return nil
}

// lookAhead fills in each step's first set, from the last step backwards.
func (p *Pattern) lookAhead() {
	next := everything()
	certain := true // whether the steps that follow match anywhere
	for i := len(p.steps) - 1; i >= 0; i-- {
		s := &p.steps[i]
		switch s.op {
		case opOpen, opClose, opPosition, opAccept:
		case opGreedy, opLazy, opOptional:
			if (s.op == opGreedy && certain) || (s.op != opOptional && s.set.disjoint(next)) {
				s.op = opRun
			}
			next = next.union(s.set)
		case opOne, opFrontier:
			next, certain = s.set, false
		case opBalance:
			next, certain = only(s.a), false
		case opEnd:
			next, certain = set{}, false
		default:
			next, certain = everything(), false
		}
		s.first = next
	}
}

// IsPlain reports whether text has no special characters, so that it stands for itself.
func IsPlain(text string) bool {
	for i := range len(text) {
		switch text[i] {
		case '^', '$', '*', '+', '?', '.', '(', '[', '%', '-':
			return false
		}
	}
	return true
}
