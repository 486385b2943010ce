// Constant folding, as each operator's node is built.
//
// It happens this early because it changes what a program captures: after
// "local n <const> = 2 * 3", n is no variable at all. We fold what PUC Lua
// folds, which leaves out anything that could fail, and any NaN or float zero.

package syntax

import (
	"math"

	"github.com/moonglass/moonglass/jit/internal/number"
)

func parenthesize(span Span, e Expr) Expr {
	switch e := e.(type) {
	case *Constant:
		return &Constant{span, e.Value}
	case *Name:
		return &Name{span, e.Variable}
	case *Paren:
		return &Paren{span, e.Inner}
	}
	return &Paren{span, e}
}

func unary(span Span, operator string, operand Expr) Expr {
	if c, ok := operand.(*Constant); ok {
		var value any
		switch operator {
		case "not":
			value = !c.IsTrue()
		case "-":
			value = fold("*", c.Value, int64(-1))
		case "~":
			value = fold("~", c.Value, int64(-1))
		}
		if value != nil {
			return &Constant{span, value}
		}
	}
	return &Unary{span, operator, operand}
}

// combine builds the node for a binary operator.
func combine(span Span, operator token, left, right Expr) Expr {
	a, leftIsConstant := left.(*Constant)
	switch operator.kind {
	case "and", "or":
		isOr := operator.kind == "or"
		if leftIsConstant && a.IsTrue() != isOr {
			return parenthesize(span, right)
		}
		if run, ok := left.(*Logical); ok && run.IsOr == isOr {
			run.Span, run.Operands = span, append(run.Operands, right)
			return run
		}
		return &Logical{span, isOr, []Expr{left, right}}
	case "..":
		if run, ok := right.(*Concat); ok {
			return &Concat{span, run.At, append([]Expr{left}, run.Operands...)}
		}
		return &Concat{span, operator.Span, []Expr{left, right}}
	}
	if b, ok := right.(*Constant); ok && leftIsConstant {
		if value := fold(operator.kind, a.Value, b.Value); value != nil {
			return &Constant{span, value}
		}
	}
	return &Binary{span, operator.kind, operator.Span, left, right}
}

// fold returns the result of an operator, or nil to leave it for run time.
func fold(operator string, a, b any) any {
	x, xOK := toFloat(a)
	y, yOK := toFloat(b)
	if !xOK || !yOK {
		return nil
	}
	i, iOK := a.(int64)
	j, jOK := b.(int64)
	switch operator {
	case "&", "|", "~", "<<", ">>":
		i, iOK = toInteger(a)
		j, jOK = toInteger(b)
	case "/", "//", "%":
		if y == 0 {
			return nil
		}
	}
	if iOK && jOK {
		if n, ok := foldIntegers(operator, i, j); ok {
			return n
		}
	}
	if f, ok := foldFloats(operator, x, y); ok && f != 0 && !math.IsNaN(f) {
		return f
	}
	return nil
}

func foldIntegers(operator string, a, b int64) (int64, bool) {
	switch operator {
	case "+":
		return a + b, true
	case "-":
		return a - b, true
	case "*":
		return a * b, true
	case "//":
		return number.FloorDiv(a, b), true
	case "%":
		return number.FloorMod(a, b), true
	case "&":
		return a & b, true
	case "|":
		return a | b, true
	case "~":
		return a ^ b, true
	case "<<":
		return number.ShiftLeft(a, b), true
	case ">>":
		return number.ShiftLeft(a, -b), true
	}
	return 0, false
}

func foldFloats(operator string, a, b float64) (float64, bool) {
	switch operator {
	case "+":
		return a + b, true
	case "-":
		return a - b, true
	case "*":
		return a * b, true
	case "/":
		return a / b, true
	case "//":
		return math.Floor(a / b), true
	case "%":
		return number.FloatMod(a, b), true
	case "^":
		return number.Pow(a, b), true
	}
	return 0, false
}

func toFloat(value any) (float64, bool) {
	if i, ok := value.(int64); ok {
		return float64(i), true
	}
	f, ok := value.(float64)
	return f, ok
}

func toInteger(value any) (int64, bool) {
	if f, ok := value.(float64); ok {
		return int64(f), f == math.Floor(f) && -(1<<63) <= f && f < 1<<63
	}
	i, ok := value.(int64)
	return i, ok
}
