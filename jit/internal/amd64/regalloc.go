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
	"fmt"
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

// inReg returns a locked register that holds v.
func (c *compiler) inReg(v ir.Value) reg {
	info := &c.values[v]
	r := info.reg
	switch {
	case r != noReg:
	case info.kind == constant:
		r = c.temporary(c.class(v))
		c.copyTo(direct(r), v)
	default:
		r = c.take(c.class(v), info.home, noReg)
		c.mark(noteReload, v)
		c.copyTo(direct(r), v)
		c.markNode()
		c.assign(r, v, false)
	}
	c.locked |= r.set()
	return r
}

// temporary returns a register for the current node alone.
func (c *compiler) temporary(class regSet) reg {
	r := scratch
	if class == floatRegs {
		r = floatScratch
	}
	if c.locked.has(r) {
		return c.take(class, noReg, noReg)
	}
	c.locked |= r.set()
	return r
}

// operand returns v for an instruction that can read it from memory. A spilled
// value is reloaded only if that costs nothing and a later use will gain.
func (c *compiler) operand(n *node, v ir.Value) operand {
	if v == inMemory {
		return c.memory(n)
	}
	info := &c.values[v]
	if info.kind == constant {
		return c.pooled(v)
	}
	if info.reg == noReg {
		if c.free(c.class(v)) == 0 || c.blocks[c.block].cold || c.useAfter(info).hot > c.loop.to {
			return c.slot(v).operand()
		}
	}
	return direct(c.inReg(v))
}

// memory returns the node's operand in the guest's memory.
func (c *compiler) memory(n *node) operand {
	if n.address == ir.None {
		return at(memoryReg, n.disp)
	}
	return indexed(memoryReg, c.inReg(n.address), 0, n.disp)
}

func (c *compiler) pooled(v ir.Value) operand {
	info := &c.values[v]
	if info.index == 0 {
		c.pool = append(c.pool, c.f.At(v).Aux)
		info.index = int32(len(c.pool))
	}
	return symbol(inPool, info.index-1)
}

// copyTo copies v from wherever it is, and leaves the flags alone.
func (c *compiler) copyTo(to operand, v ir.Value) {
	if c.values[v].kind != constant {
		c.transfer(to, c.locate(v).operand())
		return
	}
	switch bits := c.f.At(v).Aux; {
	case to.kind != inRegister && fitsInt32(bits):
		c.storeImm(8, to, int32(bits))
	case to.kind != inRegister:
		c.transfer(to, c.pooled(v))
	case !to.base.isFloat():
		c.movImm(to.base, bits)
	case bits == 0:
		c.op(opXorps, 4, to.base, to)
	default:
		c.move(to, c.pooled(v))
	}
}

// transfer is move, but both operands may be in memory.
func (c *compiler) transfer(to, from operand) {
	if to != from && to.kind != inRegister && from.kind != inRegister {
		c.move(direct(scratch), from)
		from = direct(scratch)
	}
	c.move(to, from)
}

// location is a register, or numRegs plus the number of a stack slot.
type location int16

func (l location) operand() operand {
	if l < numRegs {
		return direct(reg(l))
	}
	return at(rsp, 8*int32(l-numRegs))
}

// locate returns where v, which is not a constant, is now.
func (c *compiler) locate(v ir.Value) location {
	if r := c.values[v].reg; r != noReg {
		return location(r)
	}
	return c.slot(v)
}

// slot returns v's stack slot. It is v's for the whole of its life, because an
// edge anywhere in it may turn out to need a store.
func (c *compiler) slot(v ir.Value) location {
	info := &c.values[v]
	if info.index == 0 {
		s := c.freeSlot(info.start)
		c.slots[s], info.index = info.end, int32(s+1)
	}
	return location(numRegs + info.index - 1)
}

func (c *compiler) freeSlot(from int32) int {
	for range c.slots {
		if c.nextSlot++; c.nextSlot >= len(c.slots) {
			c.nextSlot = 0
		}
		if c.slots[c.nextSlot] < from {
			return c.nextSlot
		}
	}
	if len(c.slots) == maxSlots {
		c.err = fmt.Errorf("it needs more than %d stack slots", maxSlots)
		return 0
	}
	c.slots = append(c.slots, 0)
	return len(c.slots) - 1
}
