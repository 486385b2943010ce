package opt

// Bounds-check elimination.
//
// A counter that steps from first to last stays between them. So if both ends
// are within an array whose size the loop does not change, every index is:
//
//	b1: v1 = Phi first, v2                 Guard first <= last
//	    GuardBounds v1, size               GuardBounds first, size
//	    Branch v1 ~= last -> b2, b3   =>   GuardBounds last, size
//	b2: v2 = Add v1, 1L                b1: v1 = Phi first, v2
//	    Jump -> b1                         ...
//
// A numeric for always reaches its last value, but a loop written by hand can
// have the same form and start beyond it, so that is checked too.
//
// The same argument removes a check that lies between two that have passed.

import (
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

func eliminateBounds(g *graph) {
	removeImpliedChecks(g)
	for _, loop := range g.loops().Loops {
		if pre, ok := g.preheaderOf(loop); ok {
			hoistChecks(g, loop, pre)
		}
	}
}

// maxEarlierChecks bounds how far back a check looks for those that imply it.
const maxEarlierChecks = 16

func removeImpliedChecks(g *graph) {
	dom := g.loops().Dom
	// For a limit, its latest check; for a check, the one before it with that limit.
	chain := newTable[ir.Value](g)
	g.walkDominators(func(b ir.BlockID) {
		for v, in := range g.instrs(b) {
			if in.Op != ir.GuardBounds {
				continue
			}
			limit := in.Args[1]
			for chain[limit] != ir.None && !dom.Dominates(g.blockOf(chain[limit]), b) {
				chain[limit] = chain[chain[limit]]
			}
			if !g.removeIfImplied(v, chain[limit], chain) {
				chain[v], chain[limit] = chain[limit], v
			}
		}
	}, nil)
}

func (g *graph) removeIfImplied(check, earlier ir.Value, chain []ir.Value) bool {
	base, n := g.splitSum(g.arg(check, 0))
	below, above := false, false
	for left := maxEarlierChecks; earlier != ir.None && left > 0; earlier, left = chain[earlier], left-1 {
		otherBase, m := g.splitSum(g.arg(earlier, 0))
		if otherBase != base {
			continue
		}
		if m == n || base == ir.None && 1 <= n && n < m {
			g.replace(check, earlier)
			return true
		}
		below, above = below || m < n, above || m > n
	}
	if below && above {
		g.become(check, ir.Pin)
	}
	return below && above
}

// counter is a variable that goes from first towards last in equal steps, and
// does not go round again once it is equal to last.
type counter struct {
	first, last ir.Value
	step        int64
	test        ir.BlockID // ends by comparing it with last
}

func hoistChecks(g *graph, loop *ir.Loop, pre preheader) {
	nest := g.loops()
	for _, b := range loop.Blocks {
		for v, in := range g.instrs(b) {
			if in.Op != ir.GuardBounds || g.Guards[in.Info].Fixed || nest.Contains(loop, g.blockOf(in.Args[1])) {
				continue
			}
			phi, offset := g.splitSum(in.Args[0])
			c, ok := g.counterOf(phi, loop, pre)
			if !ok {
				continue
			}
			low, high := c.first, c.last
			if c.step < 0 {
				low, high = high, low
			}
			// A loop over the whole array is no bet, even if it skips some elements.
			start, known := g.ConstOf(low)
			startsInside := known && 1 <= start+int64(offset)
			endsInside := high == in.Args[1] && offset == 0
			if !nest.Dom.Dominates(b, c.test) && (!startsInside || !endsInside) {
				continue
			}
			low, high = g.plus(pre.entry, low, offset), g.plus(pre.entry, high, offset)
			g.guardReaches(v, pre, low, high, max(c.step, -c.step))
			if !startsInside {
				g.copyGuard(v, pre, ir.GuardBounds, low, in.Args[1])
			}
			if !endsInside {
				g.copyGuard(v, pre, ir.GuardBounds, high, in.Args[1])
			}
			g.replace(v, g.compute(pre.entry, ir.Pin, ir.Void))
		}
	}
}

func (g *graph) counterOf(phi ir.Value, loop *ir.Loop, pre preheader) (c counter, ok bool) {
	if g.op(phi) != ir.Phi || g.blockOf(phi) != loop.Header {
		return c, false
	}
	for i := range g.Instrs[phi].Args {
		if i == pre.edge {
			continue
		}
		base, step := g.splitSum(g.arg(phi, i))
		if base != phi || step == 0 || c.step != 0 && c.step != int64(step) {
			return c, false
		}
		c.step = int64(step)
	}
	c.first = g.arg(phi, pre.edge)
	for b := g.lastCertain(loop, pre); b != loop.Header; b = g.loops().Dom.Idom[b] {
		condition, holds := g.edgeCondition(b)
		test := g.At(condition)
		if at := slices.Index(test.Args, phi); at >= 0 && (test.Op == ir.Ne && holds || test.Op == ir.Eq && !holds) {
			c.last, c.test = test.Args[1-at], g.Blocks[b].Preds[0]
			if !g.loops().Contains(loop, g.blockOf(c.last)) {
				return c, true
			}
		}
	}
	return c, false
}

func (g *graph) plus(before, v ir.Value, n int32) ir.Value {
	if m, known := g.ConstOf(v); known {
		return g.Const(ir.I64, m+int64(n))
	}
	if n == 0 {
		return v
	}
	return g.compute(before, ir.Add, ir.I64, v, g.Const(ir.I64, int64(n)))
}

// guardReaches makes sure that steps of this size lead from low exactly to high.
func (g *graph) guardReaches(check ir.Value, pre preheader, low, high ir.Value, step int64) {
	g.copyGuard(check, pre, ir.Guard, g.compute(pre.entry, ir.Le, ir.I32, low, high))
	if step > 1 {
		distance := g.compute(pre.entry, ir.Sub, ir.I64, high, low)
		rest := g.compute(pre.entry, ir.FloorMod, ir.I64, distance, g.Const(ir.I64, step), ir.None)
		g.copyGuard(check, pre, ir.Guard, g.compute(pre.entry, ir.Eq, ir.I32, rest, g.Const(ir.I64, 0)))
	}
}

// copyGuard adds a guard to a preheader that fails for the same reason as original.
func (g *graph) copyGuard(original ir.Value, pre preheader, op ir.Op, args ...ir.Value) {
	reason := g.Guards[g.Instrs[original].Info]
	reason.Moved = true
	g.Guards = append(g.Guards, reason)
	in := ir.Instr{Op: op, Info: int32(len(g.Guards) - 1), Pos: g.Instrs[original].Pos}
	g.insert(pre.entry, in, append(args, g.arg(pre.entry, 0))...)
}
