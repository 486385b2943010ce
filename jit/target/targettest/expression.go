package targettest

import (
	"math"
	"math/rand/v2"

	"github.com/moonglass/moonglass/jit/ir"
)

// edgeInteger favours the numbers at which an encoding or a rewrite changes.
func edgeInteger(rng *rand.Rand) int64 {
	switch rng.IntN(5) {
	case 0:
		return int64(rng.Uint64()) >> rng.IntN(64)
	case 1:
		return 1<<rng.IntN(64) - rng.Int64N(2)
	case 2:
		edges := [...]int64{7, 8, 15, 16, 31, 32, 63}
		return (1<<edges[rng.IntN(len(edges))] + rng.Int64N(3) - 1) * (1 - 2*rng.Int64N(2))
	}
	return rng.Int64N(14) - 3
}

func edgeFloat(rng *rand.Rand) float64 {
	edges := [...]float64{0, math.Copysign(0, -1), 1, -1, 0.5, -2.5, math.Inf(1), math.Inf(-1),
		math.NaN(), math.MaxFloat64, math.SmallestNonzeroFloat64, 1 << 53, -(1 << 63)}
	if rng.IntN(3) == 0 {
		return edges[rng.IntN(len(edges))]
	}
	return float64(rng.IntN(2000)-500) / 16
}

func (g *generator) anyType() ir.Type { return pick(g, ir.I32, ir.I64, ir.F64) }

func (g *generator) constant(t ir.Type) ir.Value {
	if t == ir.F64 {
		return g.f.ConstFloat(edgeFloat(g.rng))
	}
	return g.f.Const(t, edgeInteger(g.rng))
}

// variable returns a variable, or now and then any earlier value of this block,
// so that compares and addresses get several users.
func (g *generator) variable(t ir.Type) ir.Value {
	if instrs := g.f.Blocks[g.block].Instrs; len(instrs) > 0 && g.oneIn(4) {
		v := instrs[max(0, len(instrs)-1-g.rng.IntN(8))]
		if in := g.f.At(v); in.Type == t && in.Op != ir.FloatToInt {
			return v
		}
	}
	for {
		if i := g.rng.IntN(len(g.vars)); g.types[i] == t {
			return g.vars[i]
		}
	}
}

// observable gives every NaN the same bits.
func (g *generator) observable(v ir.Value) ir.Value {
	if in := g.f.At(v); in.Type != ir.F64 || in.Op == ir.Const || in.Op == ir.Load || in.Op == ir.BitsFloat {
		return v
	}
	return g.op(ir.Select, ir.F64, g.op(ir.FEq, ir.I32, v, v), v, g.f.ConstFloat(-77))
}

func (g *generator) expression(t ir.Type, depth int) ir.Value {
	if depth <= 0 {
		if g.oneIn(4) {
			return g.constant(t)
		}
		return g.variable(t)
	}
	depth--
	switch g.rng.IntN(10) {
	case 0:
		return g.op(ir.Select, t, g.condition(depth), g.expression(t, depth), g.expression(t, 0))
	case 1, 2:
		return g.load(t, depth)
	case 3, 4, 5:
		return g.special(t, depth)
	}
	return g.arithmetic(t, g.expression(t, depth), g.expression(t, g.rng.IntN(depth+1)))
}

func (g *generator) arithmetic(t ir.Type, x, y ir.Value) ir.Value {
	if t == ir.F64 {
		return g.op(pick(g, ir.FAdd, ir.FSub, ir.FMul, ir.FDiv), t, x, y)
	}
	return g.op(pick(g, ir.Add, ir.Add, ir.Sub, ir.Mul, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr, ir.Sar), t, x, y)
}

// special makes one of the ops that give only this type.
func (g *generator) special(t ir.Type, depth int) ir.Value {
	switch choice := g.rng.IntN(5); {
	case t == ir.I32 && choice == 0:
		return pick(g, g.op(ir.CurrentThread, t), g.base)
	case t == ir.I32 && choice < 3:
		return g.op(ir.Wrap, t, g.expression(ir.I64, depth))
	case t == ir.I32:
		return g.condition(depth)
	case t == ir.I64 && choice == 0:
		return g.op(ir.Extend, t, g.expression(ir.I32, depth))
	case t == ir.I64 && choice == 1:
		return g.op(ir.FloatBits, t, g.observable(g.expression(ir.F64, depth)))
	case t == ir.I64 && choice == 2:
		x := g.expression(ir.F64, depth)
		fits := g.op(ir.FLt, ir.I32, g.op(ir.FAbs, ir.F64, x), g.f.ConstFloat(1<<63))
		return g.op(ir.Select, t, fits, g.op(ir.FloatToInt, t, x), g.constant(t))
	case t == ir.I64:
		return g.op(pick(g, ir.Div, ir.Rem), t, g.expression(t, depth), g.divisor())
	case choice < 2:
		return g.op(pick(g, ir.IntToFloat, ir.IntToFloat, ir.BitsFloat), t, g.expression(ir.I64, depth))
	}
	return g.op(pick(g, ir.FNeg, ir.FAbs, ir.FSqrt, ir.FFloor, ir.FCeil), t, g.expression(t, depth))
}

func (g *generator) divisor() ir.Value {
	if n := edgeInteger(g.rng); n != 0 && n != -1 && g.oneIn(2) {
		return g.f.Const(ir.I64, n)
	}
	x, one := g.expression(ir.I64, 0), g.f.Const(ir.I64, 1)
	ok := g.op(ir.Below, ir.I32, one, g.op(ir.Add, ir.I64, x, one))
	return g.op(ir.Select, ir.I64, ok, x, g.f.Const(ir.I64, 7))
}

func (g *generator) condition(depth int) ir.Value {
	t := g.anyType()
	x, y := g.expression(t, depth), g.expression(t, 0)
	switch {
	case t == ir.F64:
		return g.op(pick(g, ir.FEq, ir.FNe, ir.FLt, ir.FLe), ir.I32, x, y)
	case g.oneIn(4):
		x, y = g.op(ir.And, t, x, y), g.f.Const(t, 0)
	case g.oneIn(4):
		x, y = g.load(t, 0), g.constant(t)
	case g.oneIn(4):
		x, y = g.condition(0), g.i32(g.rng.Int64N(2))
	case g.oneIn(8):
		return g.op(ir.Xor, ir.I32, g.condition(0), g.i32(1))
	}
	if g.f.At(x).Type == ir.I32 && g.oneIn(5) {
		return x
	}
	if g.oneIn(3) {
		x, y = y, x
	}
	return g.op(pick(g, ir.Eq, ir.Ne, ir.Lt, ir.Le, ir.Below, ir.BelowEq), ir.I32, x, y)
}

func (g *generator) load(t ir.Type, depth int) ir.Value {
	op := ir.Load
	if t == ir.I32 {
		op = pick(g, ir.Load8, ir.Load16, ir.Load)
	}
	address, offset := g.address(depth)
	return g.aux(op, t, offset, address)
}

// address returns a value and an offset whose sum is in the data or the frame.
func (g *generator) address(depth int) (ir.Value, int64) {
	offset := g.rng.Int64N(200)
	switch g.rng.IntN(5) {
	case 0:
		return g.base, offset - 32
	case 1:
		return g.i32(dataStart), offset
	}
	index := g.op(ir.And, ir.I32, g.expression(ir.I32, depth), g.i32(31))
	switch g.rng.IntN(4) {
	case 0:
		return index, dataStart + offset
	case 1:
		// This sum wraps around, which an addressing mode does not.
		below := g.op(ir.Sub, ir.I32, index, g.i32(64))
		return g.op(ir.Add, ir.I32, below, g.i32(dataStart+64)), offset
	case 2:
		return g.op(ir.Add, ir.I32, g.op(ir.Shl, ir.I32, index, g.i32(g.rng.Int64N(5))), g.base), offset
	}
	return g.op(ir.Add, ir.I32, g.i32(dataStart+9), g.op(ir.Mul, ir.I32, index, g.i32(9))), offset - 9
}
