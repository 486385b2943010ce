// Conditions, "and" and "or".
//
// These are control flow. An operand whose value cannot be the result is only
// tested, so "a and b or c" never copies a:
//
//	    JumpIfNot a, 1
//	    Move      r, b
//	    JumpIf    r, 2
//	1:  Move      r, c
//	2:

package bytecode

import "github.com/moonglass/moonglass/jit/internal/syntax"

// exit is a way out of a condition.
type exit struct {
	when  bool // taken if the value's truth is this
	keeps bool // the value is wanted there, in the first free register
	jumps jumps
}

// unless evaluates a condition, and returns the jumps that are taken if it fails.
func (f *function) unless(condition syntax.Expr) jumps {
	var out exit
	f.branch(condition, &out)
	return out.jumps
}

// logical evaluates e into a new temporary.
func (f *function) logical(e *syntax.Logical) {
	done := exit{when: e.IsOr, keeps: true}
	f.push(f.allButLast(e, &done))
	f.land(done.jumps)
}

// allButLast branches on each operand of e except the last, which it returns.
func (f *function) allButLast(e *syntax.Logical, out *exit) syntax.Expr {
	last := len(e.Operands) - 1
	for _, operand := range e.Operands[:last] {
		f.branch(operand, out)
	}
	return e.Operands[last]
}

// branch evaluates e and either takes the exit or goes on.
func (f *function) branch(e syntax.Expr, out *exit) {
	switch e := e.(type) {
	case *syntax.Paren:
		if _, ok := e.Inner.(*syntax.Logical); ok || !out.keeps {
			f.branch(e.Inner, out)
			return
		}
	case *syntax.Logical:
		var past exit
		early := out
		if e.IsOr != out.when {
			past.when, early = e.IsOr, &past
		}
		f.branch(f.allButLast(e, early), out)
		f.land(past.jumps)
		return
	case *syntax.Unary:
		if e.Operator == "not" && !out.keeps {
			out.when = !out.when
			f.branch(e.Operand, out)
			out.when = !out.when
			return
		}
	case *syntax.Constant:
		if e.IsTrue() == out.when {
			if out.keeps {
				f.compute(e, f.free)
			}
			f.jump(&out.jumps, f.atEnd(e.Span), Instr{Op: Jump})
		}
		return
	}
	f.test(e, out)
}

func (f *function) test(e syntax.Expr, out *exit) {
	base := f.free
	var x operand
	if out.keeps {
		x = f.push(e)
	} else {
		x = f.value(e)
	}
	op := JumpIfNot
	if out.when {
		op = JumpIf
	}
	f.jump(&out.jumps, f.atEnd(e.Extent()), Instr{Op: op, A: uint8(x.rk)}, x)
	f.free = base
}
