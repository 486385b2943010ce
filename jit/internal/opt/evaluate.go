package opt

// Running an instruction whose arguments are all constants.

import (
	"math"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/number"
	"github.com/moonglass/moonglass/jit/ir"
)

func bit(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}

// signedConst is ConstOf with an I32 sign-extended.
func (g *graph) signedConst(v ir.Value) (int64, bool) {
	n, known := g.ConstOf(v)
	if g.Instrs[v].Type == ir.I32 {
		n = int64(int32(n))
	}
	return n, known
}

// evaluate returns the bits of an instruction's result, if they are known.
func (g *graph) evaluate(in *ir.Instr) (int64, bool) {
	args := operands(in)
	if len(args) == 0 || g.op(args[0]) != ir.Const || g.op(args[len(args)-1]) != ir.Const {
		return 0, false
	}
	x, _ := g.signedConst(args[0])
	y, _ := g.signedConst(args[len(args)-1])
	switch t := g.Instrs[args[0]].Type; {
	case t == ir.F64:
		return evaluateFloat(in.Op, math.Float64frombits(uint64(x)), math.Float64frombits(uint64(y)))
	case in.Op == ir.AsRef:
		return x, in.Args[1] == ir.None
	case in.Op == ir.HasTag:
		return bit(heap.TagSet(in.Aux).Has(heap.Tag(x))), true
	case in.Op == ir.BoolTag:
		return int64(heap.Bool(x != 0).Tag), true
	case in.Op == ir.Shl || in.Op == ir.Shr || in.Op == ir.Sar:
		return evaluateShift(in.Op, t, x, y), true
	}
	return evaluateInteger(in.Op, x, y)
}

func evaluateShift(op ir.Op, t ir.Type, x, count int64) int64 {
	unsigned := uint64(x)
	if count &= 63; t == ir.I32 {
		unsigned, count = uint64(uint32(x)), count&31
	}
	switch op {
	case ir.Shl:
		return x << count
	case ir.Shr:
		return int64(unsigned >> count)
	}
	return x >> count
}

// evaluateInteger serves both widths: sign extension keeps the signed and the
// unsigned order, and the caller drops the bits that an I32 does not have.
func evaluateInteger(op ir.Op, x, y int64) (int64, bool) {
	switch op {
	case ir.Add:
		return x + y, true
	case ir.Sub:
		return x - y, true
	case ir.Mul:
		return x * y, true
	case ir.And:
		return x & y, true
	case ir.Or:
		return x | y, true
	case ir.Xor:
		return x ^ y, true
	case ir.Eq:
		return bit(x == y), true
	case ir.Ne:
		return bit(x != y), true
	case ir.Lt:
		return bit(x < y), true
	case ir.Le:
		return bit(x <= y), true
	case ir.Below:
		return bit(uint64(x) < uint64(y)), true
	case ir.BelowEq:
		return bit(uint64(x) <= uint64(y)), true
	case ir.Wrap, ir.BitsFloat:
		return x, true
	case ir.Extend:
		return int64(uint32(x)), true
	case ir.IntToFloat:
		return floatResult(float64(x))
	case ir.FloorDiv, ir.FloorMod:
		if y == 0 {
			return 0, false // behind a guard that always fails
		}
		quotient := x/y - bit(x%y != 0 && x^y < 0)
		if op == ir.FloorDiv {
			return quotient, true
		}
		return x - quotient*y, true
	}
	return 0, false
}

func evaluateFloat(op ir.Op, x, y float64) (int64, bool) {
	switch op {
	case ir.FAdd:
		return floatResult(x + y)
	case ir.FSub:
		return floatResult(x - y)
	case ir.FMul:
		return floatResult(x * y)
	case ir.FDiv:
		return floatResult(x / y)
	case ir.FNeg:
		return floatResult(-x)
	case ir.FAbs:
		return floatResult(math.Abs(x))
	case ir.FSqrt:
		return floatResult(math.Sqrt(x))
	case ir.FFloor:
		return floatResult(math.Floor(x))
	case ir.FCeil:
		return floatResult(math.Ceil(x))
	case ir.FEq:
		return bit(x == y), true
	case ir.FNe:
		return bit(x != y), true
	case ir.FLt:
		return bit(x < y), true
	case ir.FLe:
		return bit(x <= y), true
	case ir.FloatBits:
		return int64(math.Float64bits(x)), true
	case ir.FloatToInt:
		// Out of range, each processor has its own answer.
		return number.FloatToInt(math.Trunc(x))
	}
	return 0, false
}

// floatResult leaves NaN to run time: its sign depends on the processor, and Lua prints it.
func floatResult(x float64) (int64, bool) { return int64(math.Float64bits(x)), !math.IsNaN(x) }
