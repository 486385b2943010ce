package number

import "math"

// Pow returns x^y.
func Pow(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case y == 0 || x == 1:
		return 1
	case math.IsNaN(y) && !math.IsNaN(x):
		return y
	case x > 0 && x <= math.MaxFloat64 && math.Abs(y) < 0x1p64:
		return positivePow(x, y)
	}
	whole := y == math.Floor(y)
	odd := whole && math.Abs(y) < 0x1p53 && int64(y)&1 == 1
	switch {
	case math.IsNaN(x) && odd:
		return math.Abs(x) // glibc negates the result for a negative base, even "-nan".
	case math.IsNaN(x):
		return x
	case x == 0 || math.IsInf(x, 0):
		return math.Pow(x, y) // The result is a zero or an infinity, and Go follows C on which.
	case !whole:
		return invalid()
	case math.Abs(y) >= 0x1p64:
		return math.Pow(math.Abs(x), math.Copysign(math.Inf(1), y))
	case odd:
		return -positivePow(-x, y)
	}
	return positivePow(-x, y)
}

func positivePow(x, y float64) float64 {
	// 2^n is how much Lua code shifts.
	if n := int64(y); x == 2 && math.Abs(y) < 1023 && float64(n) == y {
		return math.Float64frombits(uint64(n+1023) << 52)
	}
	l := log(x)
	p := exactProduct(l.hi, y)
	return exp(wide{p.hi, math.FMA(l.lo, y, p.lo)})
}
