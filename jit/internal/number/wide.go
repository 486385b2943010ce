// Elementary functions that print the same digits as C's.
//
// Go's math.Pow can be several units off in the last place, and its other
// functions differ between processors. A Lua program shows that at once:
// 10^-5 == 1e-5 must hold. glibc's results are correctly rounded almost every
// time, so the way to agree with it is to be correctly rounded too. Each function
// here works with about 65 good bits and rounds once, at the end. The extra bits
// come from keeping a number as the unevaluated sum of two floats.
//
// One trap: on arm64 Go may fuse a*b + c into one instruction that rounds once,
// even across statements. So every product that feeds a sum is either an
// explicit math.FMA or is wrapped in float64(), which forbids fusing.

package number

import "math"

// wide is the number hi + lo, where lo is much the smaller.
type wide struct{ hi, lo float64 }

// exactSum returns a + b with no rounding error.
func exactSum(a, b float64) wide {
	s := a + b
	fromB := s - a
	return wide{s, (a - (s - fromB)) + (b - fromB)}
}

// orderedSum is exactSum for |a| >= |b|.
func orderedSum(a, b float64) wide {
	s := a + b
	return wide{s, b - (s - a)}
}

// exactProduct returns a * b with no rounding error.
func exactProduct(a, b float64) wide {
	p := float64(a * b)
	return wide{p, math.FMA(a, b, -p)}
}

func (a wide) neg() wide { return wide{-a.hi, -a.lo} }

func (a wide) add(b wide) wide {
	s := exactSum(a.hi, b.hi)
	return orderedSum(s.hi, s.lo+(a.lo+b.lo))
}

func (a wide) mul(b wide) wide {
	p := exactProduct(a.hi, b.hi)
	return orderedSum(p.hi, math.FMA(a.hi, b.lo, math.FMA(a.lo, b.hi, p.lo)))
}

func (a wide) div(b wide) wide {
	q := float64(a.hi / b.hi)
	rest := math.FMA(-q, b.lo, math.FMA(-q, b.hi, a.hi)+a.lo)
	return orderedSum(q, rest/b.hi)
}

// cubic returns c0 + c1 x + c2 x² + c3 x³.
func cubic(x, c0, c1, c2, c3 float64) float64 {
	return math.FMA(math.FMA(c3, x, c2), float64(x*x), math.FMA(c1, x, c0))
}

// nearest rounds x, which is below 2^51, to a whole number: the sum has no room
// for a fraction.
func nearest(x float64) float64 { return (x + 0x1.8p52) - 0x1.8p52 }

// powerSeries sums term, term*x/divisor(1), that*x/divisor(2)... until the terms
// stop mattering. It is slow, and serves only to fill the tables.
func powerSeries(term, x wide, divisor func(n float64) float64) wide {
	sum := term
	for n := 1.0; math.Abs(term.hi) > 0x1p-85; n++ {
		term = term.mul(x).div(wide{hi: divisor(n)})
		sum = sum.add(term)
	}
	return sum
}
