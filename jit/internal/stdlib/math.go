package stdlib

import (
	"math"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/number"
	"github.com/moonglass/moonglass/jit/internal/vm"
)

func (l *Library) openMath() {
	l.reseed()
	lib := l.module("math", functions{
		{"abs", abs}, {"acos", unary(number.Acos)}, {"asin", unary(number.Asin)}, {"atan", atan},
		{"ceil", rounding(math.Ceil)}, {"cos", unary(number.Cos)}, {"deg", unary(degrees)}, {"exp", unary(number.Exp)},
		{"floor", rounding(math.Floor)}, {"fmod", fmod}, {"log", logarithm}, {"max", maximum}, {"min", minimum},
		{"modf", modf}, {"rad", unary(radians)}, {"random", l.randomNumber}, {"randomseed", l.randomSeed},
		{"sin", unary(number.Sin)}, {"sqrt", unary(math.Sqrt)}, {"tan", unary(number.Tan)},
		{"tointeger", toInteger}, {"type", numberType}, {"ult", unsignedLess},

		// The manual has dropped these, but the usual builds of PUC Lua keep them.
		{"atan2", atan}, {"cosh", unary(math.Cosh)}, {"frexp", frexp}, {"ldexp", ldexp},
		{"log10", unary(number.Log10)}, {"pow", pow}, {"sinh", unary(math.Sinh)}, {"tanh", unary(math.Tanh)},
	})
	l.m.SetNamed(lib, "huge", heap.Float(math.Inf(1)))
	l.m.SetNamed(lib, "maxinteger", heap.Int(math.MaxInt64))
	l.m.SetNamed(lib, "mininteger", heap.Int(math.MinInt64))
	l.m.SetNamed(lib, "pi", heap.Float(math.Pi))
}

func unary(f func(float64) float64) vm.GoFunc {
	return func(t *vm.Thread) int { return one(t, heap.Float(f(t.CheckFloat(1)))) }
}

// C divides by π after rounding it to a float, and a Go constant would not be rounded.
func degrees(x float64) float64 { return x * (180 / float64(math.Pi)) }
func radians(x float64) float64 { return x * (float64(math.Pi) / 180) }

// rounding makes floor or ceil, whose result is an integer if it fits in one.
func rounding(round func(float64) float64) vm.GoFunc {
	return func(t *vm.Thread) int {
		if v := t.Arg(1); v.Tag == heap.TagInt {
			return one(t, v)
		}
		return one(t, heap.Normalize(heap.Float(round(t.CheckFloat(1)))))
	}
}

func abs(t *vm.Thread) int {
	if v := t.Arg(1); v.Tag == heap.TagInt {
		return one(t, heap.Int(max(v.Int(), -v.Int())))
	}
	return one(t, heap.Float(math.Abs(t.CheckFloat(1))))
}

func atan(t *vm.Thread) int {
	y, x := t.CheckFloat(1), 1.0
	if !t.Arg(2).IsNil() {
		x = t.CheckFloat(2)
	}
	return one(t, heap.Float(number.Atan2(y, x)))
}

func fmod(t *vm.Thread) int {
	if a, b := t.Arg(1), t.Arg(2); a.Tag == heap.TagInt && b.Tag == heap.TagInt {
		checkArg(t, b.Int() != 0, 2, "zero")
		return one(t, heap.Int(a.Int()%b.Int()))
	}
	return one(t, heap.Float(number.Fmod(t.CheckFloat(1), t.CheckFloat(2))))
}

func modf(t *vm.Thread) int {
	if v := t.Arg(1); v.Tag == heap.TagInt {
		return t.Return(v, heap.Float(0))
	}
	x := t.CheckFloat(1)
	whole, fraction := math.Trunc(x), 0.0
	if x != whole {
		fraction = x - whole
	}
	return t.Return(heap.Normalize(heap.Float(whole)), heap.Float(fraction))
}

func logarithm(t *vm.Thread) int {
	x := t.CheckFloat(1)
	if t.Arg(2).IsNil() {
		return one(t, heap.Float(number.Log(x)))
	}
	switch base := t.CheckFloat(2); base {
	case 2:
		return one(t, heap.Float(number.Log2(x)))
	case 10:
		return one(t, heap.Float(number.Log10(x)))
	default:
		return one(t, heap.Float(number.Log(x)/number.Log(base)))
	}
}

func maximum(t *vm.Thread) int {
	best := t.CheckAny(1)
	for i := 2; i <= t.NumArgs(); i++ {
		if t.Less(best, t.Slot(i)) {
			best = t.Slot(i)
		}
	}
	return one(t, best)
}

func minimum(t *vm.Thread) int {
	best := t.CheckAny(1)
	for i := 2; i <= t.NumArgs(); i++ {
		if t.Less(t.Slot(i), best) {
			best = t.Slot(i)
		}
	}
	return one(t, best)
}

func toInteger(t *vm.Thread) int {
	if n, ok := t.ToInteger(t.CheckAny(1)); ok {
		return one(t, heap.Int(n))
	}
	return one(t, heap.Nil())
}

func numberType(t *vm.Thread) int {
	if v := t.CheckAny(1); v.IsNumber() {
		return one(t, t.NewString(v.Tag.String()))
	}
	return one(t, heap.Nil())
}

func unsignedLess(t *vm.Thread) int {
	return one(t, heap.Bool(uint64(t.CheckInt(1)) < uint64(t.CheckInt(2))))
}

func pow(t *vm.Thread) int { return one(t, heap.Float(number.Pow(t.CheckFloat(1), t.CheckFloat(2)))) }

func frexp(t *vm.Thread) int {
	fraction, exponent := math.Frexp(t.CheckFloat(1))
	return t.Return(heap.Float(fraction), count(exponent))
}

func ldexp(t *vm.Thread) int {
	return one(t, heap.Float(math.Ldexp(t.CheckFloat(1), int(int32(t.CheckInt(2))))))
}
