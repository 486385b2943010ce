package amd64

// Layout.
//
// So far a function is pieces of straight code, one for each block and for each
// edge that has moves. Hot pieces go first, in block order, so most jumps become
// falling through and a loop is left with the one that goes back to its head.
// Then come the cold pieces, the stubs of the checks, and the constants.
//
// A jump takes two bytes if it is near and five or six if not, and each one that
// grows moves the others' targets. All start short, and grow until all fit.

import (
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

const (
	functionAlignment = 64
	loopAlignment     = 32
	nowhere           = -1
)

// piece is straight code, and how it ends. Piece n is block n; edges come after.
type piece struct {
	code, fixups, marks span

	block ir.BlockID // itself, or where the edge leads
	last  ir.Op      // the kind of terminator
	value ir.Value   // the terminator
	cond  cond       // a Branch goes to to[0] if this holds
	to    [2]int32   // a conditional jump and a plain one, once laid out
	long  [2]bool

	cold, skipped, aligned bool
	place                  int32 // index in the layout
	offset                 int32
}

func (c *compiler) beginPiece(index int32, b ir.BlockID, cold bool) *piece {
	p := &c.pieces[index]
	p.block, p.cold, p.to = b, cold, [2]int32{nowhere, nowhere}
	p.code.from, p.fixups.from, p.marks.from = c.here(), int32(len(c.fixups)), int32(len(c.marks))
	return p
}

func (c *compiler) endPiece(p *piece) {
	p.code.to, p.fixups.to, p.marks.to = c.here(), int32(len(c.fixups)), int32(len(c.marks))
}

func (c *compiler) link() {
	c.skipEmptyPieces()
	c.layOut()
	c.chooseJumps()

	u := &c.unit
	u.markHere(notePadding, ir.None)
	u.padTo(alignUp(u.here(), functionAlignment))
	fn := function{name: c.f.Name, entry: c.entry, start: u.here(), frame: 8 * int32(len(c.slots)), exitTable: c.exits.clone()}
	u.funcs = append(u.funcs, fn)
	u.markHere(noteFunction, ir.None)
	u.adjustStack(opSub, fn.frame)
	epilogue := u.here() - fn.start
	for c.growJumps(u.here(), epilogue) {
	}
	fixups := len(u.fixups)
	for _, index := range c.layout {
		c.writePiece(index, fn.frame)
	}
	c.writeStubs(fn.frame)
	c.writePool(fixups, fn.start)
}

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

func (p *piece) jumpCond(i int) cond {
	if i == 0 {
		return p.cond
	}
	return always
}

// growJumps gives the pieces offsets, and reports whether a jump then had to grow.
func (c *compiler) growJumps(offset, epilogue int32) (grew bool) {
	for _, index := range c.layout {
		p := &c.pieces[index]
		if p.aligned {
			offset = alignUp(offset, loopAlignment)
		}
		p.offset = offset
		offset += p.code.to - p.code.from
		switch p.last {
		case ir.Return:
			offset += epilogue + 1
		case ir.TailCall:
			offset += epilogue + 2
		}
		for i, to := range p.to {
			if to != nowhere {
				offset += jumpSize(p.jumpCond(i), p.long[i])
			}
		}
	}
	for _, index := range c.layout {
		p := &c.pieces[index]
		end := p.offset + p.code.to - p.code.from
		for i, to := range p.to {
			if to == nowhere {
				continue
			}
			end += jumpSize(p.jumpCond(i), p.long[i])
			if !p.long[i] && !fitsInt8(c.pieces[to].offset-end) {
				p.long[i], grew = true, true
			}
		}
	}
	return grew
}

func (c *compiler) writePiece(index, frame int32) {
	u, p := &c.unit, &c.pieces[index]
	if u.here() < p.offset {
		u.markHere(notePadding, ir.None)
		u.padTo(p.offset)
	}
	label := noteBlock
	switch {
	case int(index) >= len(c.blocks):
		label = noteEdge
	case p.aligned:
		label = noteLoop
	case p.cold:
		label = noteColdBlock
	}
	u.markHere(label, ir.Value(p.block))

	shift := p.offset - p.code.from
	u.bytes(c.code[p.code.from:p.code.to]...)
	for _, f := range c.fixups[p.fixups.from:p.fixups.to] {
		u.fixups = append(u.fixups, fixup{f.at + shift, f.to})
	}
	for _, m := range c.marks[p.marks.from:p.marks.to] {
		m.offset += shift
		u.marks = append(u.marks, m)
	}

	switch p.last {
	case ir.Return:
		u.adjustStack(opAdd, frame)
		u.ret()
	case ir.TailCall:
		u.adjustStack(opAdd, frame)
		u.op(opIndirect, 4, jumpingTo, direct(calleeReg))
	}
	for i, to := range p.to {
		if to != nowhere {
			u.jumpTo(p.jumpCond(i), c.pieces[to].offset, p.long[i])
		}
	}
}

// writeStubs writes the function's way out, and a stub for each check that leads
// to it. The frame is popped first, so the host's answer returns straight to our caller.
func (c *compiler) writeStubs(frame int32) {
	u := &c.unit
	if c.stubs = c.stubs[:0]; len(c.exits.exits) == 0 {
		return
	}
	leave := u.here()
	u.markHere(noteLeave, ir.None)
	u.adjustStack(opAdd, frame)
	u.shiftImm(shl, 8, scratch, entryBits)
	u.arithImm(opOr, 8, direct(scratch), int32(c.entry))
	u.jump(always, symbol(inRuntime, failCheck))
	for i, e := range c.exits.exits {
		c.stubs = append(c.stubs, u.here())
		u.markHere(noteStub, e.check)
		u.movImm(scratch, int64(i))
		u.jumpTo(always, leave, !fitsInt8(leave-u.here()-2))
	}
}

// writePool ends the function with its constants, and settles its fixups. Those
// that refer to the runtime are kept, to be corrected when the unit has an address.
func (c *compiler) writePool(firstFixup int, start int32) {
	u := &c.unit
	u.markHere(notePadding, ir.None)
	u.padTo(alignUp(u.here(), 8))
	pool := u.here()
	for _, bits := range c.pool {
		u.markHere(noteConstant, ir.None)
		u.int64(bits)
	}
	kept := u.fixups[:firstFixup]
	for _, f := range u.fixups[firstFixup:] {
		to := start
		switch f.to.kind {
		case inPool:
			to = pool + 8*f.to.disp
		case atExit:
			to = c.stubs[f.to.disp]
		case inRuntime:
			to, kept = f.to.disp, append(kept, f)
		}
		adjust(u.code, f.at, to-f.at-4)
	}
	u.fixups = kept
}

// moveTo makes the unit's code right for an offset from the origin.
func (u *unit) moveTo(offset int32) {
	for _, f := range u.fixups {
		adjust(u.code, f.at, -offset)
	}
}
