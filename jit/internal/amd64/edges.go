package amd64

// Moves on edges.
//
// An edge must turn the registers at the end of one block into those at the
// start of the next, and set that block's phis. All its moves happen as if at
// once, so a move waits until nothing else needs what it overwrites. If all are
// waiting they form a cycle, like a swap, and one value steps aside:
//
//	rsi <- rdi           xmm15 <- rdi
//	rdi <- rsi    =>     rdi <- rsi
//	                     rsi <- xmm15
//
// The moves become a piece of their own, which also splits critical edges.

import "github.com/moonglass/moonglass/jit/ir"

type move struct {
	to, from location
	value    ir.Value
}

// isConstant is the location of a value that has none.
const isConstant location = -1

func (c *compiler) resolveEdges() {
	for _, to := range c.order {
		if !c.isJoin(to) {
			continue
		}
		c.markLiveIn(to)
		for i, from := range c.f.Blocks[to].Preds {
			pred := &c.blocks[from]
			if pred.rank < 0 {
				continue
			}
			if c.collectMoves(pred, to, i); len(c.moves) == 0 {
				continue
			}
			index := int32(len(c.pieces))
			c.pieces = append(c.pieces, piece{})
			p := c.beginPiece(index, to, pred.cold || c.blocks[to].cold)
			c.emitMoves()
			c.endPiece(p)
			p.last, p.to[0] = ir.Jump, int32(to)
			succ := 0
			if c.f.Blocks[from].Succs[0] != to || pred.edge[0] != int32(i) {
				succ = 1
			}
			c.pieces[from].to[succ] = index
		}
	}
}

func (c *compiler) collectMoves(pred *block, id ir.BlockID, edge int) {
	b := &c.blocks[id]
	c.restore(&pred.out)
	c.moves = c.moves[:0]
	for r := range c.dirty.all {
		v := c.holds[r]
		if c.values[v].liveIn == id && !b.in.dirty.has(b.in.find(v)) {
			c.addMove(c.slot(v), v)
		}
	}
	for r := range b.in.used.all {
		if v := b.in.holds[r]; c.values[v].liveIn == id {
			c.addMove(location(r), v)
		}
	}
	for _, phi := range c.phis(id) {
		switch info, arg := &c.values[phi], c.arg(c.f.At(phi), edge); {
		case info.users == 0:
		case info.arrives != noReg:
			c.addMove(location(info.arrives), arg)
		case arg != phi || c.dirty.has(info.reg):
			c.addMove(c.slot(phi), arg)
		}
	}
}

func (c *compiler) addMove(to location, v ir.Value) {
	from := isConstant
	if c.values[v].kind != constant {
		from = c.locate(v)
	}
	if from != to {
		c.moves = append(c.moves, move{to, from, v})
	}
}

func (c *compiler) emitMoves() {
	// The counts are back at zero after each edge.
	if n := numRegs + len(c.slots); len(c.readers) < n {
		c.readers = make([]int32, 2*n)
	}
	for _, m := range c.moves {
		if m.from != isConstant {
			c.readers[m.from]++
		}
	}
	for moves := c.moves; len(moves) > 0 && c.err == nil; {
		waiting := moves[:0]
		for _, m := range moves {
			if c.readers[m.to] > 0 {
				waiting = append(waiting, m)
				continue
			}
			c.mark(noteMove, m.value)
			if m.from == isConstant {
				c.copyTo(m.to.operand(), m.value)
			} else {
				c.transfer(m.to.operand(), m.from.operand())
				c.readers[m.from]--
			}
		}
		if len(waiting) == len(moves) {
			c.breakCycle(&waiting[0])
		}
		moves = waiting
	}
	if c.err != nil {
		clear(c.readers)
	}
}

// breakCycle uses the float scratch register for either class, because a move
// from slot to slot needs the other one.
func (c *compiler) breakCycle(m *move) {
	c.mark(noteMove, m.value)
	c.move(direct(floatScratch), m.from.operand())
	c.readers[m.from]--
	m.from = location(floatScratch)
	c.readers[m.from]++
}
