package opt

// The rules of folding.
//
// A rule returns a value equal to its instruction, or rewrites the instruction
// in place into a simpler one and returns it. Two laws hold for all of them. The
// result has the same bits for every input, NaN, -0.0 and overflow included. And
// nothing comes loose from the guard that makes it safe.

import (
	"math"
	"math/bits"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/ir"
)

func (f folder) applyRule(v ir.Value, in *ir.Instr) ir.Value {
	if in.Op.Is(ir.Commutative) && f.op(in.Args[0]) == ir.Const && f.op(in.Args[1]) != ir.Const {
		// With constants on the right, each rule has one form to look for.
		in.Args[0], in.Args[1] = in.Args[1], in.Args[0]
	}
	if result, ok := f.evaluate(in); ok {
		return f.Const(in.Type, result)
	}
	switch in.Op {
	case ir.Phi:
		return f.soleInput(v)
	case ir.Add, ir.Sub, ir.Mul, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr, ir.Sar:
		return f.arithmetic(v, in)
	case ir.FloorDiv, ir.FloorMod:
		f.floorDivision(v, in)
	case ir.FDiv:
		f.floatDivision(v, in)
	case ir.Eq, ir.Ne:
		return f.equality(v, in)
	case ir.Lt, ir.Le, ir.Below, ir.BelowEq:
		// Only for integers: NaN is not equal to itself.
		if in.Args[0] == in.Args[1] {
			return f.truth(in.Op == ir.Le || in.Op == ir.BelowEq)
		}
	case ir.HasTag:
		f.testChoice(v, in.Args[0], func(tag int64) bool { return setOf(tag).within(passing(in)) })
	case ir.Select:
		return f.selection(v, in)
	case ir.FNeg, ir.FloatBits, ir.BitsFloat, ir.Wrap, ir.AsRef, ir.FFloor, ir.FCeil:
		return f.conversion(v, in)
	}
	return v
}

func (f folder) truth(holds bool) ir.Value { return f.Const(ir.I32, bit(holds)) }

// arithmetic simplifies integer operations. They wrap around, so they are as
// associative as on paper. No such rule holds for floats: x + 0.0 is not x when x
// is -0.0, and x * 0.0 is not 0.0 when x is NaN.
func (f folder) arithmetic(v ir.Value, in *ir.Instr) ir.Value {
	op, t, x := in.Op, in.Type, in.Args[0]
	n, known := f.signedConst(in.Args[1])
	switch {
	case x == in.Args[1] && (op == ir.And || op == ir.Or):
		return x
	case x == in.Args[1] && (op == ir.Sub || op == ir.Xor):
		return f.Const(t, 0)
	case !known:
	case n == 0 && (op == ir.Mul || op == ir.And), n == -1 && op == ir.Or:
		return in.Args[1]
	case n == 0, n == 1 && op == ir.Mul, n == -1 && op == ir.And:
		return x
	case n == 1 && op == ir.And && f.sets.of(x).within(boolean):
		return x
	case n == 1 && op == ir.Xor && t == ir.I32 && f.sets.of(x).within(boolean):
		f.become(v, ir.Eq, x, f.Const(t, 0))
	case op == ir.Sub:
		f.become(v, ir.Add, x, f.Const(t, -n))
	case op == ir.Mul && isPowerOfTwo(n):
		f.become(v, ir.Shl, x, f.Const(t, log2(n)))
	case op == ir.Add && f.op(x) == ir.Add:
		if m, ok := f.ConstOf(f.arg(x, 1)); ok {
			f.become(v, ir.Add, f.arg(x, 0), f.Const(t, m+n))
		}
	}
	return v
}

func isPowerOfTwo(n int64) bool { return n > 0 && n&(n-1) == 0 }

func log2(n int64) int64 { return int64(bits.TrailingZeros64(uint64(n))) }

// floorDivision uses the fact that Lua rounds down, as a shift does. A division
// that rounds to zero, as C's does, would need a correction for negative numbers.
func (f folder) floorDivision(v ir.Value, in *ir.Instr) {
	switch n, known := f.ConstOf(in.Args[1]); {
	case !known || !isPowerOfTwo(n):
	case in.Op == ir.FloorDiv:
		f.become(v, ir.Sar, in.Args[0], f.Const(ir.I64, log2(n)))
	default:
		f.become(v, ir.And, in.Args[0], f.Const(ir.I64, n-1))
	}
}

// floatDivision multiplies by the reciprocal only where that is exact: for a
// power of two that is not so small that its reciprocal overflows.
func (f folder) floatDivision(v ir.Value, in *ir.Instr) {
	n, known := f.ConstOf(in.Args[1])
	divisor := math.Float64frombits(uint64(n))
	if fraction, _ := math.Frexp(divisor); known && math.Abs(fraction) == 0.5 && !math.IsInf(1/divisor, 0) {
		f.become(v, ir.FMul, in.Args[0], f.ConstFloat(1/divisor))
	}
}

func (f folder) equality(v ir.Value, in *ir.Instr) ir.Value {
	op, x, y := in.Op, in.Args[0], in.Args[1]
	n, known := f.ConstOf(y)
	switch left := f.op(x); {
	case x == y:
		return f.truth(op == ir.Eq)
	case left == ir.New && (known || f.op(y) == ir.New), left == ir.Extend && known && n>>32 != 0:
		return f.truth(op == ir.Ne)
	case left == f.op(y) && (left == ir.Extend || left == ir.BoolTag):
		f.become(v, op, f.arg(x, 0), f.arg(y, 0))
	case !known:
	case left == ir.Extend:
		f.become(v, op, f.arg(x, 0), f.Const(ir.I32, n))
	case f.Instrs[x].Type == ir.I32 && f.sets.of(x).within(boolean) && n == bit(op == ir.Eq):
		return x
	case op == ir.Eq && n == 0 && f.negated(x) != ir.None:
		f.become(v, ir.Ne, f.arg(x, 0), y)
	default:
		f.testChoice(v, x, func(value int64) bool { return (value == n) == (op == ir.Eq) })
	}
	return v
}

// testChoice simplifies v, a test of x, when a condition chose x from two
// constants: the test only asks about that condition.
func (f folder) testChoice(v, x ir.Value, test func(int64) bool) {
	ifTrue, ifFalse := int64(heap.TagTrue), int64(heap.TagFalse)
	if f.op(x) == ir.Select && f.op(f.arg(x, 1)) == ir.Const && f.op(f.arg(x, 2)) == ir.Const {
		ifTrue, ifFalse = f.Instrs[f.arg(x, 1)].Aux, f.Instrs[f.arg(x, 2)].Aux
	} else if f.op(x) != ir.BoolTag {
		return
	}
	switch yes, no := test(ifTrue), test(ifFalse); {
	case yes && !no:
		f.become(v, ir.Ne, f.arg(x, 0), f.Const(ir.I32, 0))
	case no && !yes:
		f.become(v, ir.Eq, f.arg(x, 0), f.Const(ir.I32, 0))
	}
}

func (f folder) selection(v ir.Value, in *ir.Instr) ir.Value {
	switch condition := f.sets.of(in.Args[0]); {
	case condition&zero == 0 || in.Args[1] == in.Args[2]:
		return in.Args[1]
	case condition == zero:
		return in.Args[2]
	}
	if inner := f.negated(in.Args[0]); inner != ir.None {
		f.become(v, ir.Select, inner, in.Args[2], in.Args[1])
	}
	return v
}

// conversion cancels an operation against its inverse. Extend of AsRef is not
// among them: the result would be a payload that is known to be a reference, with
// nothing left to say after which guard. Nor is FloatToInt of IntToFloat, which
// rounds above 2^53.
func (f folder) conversion(v ir.Value, in *ir.Instr) ir.Value {
	x := in.Args[0]
	switch op, inner := in.Op, f.op(x); {
	case op == ir.FNeg && inner == ir.FNeg,
		op == ir.FloatBits && inner == ir.BitsFloat,
		op == ir.BitsFloat && inner == ir.FloatBits,
		op == ir.Wrap && inner == ir.Extend,
		op == ir.AsRef && inner == ir.Extend && in.Args[1] == ir.None:
		return f.arg(x, 0)
	case (op == ir.FFloor || op == ir.FCeil) && (inner == ir.IntToFloat || inner == ir.FFloor || inner == ir.FCeil):
		return x
	}
	return v
}
