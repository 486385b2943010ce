// Constant folding, as each operator's node is built.
//
// It happens this early because it changes what a program captures: after
// "local n <const> = 2 * 3", n is no variable at all. We fold what PUC Lua
// folds, which leaves out anything that could fail, and any NaN or float zero.

package syntax

import (
	"math"
	"slices"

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
	index := slices.Index([]string{"+", "-", "*", "%", "^", "/", "//", "&", "|", "~", "<<", ">>"}, operator)
	op := number.Operator(index)
	if !xOK || !yOK || index < 0 || y == 0 && (op == number.Div || op == number.IDiv || op == number.Mod) {
		return nil
	}
	i, iOK := a.(int64)
	j, jOK := b.(int64)
	if op.IsBitwise() {
		i, iOK = toInteger(a)
		j, jOK = toInteger(b)
	}
	if iOK && jOK && op.KeepsIntegers() {
		return op.Ints(i, j)
	}
	if f := op.Floats(x, y); !op.IsBitwise() && f != 0 && !math.IsNaN(f) {
		return f
	}
	return nil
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
		return number.FloatToInt(f)
	}
	i, ok := value.(int64)
	return i, ok
}
