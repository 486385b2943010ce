package pattern

import (
	"errors"
	"fmt"
	"strings"
)

// The work limit. Looking at a byte costs 1 and trying a choice costs more. The
// allowance grows with the subject, so a search that revisits each byte some
// hundreds of times passes at any size, while an exponential one is stopped.
const (
	BaseWork    = 1 << 30
	WorkPerByte = 2048

	choiceCost = 8
	workSlice  = 1 << 22 // done between two calls of Poll
)

// Results of run other than a position.
const (
	noMatch = -1
	aborted = -2
)

// Matcher searches one subject for one pattern. It allocates nothing.
type Matcher struct {
	// Poll, if set, is called every few milliseconds of a long search. An error stops the search.
	Poll func() error

	pattern    *Pattern
	subject    string
	start, end int // of the last match
	captures   [MaxCaptures]struct{ start, end int }

	fuel int   // work left in this slice
	work int64 // work left after it
	err  error
}

// Reset chooses the pattern and subject, and renews the allowance of work.
func (m *Matcher) Reset(p *Pattern, subject string) {
	m.pattern, m.subject, m.err = p, subject, nil
	m.fuel, m.work = workSlice, m.allowance()
}

func (m *Matcher) allowance() int64 { return BaseWork + WorkPerByte*int64(len(m.subject)) }

// Find looks for the first match that starts at or after from and does not end
// at notEnd. A series of searches passes the last match's end there, which keeps
// an empty match from following it; a single search passes -1.
func (m *Matcher) Find(from, notEnd int) (found bool, err error) {
	s, first := m.subject, &m.pattern.steps[0].first
	for at := from; at <= len(s); at++ {
		if !m.pattern.anchored {
			for at < len(s) && !first.has(s[at]) {
				at++
			}
		}
		end := m.run(m.pattern.steps, at, MaxDepth)
		if end == aborted {
			return false, m.err
		}
		if end != noMatch && end != notEnd {
			m.start, m.end = at, end
			return true, nil
		}
		if m.pattern.anchored {
			break
		}
		if end == noMatch && m.pattern.leading != nil {
			at = m.skip(m.pattern.leading, at)
		}
	}
	return false, nil
}

// Span returns the bounds of the last match.
func (m *Matcher) Span() (start, end int) { return m.start, m.end }

// Position is the end that Capture gives for a position capture.
const Position = -1

// ErrUnfinished is the error for asking for a capture that has no ')'.
var ErrUnfinished = errors.New("unfinished capture")

// Capture returns the bounds of capture i, counted from 0. If the pattern has no
// captures, capture 0 is the whole match.
func (m *Matcher) Capture(i int) (start, end int, err error) {
	switch {
	case m.pattern.captures == 0:
		return m.start, m.end, nil
	case m.pattern.open&(1<<uint(i)) != 0:
		return 0, 0, ErrUnfinished
	}
	return m.captures[i].start, m.captures[i].end, nil
}

// mayContinue checks the limits, once depth or fuel has run out.
func (m *Matcher) mayContinue(depth int) bool {
	m.work -= int64(workSlice - m.fuel)
	m.fuel = workSlice
	switch {
	case depth == 0:
		m.err = errors.New("pattern too complex")
	case m.work < 0:
		m.err = fmt.Errorf("pattern too complex (work limit is %d steps)", m.allowance())
	case m.Poll != nil:
		m.err = m.Poll()
	}
	return m.err == nil
}

// run matches steps at a position and returns where the match ends. It recurses
// only at a choice. Captures need no undoing: the path that succeeds sets them all.
func (m *Matcher) run(steps []step, at, depth int) int {
	if m.fuel -= choiceCost; (m.fuel < 0 || depth == 0) && !m.mayContinue(depth) {
		return aborted
	}
	s := m.subject
	for i := range steps {
		m.fuel--
		switch st := &steps[i]; st.op {
		case opOne:
			if at >= len(s) || !st.set.has(s[at]) {
				return noMatch
			}
			at++
		case opRun:
			at = m.skip(&st.set, at)
		case opGreedy:
			for try := m.skip(&st.set, at); try > at; try-- {
				if try == len(s) || steps[i+1].first.has(s[try]) {
					if end := m.run(steps[i+1:], try, depth-1); end != noMatch {
						return end
					}
				}
			}
		case opLazy:
			for next := &steps[i+1].first; at < len(s) && st.set.has(s[at]); at++ {
				if m.fuel--; next.has(s[at]) {
					if end := m.run(steps[i+1:], at, depth-1); end != noMatch {
						return end
					}
				}
			}
		case opOptional:
			if at < len(s) && st.set.has(s[at]) {
				if end := m.run(steps[i+1:], at+1, depth-1); end != noMatch {
					return end
				}
			}
		case opOpen:
			m.captures[st.a].start = at
		case opClose:
			m.captures[st.a].end = at
		case opPosition:
			m.captures[st.a].start, m.captures[st.a].end = at, Position
		case opAccept:
			return at
		default:
			if at = m.runRare(st, at); at < 0 {
				return at
			}
		}
	}
	return at
}

// skip returns the end of the run of members that starts at a position.
func (m *Matcher) skip(members *set, at int) int {
	s, end := m.subject, at
	for end < len(s) && members.has(s[end]) {
		end++
	}
	m.fuel -= end - at
	return end
}

func (m *Matcher) runRare(st *step, at int) int {
	s := m.subject
	switch st.op {
	case opEnd:
		if at == len(s) {
			return at
		}
	case opFrontier:
		var before, here byte
		if at > 0 {
			before = s[at-1]
		}
		if at < len(s) {
			here = s[at]
		}
		if !st.set.has(before) && st.set.has(here) {
			return at
		}
	case opBackref:
		if c := m.captures[st.a]; c.end != Position {
			m.fuel -= (c.end - c.start) / 16
			if strings.HasPrefix(s[at:], s[c.start:c.end]) {
				return at + c.end - c.start
			}
		}
	case opBalance:
		return m.balance(st.a, st.b, at)
	default:
		m.err = m.pattern.malformed
		return aborted
	}
	return noMatch
}

func (m *Matcher) balance(opener, closer byte, at int) int {
	s := m.subject
	if at >= len(s) || s[at] != opener {
		return noMatch
	}
	for depth := 1; at+1 < len(s); {
		at++
		m.fuel--
		switch s[at] {
		case closer:
			if depth--; depth == 0 {
				return at + 1
			}
		case opener:
			depth++
		}
	}
	return noMatch
}
