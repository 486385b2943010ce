package amd64

// Conditions.
//
// The flags are never a value of their own. Each Branch, Check and Select makes
// its compare again, just before it reads them: that costs no more than testing a
// saved 0 or 1, and the processor fuses a compare with the jump after it.

import "github.com/moonglass/moonglass/jit/ir"

// test is a way of setting the flags from a node's x and y.
type test uint8

const (
	testCompare    test = iota // cmp x, y; with no y, against 0
	testBits                   // test x, y
	testFloatOrder             // ucomisd x, y
	testFloatEqual
	testFuel
)

func isCompare(op ir.Op) bool { return ir.Eq <= op && op <= ir.BelowEq || ir.FEq <= op && op <= ir.FLe }

// selectCondition makes the node's condition "v is not 0". If only is set, no
// other node will do the same work, so this one may absorb loads.
func (c *compiler) selectCondition(n *node, v ir.Value, only bool) {
	in := c.f.At(v)
	switch {
	case in.Op == ir.Tick:
		n.test, n.cond = testFuel, negative
	case isCompare(in.Op):
		c.selectCompare(n, in, only && c.single(v))
	case in.Op == ir.Xor && c.isConst(c.arg(in, 1), 1) && isCompare(c.f.At(c.arg(in, 0)).Op):
		c.selectCondition(n, c.arg(in, 0), only && c.single(v))
		n.cond = n.cond.not()
	default:
		n.cond, n.size, n.x = notEqual, 4, v
		c.selectAgainstZero(n, only)
	}
}

func (c *compiler) isConst(v ir.Value, n int64) bool {
	bits, ok := c.f.ConstOf(v)
	return ok && bits == n
}

func (c *compiler) selectCompare(n *node, in *ir.Instr, only bool) {
	n.x, n.y, n.size = c.arg(in, 0), c.arg(in, 1), sizeOf(c.f.At(in.Args[0]).Type)
	// A NaN sets the flags as "below" does, so x < y is asked as y > x. The float
	// equality test leaves a mask, which is not zero if they are equal.
	n.cond = [...]cond{
		ir.Eq: equal, ir.Ne: notEqual, ir.Lt: less, ir.Le: lessEq, ir.Below: below, ir.BelowEq: belowEq,
		ir.FEq: notEqual, ir.FNe: equal, ir.FLt: above, ir.FLe: aboveEq,
	}[in.Op]
	switch in.Op {
	case ir.FEq, ir.FNe:
		n.test = testFloatEqual
		return
	case ir.FLt, ir.FLe:
		n.test, n.x, n.y = testFloatOrder, n.y, n.x
		if only && c.single(n.y) && c.absorbLoad(n, n.y, 8) {
			n.y = inMemory
		}
		return
	}
	if c.values[n.x].kind == constant {
		n.swap()
	}
	if (n.cond == equal || n.cond == notEqual) && c.isConst(n.y, 0) {
		n.y = ir.None
		if !isCompare(c.f.At(n.x).Op) {
			c.selectAgainstZero(n, only)
		} else if c.selectCondition(n, n.x, only); in.Op == ir.Eq {
			n.cond = n.cond.not()
		}
		return
	}
	c.selectOperands(n, only)
}

// swap exchanges the operands of an integer test.
func (n *node) swap() { n.x, n.y, n.cond = n.y, n.x, n.cond.swapped() }

func (c *compiler) selectAgainstZero(n *node, only bool) {
	if in := c.f.At(n.x); in.Op == ir.And && c.single(n.x) {
		n.test, n.size, n.x, n.y = testBits, sizeOf(in.Type), c.arg(in, 0), c.arg(in, 1)
		if c.values[n.x].kind == constant {
			n.swap()
		}
	}
	c.selectOperands(n, only)
}

func (c *compiler) selectOperands(n *node, only bool) {
	n.x, n.y = c.narrow(n.x, n.size), c.narrow(n.y, n.size)
	if !only {
		return
	}
	imm, ok := c.immediate(n.y, n.size)
	switch {
	case !ok && n.y != ir.None:
		if !c.single(n.y) || !c.absorbLoad(n, n.y, n.size) {
			if !c.single(n.x) || !c.absorbLoad(n, n.x, n.size) {
				return
			}
			n.swap()
		}
		n.y = inMemory
	case !c.single(n.x):
	case c.absorbLoad(n, n.x, n.size):
		n.x = inMemory
	case c.f.At(n.x).Op == ir.Load8 && uint32(imm) < 256 && c.absorbLoad(n, n.x, 1):
		n.x, n.size, n.cond = inMemory, 1, n.cond.unsigned()
	}
}

// emitTest sets the flags for n.cond.
func (c *compiler) emitTest(n *node) {
	switch n.test {
	case testFuel:
		c.arithImm(opSub, 4, direct(fuelReg), 1)
	case testFloatOrder:
		x := c.inReg(n.x)
		c.op(opUcomisd, 4, x, c.operand(n, n.y))
	case testFloatEqual:
		// After ucomisd, equality would take two jumps: one more for NaN.
		y := c.operand(n, n.y)
		c.copyTo(direct(floatScratch), n.x)
		c.opImm(opCmpsd, 4, floatScratch, y, 0, 1)
		c.op(opStoreMovq, 4, floatScratch, direct(scratch))
		c.op(opTest, 4, scratch, direct(scratch))
	default:
		op := opCmp
		if n.test == testBits {
			op = opTest
		}
		imm, ok := c.immediate(n.y, n.size)
		if !ok && n.y != ir.None {
			x := c.inReg(n.x)
			c.op(op, n.size, x, c.operand(n, n.y))
		} else if x := c.operand(n, n.x); op == opCmp && imm == 0 && x.kind == inRegister {
			c.op(opTest, n.size, x.base, x)
		} else {
			c.arithImm(op, n.size, x, imm)
		}
	}
}

func (c *compiler) emitSelect(n *node) {
	c.emitTest(n)
	// From here on only moves are made, and they leave the flags alone.
	c.locked = 0
	cc, then, otherwise := n.cond, n.then, n.otherwise
	if c.betterTarget(n, then, otherwise) {
		cc, then, otherwise = cc.not(), otherwise, then
	}
	from := c.operand(n, then)
	to := c.overwrite(n, otherwise)
	if !to.isFloat() {
		c.op(opCmov+opcode(cc), 8, to, from)
		return
	}
	// There is no conditional move of a float, so jump over a plain one.
	c.jumpTo(cc.not(), c.here()+2, false)
	after := c.here()
	c.move(direct(to), from)
	c.code[after-1] = byte(c.here() - after)
	c.mark(noteSkip, n.value)
}
