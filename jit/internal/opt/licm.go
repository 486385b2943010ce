package opt

// Loop-invariant code motion.
//
// An instruction whose arguments come from outside a loop gives the same result
// every time round, and so does a read of memory that the loop does not write.
// It can run once, in the preheader:
//
//	    LoopEntry v9                        v2 = Read v1 [Shapes]
//	b1: v2 = Read v1 [Shapes]         =>    v3 = GuardShape v2, v9 moved
//	    v3 = GuardShape v2, v8              v4 = ReadPayload v1, v3
//	    v4 = ReadPayload v1, v3             LoopEntry v9
//	                                    b1:
//
// Moving a guard is a bet, since the loop might have ended before it got there.
// It is a safe one: the guard takes the state before the loop, so if it fails the
// interpreter simply runs the loop, and the next compile marks the guard Fixed.
// To keep the odds good, only code that runs on every iteration moves.

import (
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

type hoister struct {
	*graph
	loop      *ir.Loop
	pre       preheader
	invariant perValue[*ir.Loop] // the last loop that a value was found not to vary in
	moved     []ir.Value
}

func hoistInvariants(g *graph) {
	nest := g.loops()
	if len(nest.Loops) == 0 {
		return
	}
	effects := g.loopEffects()
	h := hoister{graph: g, invariant: newTable[*ir.Loop](g)}
	// Inner loops go first, so that what leaves one can go on to leave the next.
	for _, loop := range slices.Backward(nest.Loops) {
		if pre, ok := g.preheaderOf(loop); ok {
			h.loop, h.pre, h.moved = loop, pre, h.moved[:0]
			h.emptyLoop(&effects[loop.Index])
			block := &g.Blocks[pre.block]
			block.Instrs = slices.Insert(block.Instrs, len(block.Instrs)-2, h.moved...)
		}
	}
}

func (h *hoister) emptyLoop(e *effects) {
	var certain []ir.BlockID
	calls := false
	for b := h.lastCertain(h.loop, h.pre); b != h.pre.block; b = h.loops().Dom.Idom[b] {
		certain = append(certain, b)
		calls = calls || slices.ContainsFunc(h.Blocks[b].Instrs, func(v ir.Value) bool { return h.op(v) == ir.Call })
	}
	for _, b := range slices.Backward(certain) {
		for v, in := range h.instrs(b) {
			if in.Op == ir.GuardTag && !h.Guards[in.Info].Fixed {
				h.guardEntryInstead(v, in)
			}
			if h.canMove(in, e) {
				h.invariant[v] = h.loop
				if worthMoving(in.Op, calls) {
					h.hoist(v)
				}
			} else if in.Op == ir.GuardBounds && h.invariant.get(in.Args[1]) == h.loop && h.inLoop(in.Args[1]) {
				// However cheap the limit is, bounds.go needs it before the loop.
				h.hoist(in.Args[1])
			}
		}
	}
}

func (h *hoister) canMove(in *ir.Instr, e *effects) bool {
	args := in.Args
	switch {
	case in.Op.Is(ir.Guards) && !h.Guards[in.Info].Fixed:
		args = args[:len(args)-1]
	case !in.Op.Is(ir.Pure | ir.Reads):
		return false
	}
	for _, arg := range args {
		if h.inLoop(arg) && h.invariant.get(arg) != h.loop {
			return false
		}
	}
	return !in.Op.Is(ir.Reads) || !h.changes(e, h.accessOf(in))
}

func (h *hoister) inLoop(v ir.Value) bool { return h.loops().Contains(h.loop, h.blockOf(v)) }

// worthMoving reports whether an op gains by moving for its own sake. A result
// that lives across a call is spilled, and fetching it back costs as much as most
// ops do. A guard has no result.
func worthMoving(op ir.Op, calls bool) bool {
	switch op {
	case ir.Math, ir.FDiv, ir.FSqrt, ir.FloorDiv, ir.FloorMod:
		return true
	case ir.Extend, ir.FloatBits, ir.CurrentThread:
		return false
	}
	return !calls || op.Is(ir.Guards)
}

// hoist moves an invariant instruction, and those that it needs.
func (h *hoister) hoist(v ir.Value) {
	in := h.At(v)
	if in.Op.Is(ir.Guards) {
		in.Args[len(in.Args)-1] = h.arg(h.pre.entry, 0)
		h.Guards[in.Info].Moved = true
	}
	for _, arg := range in.Args {
		if h.inLoop(arg) {
			h.hoist(arg)
		}
	}
	in.Block = h.pre.block
	h.moved = append(h.moved, v)
	h.edits++
}

// guardEntryInstead handles a guard on a variable that the loop only ever gives
// acceptable tags. By induction it is enough to test the tag that it starts with,
// and that makes the guard invariant.
func (h *hoister) guardEntryInstead(guard ir.Value, in *ir.Instr) {
	phi, accepted := in.Args[0], passing(in)
	if h.op(phi) != ir.Phi || h.blockOf(phi) != h.loop.Header {
		return
	}
	seen := []ir.Value{phi}
	for i := range h.Instrs[phi].Args {
		if i != h.pre.edge && !h.alwaysWithin(h.arg(phi, i), accepted, &seen) {
			return
		}
	}
	first := h.arg(phi, h.pre.edge)
	h.setArg(guard, 0, first)
	if _, single := (accepted & anyTag).only(); single {
		h.replace(phi, first)
	}
}

// alwaysWithin reports whether a tag is in a set, given that the phis seen so far are.
func (h *hoister) alwaysWithin(tag ir.Value, set valueSet, seen *[]ir.Value) bool {
	in := h.At(tag)
	switch {
	case slices.Contains(*seen, tag):
		return true
	case in.Op == ir.Const:
		return setOf(in.Aux).within(set)
	case in.Op == ir.BoolTag:
		return booleanTags.within(set)
	case in.Op != ir.Phi || len(*seen) > maxPhiSearch:
		return false
	}
	*seen = append(*seen, tag)
	return !slices.ContainsFunc(in.Args, func(input ir.Value) bool { return !h.alwaysWithin(h.resolve(input), set, seen) })
}
