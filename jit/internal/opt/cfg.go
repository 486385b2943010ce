package opt

// Editing the control-flow graph.

import (
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

// loops returns the loops and the dominator tree.
func (g *graph) loops() *ir.LoopNest {
	if g.nest == nil {
		g.nest = g.Loops()
	}
	return g.nest
}

func (g *graph) edgesChanged() {
	g.nest = nil
	g.edits++
}

// headedBy returns the loop whose header is b, or nil.
func (g *graph) headedBy(b ir.BlockID) *ir.Loop {
	if loop := g.loops().Of[b]; loop != nil && loop.Header == b {
		return loop
	}
	return nil
}

// walkDominators visits each block after its dominators and its forward
// predecessors, and leaves it after all that it dominates.
func (g *graph) walkDominators(enter, leave func(ir.BlockID)) {
	dom := g.loops().Dom
	var walk func(ir.BlockID)
	walk = func(b ir.BlockID) {
		enter(b)
		for _, child := range dom.Children(b) {
			walk(child)
		}
		if leave != nil {
			leave(b)
		}
	}
	walk(0)
}

// edgeCondition returns the condition that decides whether b runs, and the
// outcome that leads there, if a branch is the only way into b.
func (g *graph) edgeCondition(b ir.BlockID) (condition ir.Value, holds bool) {
	if preds := g.Blocks[b].Preds; len(preds) == 1 {
		if last := g.Terminator(preds[0]); g.op(last) == ir.Branch {
			return g.arg(last, 0), g.Blocks[preds[0]].Succs[0] == b
		}
	}
	return ir.None, false
}

// predIndex returns the position of b's edge number i among its target's
// predecessors. Both edges of a branch may have the same target.
func (g *graph) predIndex(b ir.BlockID, i int) int {
	succs := g.Blocks[b].Succs
	preds := g.Blocks[succs[i]].Preds
	at := slices.Index(preds, b)
	if i == 1 && succs[0] == succs[1] {
		at += 1 + slices.Index(preds[at+1:], b)
	}
	return at
}

// succIndex is the inverse of predIndex.
func (g *graph) succIndex(b ir.BlockID, i int) int {
	pred := g.Blocks[b].Preds[i]
	if g.Blocks[pred].Succs[0] == b && g.predIndex(pred, 0) == i {
		return 0
	}
	return 1
}

// dropPred forgets one of b's predecessors, and the phi inputs that came from it.
func (g *graph) dropPred(b ir.BlockID, i int) {
	g.Blocks[b].Preds = slices.Delete(g.Blocks[b].Preds, i, i+1)
	for _, v := range g.phis(b) {
		if in := g.At(v); in.Op == ir.Phi {
			in.Args = slices.Delete(in.Args, i, i+1)
		}
	}
	g.edgesChanged()
}

func (g *graph) removeEdge(b ir.BlockID, i int) {
	g.dropPred(g.Blocks[b].Succs[i], g.predIndex(b, i))
	g.Blocks[b].Succs = slices.Delete(g.Blocks[b].Succs, i, i+1)
}

// splitEdge puts an empty block on b's edge number i.
func (g *graph) splitEdge(b ir.BlockID, i int) ir.BlockID {
	to, at, middle := g.Blocks[b].Succs[i], g.predIndex(b, i), g.NewBlock()
	g.Blocks[middle] = ir.Block{Preds: []ir.BlockID{b}, Succs: []ir.BlockID{to}, Cold: g.Blocks[b].Cold || g.Blocks[to].Cold}
	g.Blocks[b].Succs[i], g.Blocks[to].Preds[at] = middle, middle
	g.Append(middle, ir.Instr{Op: ir.Jump, Pos: g.Instrs[g.Terminator(b)].Pos})
	g.edgesChanged()
	return middle
}

// decideBranch turns the branch that ends b into a jump.
func (g *graph) decideBranch(b ir.BlockID, taken bool) {
	if taken {
		g.removeEdge(b, 1)
	} else {
		g.removeEdge(b, 0)
	}
	g.become(g.Terminator(b), ir.Jump)
}

func (g *graph) removeBlock(b ir.BlockID) {
	for len(g.Blocks[b].Succs) > 0 {
		g.removeEdge(b, 0)
	}
	for v := range g.instrs(b) {
		g.remove(v)
	}
	g.Blocks[b].Instrs = nil
}

func (g *graph) removeUnreachable() {
	reachable := make([]bool, len(g.Blocks))
	for _, b := range g.ReversePostorder() {
		reachable[b] = true
	}
	for b := range ir.BlockID(len(g.Blocks)) {
		if !reachable[b] {
			g.removeBlock(b)
		}
	}
}

// mergeBlocks joins each block to its successor, if it is the only way there.
func (g *graph) mergeBlocks() {
	if len(g.insertions) > 0 {
		g.commit()
	}
	for b := range ir.BlockID(len(g.Blocks)) {
		block := &g.Blocks[b]
		for len(block.Succs) == 1 && len(g.Blocks[block.Succs[0]].Preds) == 1 {
			next := block.Succs[0]
			// If this was a preheader, then its loop no longer loops.
			g.remove(g.end(b))
			g.remove(g.Terminator(b))
			for v, in := range g.instrs(next) {
				if in.Op == ir.Phi {
					g.replace(v, in.Args[0])
					continue
				}
				in.Block = b
				block.Instrs = append(block.Instrs, v)
			}
			for i, succ := range slices.Backward(g.Blocks[next].Succs) {
				g.Blocks[succ].Preds[g.predIndex(next, i)] = b
			}
			block.Succs = g.Blocks[next].Succs
			g.Blocks[next] = ir.Block{}
			g.edgesChanged()
		}
	}
}

// preheader is the one way into a loop.
type preheader struct {
	block ir.BlockID
	edge  int      // its position among the header's predecessors
	entry ir.Value // its LoopEntry
}

func (g *graph) preheaderOf(loop *ir.Loop) (pre preheader, ok bool) {
	ways := 0
	for i, p := range g.Blocks[loop.Header].Preds {
		if !g.loops().Contains(loop, p) {
			pre = preheader{p, i, g.end(p)}
			ways++
		}
	}
	return pre, ways == 1 && g.op(pre.entry) == ir.LoopEntry
}

// lastCertain returns the last block that every trip around a loop goes
// through. The others that do are the blocks of the loop that dominate it.
func (g *graph) lastCertain(loop *ir.Loop, pre preheader) ir.BlockID {
	last := ir.NoBlock
	for i, p := range g.Blocks[loop.Header].Preds {
		switch {
		case i == pre.edge:
		case last == ir.NoBlock:
			last = p
		default:
			last = g.loops().Dom.Common(last, p)
		}
	}
	return last
}
