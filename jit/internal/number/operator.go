package number

import "math"

// Operator is an arithmetic or bitwise operator.
type Operator uint8

// The operators, in the order of their opcodes and of their metamethods' names.
const (
	Add Operator = iota
	Sub
	Mul
	Mod
	Power
	Div
	IDiv
	BAnd
	BOr
	BXor
	Shl
	Shr
	Neg
	BNot
)

// IsBitwise reports whether op works on integers only.
func (op Operator) IsBitwise() bool { return op >= BAnd && op != Neg }

// KeepsIntegers reports whether op gives an integer for two integers.
func (op Operator) KeepsIntegers() bool { return op != Power && op != Div }

// Ints applies an operator that keeps integers. A divisor must not be 0, and a unary operator ignores b.
func (op Operator) Ints(a, b int64) int64 {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Mod:
		return FloorMod(a, b)
	case IDiv:
		return FloorDiv(a, b)
	case BAnd:
		return a & b
	case BOr:
		return a | b
	case BXor:
		return a ^ b
	case Shl:
		return ShiftLeft(a, b)
	case Shr:
		return ShiftLeft(a, -b)
	case Neg:
		return -a
	}
	return ^a
}

// Floats applies an operator that is not bitwise.
func (op Operator) Floats(a, b float64) float64 {
	switch op {
	case Add:
		return a + b
	case Sub:
		return a - b
	case Mul:
		return a * b
	case Mod:
		return FloatMod(a, b)
	case Power:
		return Pow(a, b)
	case Div:
		return a / b
	case IDiv:
		return math.Floor(a / b)
	}
	return -a
}

// FloatToInt returns the integer equal to f, if there is one.
func FloatToInt(f float64) (int64, bool) {
	if f >= -(1<<63) && f < 1<<63 && f == math.Floor(f) {
		return int64(f), true
	}
	return 0, false
}
