package amd64

import (
	"fmt"

	"github.com/moonglass/moonglass/jit/ir"
)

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
