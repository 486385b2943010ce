// Which registers matter where.
//
// A dead register may hold a stale reference, so the collector must skip it,
// and compiled code need not keep it for a deoptimization. Both rely on one
// promise: a live register has been written on every path that leads there.
// A local counts as live for its whole scope, used or not, so that a debugger
// can show it and its object is not finalized early.

package bytecode

import (
	"iter"
	"math/bits"
)

// RegSet is a set of registers.
type RegSet [4]uint64

// Has reports whether register is in the set.
func (s RegSet) Has(register int) bool { return s[register>>6]&(1<<(register&63)) != 0 }

// Add puts register in the set.
func (s *RegSet) Add(register int) { s[register>>6] |= 1 << (register & 63) }

// All yields the registers in rising order.
func (s RegSet) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// Union returns the registers that are in either set.
func (s RegSet) Union(t RegSet) RegSet {
	return RegSet{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]}
}

// Without returns the registers of s that are not in t.
func (s RegSet) Without(t RegSet) RegSet {
	return RegSet{s[0] &^ t[0], s[1] &^ t[1], s[2] &^ t[2], s[3] &^ t[3]}
}

// addRun adds n registers from first; none if n is Multi.
func (s *RegSet) addRun(first, n int) {
	for i := range n {
		s.Add(first + i)
	}
}

// FallsThrough reports whether the next instruction can follow one with this opcode.
func (op Op) FallsThrough() bool { return op != Jump && op != Return && op != TailCall }

// Reads returns the registers that instruction pc reads. The values of an open
// list are not registers.
func (p *Proto) Reads(pc int) RegSet {
	var s RegSet
	in := p.Code[pc]
	a, info := int(in.A), &Ops[in.Op]
	if info.A == In || info.A == InOut {
		s.Add(a)
	}
	if info.B == In || info.B == RK && !IsK(in.B) {
		s.Add(int(in.B))
	}
	if info.C == RK && !IsK(in.C) {
		s.Add(int(in.C))
	}
	switch in.Op {
	case Call, TailCall, SetList:
		s.Add(a)
		s.addRun(a+1, in.fixedCount(a+1))
	case Return:
		s.addRun(a, in.fixedCount(a))
	case Concat:
		s.addRun(int(in.B), int(in.N))
	case IndexMeta:
		s.Add(a - 2)
		s.Add(a)
	case ForPrep, ForLoop:
		s.addRun(a, 3)
	case ForInPrep:
		s.addRun(a, ForInCursor)
	case ForInCall:
		s.addRun(a, ForInClosing)
		s.Add(a + ForInCursor)
	case ForInTest:
		s.Add(a + ForInFirstVar)
	case Vararg:
		s.Add(p.NumParams)
	case Closure:
		for _, upvalue := range p.Children[in.B].Upvalues {
			if upvalue.InRegister {
				s.Add(upvalue.Index)
			}
		}
	}
	return s
}

// fixedCount returns how many registers are in the instruction's list, which starts at first.
func (in Instr) fixedCount(first int) int {
	if in.B == Multi {
		return int(in.N) - first
	}
	return int(in.B)
}

// Writes returns the registers that instruction pc may write. A call also
// spoils the registers above its results, but those are dead.
func (p *Proto) Writes(pc int) RegSet {
	var s RegSet
	in := p.Code[pc]
	a := int(in.A)
	if mode := Ops[in.Op].A; mode == Out || mode == InOut {
		s.Add(a)
	}
	switch in.Op {
	case LoadNil:
		s.addRun(a, int(in.N))
	case Self:
		s.addRun(a, 2)
	case IndexMeta:
		s.Add(a)
	case Concat:
		s.addRun(int(in.B), int(in.N))
	case Call, Vararg:
		s.addRun(a, int(in.C))
	case ForPrep:
		s.addRun(a, 4)
	case ForLoop:
		s.Add(a)
		s.Add(a + 3)
	case ForInPrep:
		s.Add(a + ForInCursor)
	case ForInCall:
		s.Add(a + ForInControl)
		s.addRun(a+ForInCursor, 1+int(in.N))
	case ForInTest:
		s.Add(a + ForInControl)
	}
	return s
}

// Liveness returns the registers that are live before each instruction. It
// takes linear time, and computes them anew at each call.
func (p *Proto) Liveness() []RegSet {
	live := p.inScope()
	// The jumps to each pc form a list, threaded through these. Zero ends it.
	lastJumpTo, earlierJump := make([]int32, len(p.Code)), make([]int32, len(p.Code))
	work := make([]int32, len(p.Code))
	for pc, in := range p.Code {
		live[pc], work[pc] = live[pc].Union(p.Reads(pc)), int32(pc)
		if Ops[in.Op].C == Target {
			earlierJump[pc], lastJumpTo[in.C] = lastJumpTo[in.C], int32(pc+1)
		}
	}
	flowBack := func(from, to int32) {
		if grown := live[to].Union(live[from].Without(p.Writes(int(to)))); grown != live[to] {
			live[to], work = grown, append(work, to)
		}
	}
	for len(work) > 0 {
		pc := work[len(work)-1]
		work = work[:len(work)-1]
		if pc > 0 && p.Code[pc-1].Op.FallsThrough() {
			flowBack(pc, pc-1)
		}
		for jump := lastJumpTo[pc]; jump != 0; jump = earlierJump[jump-1] {
			flowBack(pc, jump-1)
		}
	}
	return live
}

// inScope returns the registers of the locals in scope at each instruction.
func (p *Proto) inScope() []RegSet {
	sets := make([]RegSet, len(p.Code))
	for _, local := range p.Locals {
		for pc := local.Start; pc < local.End; pc++ {
			sets[pc].Add(local.Register)
		}
	}
	return sets
}

// OpenList reports whether an open list is pending before pc, and the register where it starts.
func (p *Proto) OpenList(pc int) (start int, ok bool) {
	for pc--; pc >= 0; pc-- {
		if in := p.Code[pc]; in.Op != Close {
			return int(in.A), (in.Op == Call || in.Op == Vararg) && in.C == Multi
		}
	}
	return 0, false
}
