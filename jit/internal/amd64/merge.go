package amd64

// Registers at the start of a block.
//
// A block may start with any assignment of registers that it likes, since
// edges.go will make every edge agree. The aim is that hot edges need no moves.
// A join takes the registers of a hot predecessor, and gives each phi the
// register that its argument is already in. A loop header looks ahead instead: it
// loads what the loop uses and stores what it may displace, so that both happen
// once, before the loop.

import (
	"cmp"
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

const (
	// A loop header leaves this many registers of each class for the body's own values.
	loopHeadroom = 2
	// A loop this short, with twice the headroom, is not expected to spill.
	shortLoop = 100
)

func (c *compiler) beginBlock(id ir.BlockID) {
	b := &c.blocks[id]
	c.block, c.pos, c.nextCall = id, b.start, b.nextCall
	c.loop, c.avoid = span{0, never - 1}, 0
	l := c.nest.Of[id]
	if l != nil {
		c.loop, c.avoid = c.positions(l), c.blocks[l.Header].in.used
	}
	c.markLiveOut(id)
	if id == 0 {
		if c.values[c.count].next != 0 {
			c.assign(countReg, c.count, true)
		}
		return
	}

	from := c.bestPred(id)
	c.restore(&c.blocks[c.f.Blocks[id].Preds[from]].out)
	phis := c.valueStack[:0]
	for _, phi := range c.phis(id) {
		if info := &c.values[phi]; info.users > 0 {
			info.arrives = c.values[c.arg(c.f.At(phi), from)].reg
			phis = append(phis, phi)
		}
	}
	c.valueStack = phis
	c.markLiveIn(id)
	for r := range c.used.all {
		if c.values[c.holds[r]].liveIn != id {
			c.drop(r)
		}
	}
	if l != nil && l.Header == id {
		c.enterLoop(l, phis)
		c.avoid = c.used
	} else if c.isJoin(id) {
		c.join(from, phis)
	}
	for _, phi := range phis {
		info := &c.values[phi]
		info.arrives, info.home = info.reg, info.reg
	}
	b.in = c.registers
}

// isJoin reports whether the edges into b may need moves.
func (c *compiler) isJoin(b ir.BlockID) bool {
	return len(c.f.Blocks[b].Preds) > 1 || c.blocks[b].hasPhis
}

// scanned reports whether b's registers are known yet.
func (c *compiler) scanned(b *block) bool { return b.rank >= 0 && b.end < c.pos }

// bestPred prefers a hot predecessor, and then one that did not lose its registers to a call.
func (c *compiler) bestPred(id ir.BlockID) int {
	best, bestScore := 0, -1
	for i, p := range c.f.Blocks[id].Preds {
		pred := &c.blocks[p]
		score := pred.out.used.count()
		if !pred.cold {
			score += numRegs
		}
		if c.scanned(pred) && score >= bestScore {
			best, bestScore = i, score
		}
	}
	return best
}

func (c *compiler) join(from int, phis []ir.Value) {
	for i, p := range c.f.Blocks[c.block].Preds {
		pred := &c.blocks[p]
		if i == from || !c.scanned(pred) || pred.cold {
			continue
		}
		for r := range c.used.all {
			v, there := c.holds[r], r
			if pred.out.holds[r] != v {
				there = pred.out.find(v)
			}
			switch {
			case pred.out.dirty.has(there):
				c.dirty |= r.set()
			case there == noReg && !c.usedSoon(v):
				c.drop(r) // it is not worth a load on that edge
			}
		}
	}
	c.coalesce(phis)
	for _, phi := range phis {
		info, class := &c.values[phi], c.class(phi)
		if info.reg != noReg {
			continue
		}
		if c.free(class) == 0 {
			r, distance := c.victim(class)
			if distance <= int64(c.distance(phi)) || !c.usedSoon(phi) {
				continue
			}
			c.drop(r)
		}
		c.assign(c.choose(c.free(class), c.wish(phi), info.home), phi, true)
	}
}

// usedSoon reports whether v has a hot use before the loop ends or a call takes its register.
func (c *compiler) usedSoon(v ir.Value) bool {
	distance := c.distance(v)
	return distance < far && (c.nextCall > c.loop.to || distance <= c.nextCall-c.pos)
}

// coalesce gives each phi among values its argument's register, if that is free.
func (c *compiler) coalesce(values []ir.Value) {
	for _, v := range values {
		if info := &c.values[v]; info.start == c.pos && c.free(c.class(v)).has(info.arrives) {
			c.assign(info.arrives, v, true)
		}
	}
}

func (c *compiler) enterLoop(l *ir.Loop, phis []ir.Value) {
	horizon := min(c.loop.to, c.certainCall(l))
	for _, class := range [...]regSet{intRegs, floatRegs} {
		wanted := c.wantedInLoop(class, phis, horizon)
		wanted = wanted[:min(len(wanted), class.count()-loopHeadroom)]
		var kept regSet
		for _, v := range wanted {
			kept |= c.values[v].reg.set()
		}
		others := class & c.used &^ kept
		roomy := !c.loops[l.Index].inner && c.nextCall > c.loop.to && c.loop.to-c.loop.from <= shortLoop &&
			len(wanted)+others.count() <= class.count()-2*loopHeadroom
		if !roomy {
			for r := range others.all {
				c.drop(r)
			}
			c.dirty &^= class
		}
		c.coalesce(wanted)
		for _, v := range wanted {
			if info := &c.values[v]; info.reg == noReg {
				c.assign(c.choose(c.free(class), info.home, noReg), v, info.start == c.pos)
			}
			c.values[v].home = c.values[v].reg
		}
	}
}

// wantedInLoop lists the values of a class with a hot use up to the horizon:
// phis first, as they would need a store as well as a load, then by first use.
func (c *compiler) wantedInLoop(class regSet, phis []ir.Value, horizon int32) []ir.Value {
	wanted := c.wanted[:0]
	firstUse := func(v ir.Value) int32 { return c.useFrom(&c.values[v]).hot }
	consider := func(v ir.Value) {
		if c.class(v) == class && firstUse(v) <= horizon {
			wanted = append(wanted, v)
		}
	}
	for _, phi := range phis {
		consider(phi)
	}
	carried := len(wanted)
	for l := c.blocks[c.block].liveIn; l != 0; l = c.lives[l].next {
		consider(c.lives[l].value)
	}
	byFirstUse := func(v, w ir.Value) int { return cmp.Compare(firstUse(v), firstUse(w)) }
	slices.SortFunc(wanted[:carried], byFirstUse)
	slices.SortFunc(wanted[carried:], byFirstUse)
	c.wanted = wanted
	return wanted
}

// certainCall returns the position of the first call that every hot iteration
// makes, or never. No register lasts beyond it.
func (c *compiler) certainCall(l *ir.Loop) int32 {
	if c.nextCall > c.loop.to {
		return never
	}
	dom, latch := c.nest.Dom, ir.NoBlock
	for _, p := range c.f.Blocks[l.Header].Preds {
		switch {
		case c.blocks[p].cold || !c.nest.Contains(l, p):
		case latch == ir.NoBlock:
			latch = p
		default:
			latch = dom.Common(latch, p)
		}
	}
	first := int32(never)
	for b := latch; b != ir.NoBlock && c.blocks[b].start >= c.loop.from; b = dom.Idom[b] {
		first = min(first, c.blocks[b].firstCall)
	}
	return first
}
