package amd64

// Layout.
//
// After allocation a function is pieces of straight code, one for each block and
// for each edge that has moves. Hot pieces go first, in block order, so most
// jumps become falling through and a loop is left with the one that goes back
// to its head. Then come the cold pieces.

import (
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

// skipEmptyPieces marks the pieces that only jump, except one of each endless cycle of them.
func (c *compiler) skipEmptyPieces() {
	for _, b := range slices.Backward(c.order[1:]) {
		if p := &c.pieces[b]; p.last == ir.Jump && p.code.from == p.code.to {
			p.to[0] = c.destination(p.to[0])
			p.skipped = p.to[0] != int32(b)
		}
	}
}

func (c *compiler) destination(index int32) int32 {
	for index != nowhere && c.pieces[index].skipped {
		index = c.pieces[index].to[0]
	}
	return index
}

func (c *compiler) layOut() {
	c.layout = c.layout[:0]
	for _, cold := range [...]bool{false, true} {
		for _, b := range c.order {
			if c.blocks[b].cold == cold {
				c.place(int32(b))
				c.placeEdges(b)
			}
		}
		// The edges that were passed over go out of the way.
		for i := len(c.blocks); i < len(c.pieces); i++ {
			if c.pieces[i].cold == cold {
				c.pieces[i].cold = c.pieces[i].cold || c.pieces[i].place == 0
				c.place(int32(i))
			}
		}
	}
}

func (c *compiler) place(index int32) {
	if p := &c.pieces[index]; !p.skipped && p.place == 0 {
		p.place = int32(len(c.layout))
		c.layout = append(c.layout, index)
	}
}

// placeEdges puts the moves of b's edges right after it, unless that would make
// a loop jump over the code for leaving it.
func (c *compiler) placeEdges(b ir.BlockID) {
	succs := c.f.Blocks[b].Succs
	order := [2]int{0, 1}
	if len(succs) == 2 && c.blocks[succs[0]].rank == c.blocks[b].rank+1 {
		order = [2]int{1, 0} // last is the one that can fall through
	}
	l := c.nest.Of[b]
	for _, i := range order[:len(succs)] {
		edge := c.pieces[b].to[i]
		if int(edge) < len(c.blocks) || c.pieces[edge].cold != c.blocks[b].cold {
			continue
		}
		if l == nil || c.nest.Contains(l, succs[i]) || c.blocks[succs[i]].rank == c.blocks[b].rank+1 {
			c.place(edge)
		}
	}
}

// rotate moves an innermost loop's test from its top to its bottom, if the loop
// would otherwise end with a jump back to that test:
//
//	test: jcc done             jmp test
//	      body           =>    body: ...
//	      jmp test             test: jncc body
//	done:                      done:
func (c *compiler) rotate(l *ir.Loop) {
	head := c.destination(int32(l.Header))
	if c.loops[l.Index].inner || c.pieces[head].cold || !c.nest.Contains(l, c.pieces[head].block) {
		return
	}
	inside := func(index int32) bool { return !c.pieces[index].cold && c.nest.Contains(l, c.pieces[index].block) }
	first := c.pieces[head].place
	end := first
	for int(end) < len(c.layout) && inside(c.layout[end]) {
		end++
	}
	run := c.layout[first:end]
	if last := &c.pieces[run[len(run)-1]]; int(end) == len(c.layout) || last.last != ir.Jump || c.destination(last.to[0]) != head {
		return
	}
	for i, index := range run[:len(run)-1] {
		p := &c.pieces[index]
		yes, no, next, done := c.destination(p.to[0]), c.destination(p.to[1]), run[i+1], c.layout[end]
		if !c.pieces[done].cold && (yes == next && no == done || yes == done && no == next) {
			slices.Reverse(run[:i+1])
			slices.Reverse(run[i+1:])
			slices.Reverse(run)
			for j, index := range run {
				c.pieces[index].place = first + int32(j)
			}
			return
		}
	}
}

// chooseJumps leaves in each piece's to[0] its conditional jump, and in to[1] its plain one.
func (c *compiler) chooseJumps() {
	for _, index := range c.layout {
		p := &c.pieces[index]
		yes, no := c.destination(p.to[0]), c.destination(p.to[1])
		switch p.last {
		case ir.Jump:
			yes, no = nowhere, yes
		case ir.Branch:
			if c.urgency(p, no) > c.urgency(p, yes) {
				yes, no, p.cond = no, yes, p.cond.not()
			}
		}
		if no != nowhere && c.pieces[no].place == p.place+1 {
			no = nowhere
		}
		p.to = [2]int32{yes, no}
		for _, to := range p.to {
			if to != nowhere && !p.cold && c.pieces[to].place <= p.place {
				c.pieces[to].aligned = true
			}
		}
	}
}

// urgency ranks the claims of a branch's targets to its conditional jump, which comes first.
func (c *compiler) urgency(from *piece, index int32) int {
	switch to := &c.pieces[index]; {
	case to.place == from.place+1:
		return 0
	case to.cold:
		return 1
	case to.place > from.place:
		return 2
	}
	return 3
}
