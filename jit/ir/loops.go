package ir

import "slices"

// Loop is a natural loop: a header, and the blocks that it dominates and that
// can get back to it.
type Loop struct {
	Header BlockID
	Parent *Loop     // nil for an outermost loop
	Depth  int       // 1 for an outermost loop
	Index  int       // position in LoopNest.Loops
	Blocks []BlockID // in reverse postorder, so the header is first; includes inner loops
}

// LoopNest is the loops of a function. It is good until an edge changes.
type LoopNest struct {
	Loops []*Loop  // each before the loops inside it
	Of    []*Loop  // each block's innermost loop, or nil
	Dom   *DomTree // the tree that the loops were found with

	// Irreducible says that some cycle can be entered at more than one block.
	// Such a cycle has no header, and is not among the loops.
	Irreducible bool
}

// Loops finds the natural loops.
func (f *Func) Loops() *LoopNest {
	dom := f.Dominators()
	nest := &LoopNest{Of: make([]*Loop, len(f.Blocks)), Dom: dom}
	var latches []BlockID
	for _, header := range slices.Backward(dom.Order) {
		latches = latches[:0]
		for _, p := range f.Blocks[header].Preds {
			if dom.Dominates(header, p) {
				latches = append(latches, p)
			} else if dom.Rank(p) > dom.Rank(header) {
				nest.Irreducible = true
			}
		}
		if len(latches) > 0 {
			nest.collect(f, header, latches)
		}
	}
	slices.Reverse(nest.Loops)
	for i, loop := range nest.Loops {
		loop.Index, loop.Depth = i, 1
		if loop.Parent != nil {
			loop.Depth += loop.Parent.Depth
		}
	}
	for _, b := range dom.Order {
		for loop := nest.Of[b]; loop != nil; loop = loop.Parent {
			loop.Blocks = append(loop.Blocks, b)
		}
	}
	return nest
}

// collect walks back from a loop's latches to its header. Inner loops have been
// found already, and are stepped over whole.
func (n *LoopNest) collect(f *Func, header BlockID, work []BlockID) {
	loop := &Loop{Header: header}
	n.Loops = append(n.Loops, loop)
	n.Of[header] = loop
	for len(work) > 0 {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		inner := n.Of[b]
		for inner != nil && inner.Parent != nil {
			inner = inner.Parent
		}
		switch {
		case inner == loop || !n.Dom.Reachable(b):
		case inner == nil:
			n.Of[b] = loop
			work = append(work, f.Blocks[b].Preds...)
		default:
			inner.Parent = loop
			work = append(work, f.Blocks[inner.Header].Preds...)
		}
	}
}

// Depth returns the number of loops around b.
func (n *LoopNest) Depth(b BlockID) int {
	if n.Of[b] == nil {
		return 0
	}
	return n.Of[b].Depth
}

// Contains reports whether b, which may be NoBlock, is in loop or a loop inside it.
func (n *LoopNest) Contains(loop *Loop, b BlockID) bool {
	if b == NoBlock {
		return false
	}
	inner := n.Of[b]
	for inner != nil && inner.Depth > loop.Depth {
		inner = inner.Parent
	}
	return inner == loop
}
