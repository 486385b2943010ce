package amd64

// Register allocation.
//
// This is linear scan in the form that Traub, Holloway and Smith called
// second-chance binpacking. We walk the blocks once, in order, knowing what each
// register holds. When one is needed and none is free, the value whose next use
// is farthest gives up its own. That splits its lifetime: it waits in a stack
// slot, and gets a second chance, in any register, when it is next used.
//
// A value is dirty until it has been stored in its slot. It never changes, so it
// is stored at most once on any path, and a value that is in no register is
// always in its slot.
//
// A block starts from the registers of a predecessor, not of the block before it
// in the order. So a value takes no register where its lifetime has a hole, and
// whatever a cold block does to the registers stays there: the edge that leads
// back to hot code puts things right. Joins and loops are in merge.go.

import (
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

const (
	intRegs   regSet = 1<<rcx | 1<<rdx | 1<<rbp | 1<<rsi | 1<<rdi | 1<<r8 | 1<<r9 | 1<<r10 | 1<<r11 | 1<<r12
	floatRegs regSet = 1<<xmm15 - 1<<xmm0

	// Shifts and divisions want these two for themselves, so they are given out last.
	contested regSet = 1<<rcx | 1<<rdx
)

// registers is the state of the allocatable registers at one point.
type registers struct {
	holds       [numRegs]ir.Value
	used, dirty regSet
}

func (s *registers) find(v ir.Value) reg { return reg(slices.Index(s.holds[:], v)) }

// allocator is the state of the scan.
type allocator struct {
	registers
	locked regSet // the current node needs these as they are
	avoid  regSet // the current loop will want these back at its header

	block    ir.BlockID
	pos      int32
	node     *node
	loop     span  // the positions of the innermost loop, or else of everything
	nextCall int32 // as of the start of the block

	slots    []int32 // for each, the position after which it is free
	nextSlot int
}

func (c *compiler) allocate() {
	for _, id := range c.order {
		b := &c.blocks[id]
		c.beginBlock(id)
		p := c.beginPiece(int32(id), id, b.cold)
		for i := b.nodes.to - 1; i >= b.nodes.from; i-- {
			n := &c.nodes[i]
			c.node, c.pos = n, n.pos
			c.markNode()
			c.emit(n, p)
			c.releaseArgs(n)
			c.release(n.value)
			c.locked = 0
		}
		c.endPiece(p)
		b.out = c.registers
	}
}

func (c *compiler) class(v ir.Value) regSet {
	if c.values[v].float {
		return floatRegs
	}
	return intRegs
}

// free returns the registers of a class that can be had for nothing.
func (c *compiler) free(class regSet) regSet { return class &^ c.used &^ c.locked }

func (c *compiler) assign(r reg, v ir.Value, dirty bool) {
	c.holds[r], c.values[v].reg = v, r
	c.used |= r.set()
	if dirty {
		c.dirty |= r.set()
	}
}

// drop empties a register without storing it.
func (c *compiler) drop(r reg) {
	c.values[c.holds[r]].reg, c.holds[r] = noReg, ir.None
	c.used &^= r.set()
	c.dirty &^= r.set()
}

// restore makes s the current state.
func (c *compiler) restore(s *registers) {
	for r := range c.used.all {
		c.values[c.holds[r]].reg = noReg
	}
	c.registers = *s
	for r := range c.used.all {
		c.values[c.holds[r]].reg = r
	}
}

func (c *compiler) spill(r reg) {
	v := c.holds[r]
	c.mark(noteSpill, v)
	c.move(c.slot(v).operand(), direct(r))
	c.markNode()
}

func (c *compiler) evict(r reg) {
	if c.dirty.has(r) {
		c.spill(r)
	}
	c.drop(r)
}

// release frees v's register if this is its last use. The result may then take it.
func (c *compiler) release(v ir.Value) {
	if c.dies(v) {
		r := c.values[v].reg
		c.locked &^= r.set()
		c.drop(r)
	}
}

func (c *compiler) releaseArgs(n *node) {
	for _, v := range n.args() {
		c.release(v)
	}
}

// choose picks one of a set of free registers, which is not empty.
func (c *compiler) choose(free regSet, first, second reg) reg {
	switch {
	case free.has(first):
		return first
	case free.has(second):
		return second
	case free&^c.avoid&^contested != 0:
		return (free &^ c.avoid &^ contested).first()
	case free&^c.avoid != 0:
		return (free &^ c.avoid).first()
	}
	return free.first()
}

// victim returns the register that is cheapest to give up, and how far off its next use is.
func (c *compiler) victim(class regSet) (victim reg, farthest int64) {
	farthest = -1
	for r := range (class &^ c.locked).all {
		d := int64(c.distance(c.holds[r]))
		if !c.dirty.has(r) {
			d *= 2 // it costs a load, but no store
		}
		if d > farthest {
			victim, farthest = r, d
		}
	}
	return victim, farthest
}

// take empties and locks a register, one of the two preferred if it can.
func (c *compiler) take(class regSet, first, second reg) reg {
	if c.free(class) == 0 {
		r, _ := c.victim(class)
		c.evict(r)
	}
	r := c.choose(c.free(class), first, second)
	c.locked |= r.set()
	return r
}

// vacate empties and locks one register that an instruction insists on.
func (c *compiler) vacate(r reg) {
	c.locked |= r.set()
	switch v, free := c.holds[r], c.free(intRegs); {
	case v == ir.None:
	case free == 0:
		c.evict(r)
	default:
		to, dirty := c.choose(free, noReg, noReg), c.dirty.has(r)
		c.move(direct(to), direct(r))
		c.drop(r)
		c.assign(to, v, dirty)
	}
}

// wish returns the register of the phi that v flows into. If v is made there,
// the edge needs no move.
func (c *compiler) wish(v ir.Value) reg {
	for range 4 {
		if v = c.values[v].hint; v == ir.None {
			break
		}
		if home := c.values[v].home; home != noReg {
			return home
		}
	}
	return noReg
}

// define gives a register to a new value.
func (c *compiler) define(v ir.Value, prefer reg) reg {
	r := c.take(c.class(v), c.wish(v), prefer)
	c.assign(r, v, true)
	info := &c.values[v]
	info.home = r
	if phi := &c.values[info.hint]; phi.home == noReg {
		phi.home = r
	}
	return r
}

// result gives a register to a node that reads all its operands before it writes.
func (c *compiler) result(n *node) reg {
	c.releaseArgs(n)
	return c.define(n.value, noReg)
}

// overwrite gives the node's result a register that starts as a copy of x,
// since most x86 instructions replace their first operand. The other operand
// must be locked already.
func (c *compiler) overwrite(n *node, x ir.Value) reg {
	was := c.values[x].reg
	if was == noReg {
		r := c.define(n.value, noReg)
		c.copyTo(direct(r), x)
		return r
	}
	c.locked |= was.set()
	c.release(x)
	r := c.define(n.value, was)
	c.move(direct(r), direct(was))
	return r
}

// betterTarget reports whether x is a better operand to overwrite than y.
func (c *compiler) betterTarget(n *node, x, y ir.Value) bool {
	if c.dies(x) {
		return !c.dies(y) || c.values[x].reg == c.wish(n.value)
	}
	return false
}
