package amd64

import (
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

// loop is what the compiler knows about an ir.Loop.
type loop struct {
	ranks span // its blocks, in the order
	inner bool // it has a loop inside it
}

// orderBlocks lists the blocks in reverse postorder, except that a loop is
// finished before any block outside it. Cold blocks stay in line for now, so
// that every value is defined before it is used.
func (c *compiler) orderBlocks() {
	c.nest = c.f.Loops()
	c.loops = zeroed(c.loops, len(c.nest.Loops))
	for b := range c.blocks {
		c.blocks[b].rank, c.blocks[b].edge = -1, [2]int32{-1, -1}
	}
	c.appendBlocks(c.nest.Dom.Order, nil)
	for _, b := range c.order {
		reachedHot := b == 0 || c.headedBy(b) != nil
		for i, p := range c.f.Blocks[b].Preds {
			pred := &c.blocks[p]
			if pred.rank < 0 {
				continue
			}
			reachedHot = reachedHot || !pred.cold
			succ := slices.Index(c.f.Blocks[p].Succs, b)
			if pred.edge[succ] >= 0 {
				succ++ // both arms of a branch come here
			}
			pred.edge[succ] = int32(i)
		}
		c.blocks[b].cold = b != 0 && c.f.Blocks[b].Cold || !reachedHot
	}
}

func (c *compiler) appendBlocks(blocks []ir.BlockID, within *ir.Loop) {
	for _, b := range blocks {
		switch l := c.nest.Of[b]; {
		case c.blocks[b].rank >= 0:
		case l == within:
			c.blocks[b].rank = int32(len(c.order))
			c.order = append(c.order, b)
		default:
			from := int32(len(c.order))
			c.appendBlocks(l.Blocks, l)
			c.loops[l.Index].ranks = span{from, int32(len(c.order))}
			if within != nil {
				c.loops[within.Index].inner = true
			}
		}
	}
}

// headedBy returns the loop whose header is b, or nil.
func (c *compiler) headedBy(b ir.BlockID) *ir.Loop {
	if l := c.nest.Of[b]; l != nil && l.Header == b {
		return l
	}
	return nil
}

// positions returns the range of positions that a loop covers.
func (c *compiler) positions(l *ir.Loop) span {
	last := c.order[c.loops[l.Index].ranks.to-1]
	return span{c.blocks[l.Header].start, c.blocks[last].end}
}
