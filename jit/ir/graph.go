package ir

import "slices"

// ReversePostorder lists the reachable blocks so that each comes before its
// successors, except along the edges that close cycles. Where there is a
// choice, a block's first successor comes first.
func (f *Func) ReversePostorder() []BlockID {
	type visit struct {
		block BlockID
		left  int // successors not yet looked at
	}
	order := make([]BlockID, 0, len(f.Blocks))
	seen := make([]bool, len(f.Blocks))
	seen[0] = true
	stack := append(make([]visit, 0, 32), visit{0, len(f.Blocks[0].Succs)})
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		if top.left == 0 {
			order = append(order, top.block)
			stack = stack[:len(stack)-1]
			continue
		}
		top.left--
		if next := f.Blocks[top.block].Succs[top.left]; !seen[next] {
			seen[next] = true
			stack = append(stack, visit{next, len(f.Blocks[next].Succs)})
		}
	}
	slices.Reverse(order)
	return order
}

// DomTree is the dominator tree: a dominates b if every path from the entry to
// b passes through a. It is good until an edge changes.
type DomTree struct {
	Order []BlockID // the reachable blocks, in reverse postorder
	Idom  []BlockID // each block's parent; NoBlock for the entry and for unreachable blocks

	nodes    []domNode
	children []BlockID
}

type domNode struct {
	rank        int32 // position in Order, or -1
	enter, size int32 // the subtree's interval in a preorder walk
	first, kids int32 // the children's interval in DomTree.children
}

// Dominators finds the dominator tree, by the iteration of Cooper, Harvey and Kennedy.
func (f *Func) Dominators() *DomTree {
	d := &DomTree{
		Order: f.ReversePostorder(),
		Idom:  make([]BlockID, len(f.Blocks)),
		nodes: make([]domNode, len(f.Blocks)),
	}
	for b := range d.nodes {
		d.Idom[b], d.nodes[b].rank = NoBlock, -1
	}
	for i, b := range d.Order {
		d.nodes[b].rank = int32(i)
	}
	for changed := true; changed; {
		changed = false
		for _, b := range d.Order[1:] {
			idom := NoBlock
			for _, p := range f.Blocks[b].Preds {
				switch {
				case p != 0 && d.Idom[p] == NoBlock:
				case idom == NoBlock:
					idom = p
				default:
					idom = d.Common(idom, p)
				}
			}
			changed = changed || idom != d.Idom[b]
			d.Idom[b] = idom
		}
	}
	d.number()
	return d
}

// number gives each subtree an interval, which makes Dominates two comparisons.
func (d *DomTree) number() {
	for _, b := range slices.Backward(d.Order) {
		d.nodes[b].size++
		if p := d.Idom[b]; p != NoBlock {
			d.nodes[p].size += d.nodes[b].size
			d.nodes[p].kids++
		}
	}
	var total int32
	for _, b := range d.Order {
		n := &d.nodes[b]
		n.first, n.kids, total = total, 0, total+n.kids
	}
	d.children = make([]BlockID, total)
	for _, b := range d.Order[1:] {
		parent := &d.nodes[d.Idom[b]]
		d.nodes[b].enter = parent.enter + 1
		if parent.kids > 0 {
			sibling := d.nodes[d.children[parent.first+parent.kids-1]]
			d.nodes[b].enter = sibling.enter + sibling.size
		}
		d.children[parent.first+parent.kids] = b
		parent.kids++
	}
}

// Common returns the nearest block that dominates two reachable blocks.
func (d *DomTree) Common(a, b BlockID) BlockID {
	for a != b {
		if d.nodes[a].rank > d.nodes[b].rank {
			a = d.Idom[a]
		} else {
			b = d.Idom[b]
		}
	}
	return a
}

// Dominates reports whether a dominates b. A reachable block dominates itself;
// an unreachable one neither dominates nor is dominated.
func (d *DomTree) Dominates(a, b BlockID) bool {
	x, y := &d.nodes[a], &d.nodes[b]
	return y.rank >= 0 && x.enter <= y.enter && y.enter < x.enter+x.size
}

// Children returns the blocks whose parent is b, in reverse postorder.
func (d *DomTree) Children(b BlockID) []BlockID {
	n := d.nodes[b]
	return d.children[n.first : n.first+n.kids]
}

// Reachable reports whether there is a path from the entry to b.
func (d *DomTree) Reachable(b BlockID) bool { return d.nodes[b].rank >= 0 }

// Rank returns b's position in Order, or -1 if it is unreachable.
func (d *DomTree) Rank(b BlockID) int { return int(d.nodes[b].rank) }
