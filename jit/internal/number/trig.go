package number

import (
	"math"
	"math/big"
)

const (
	piHi  = 0x1.921fb54442d18p1
	piMid = 0x1.1a62633145c07p-53
	piLo  = math.Pi - piHi - piMid

	quarter = steps / 2 // table entries in a right angle
)

// inversePi is 2^inversePiBits / π in hexadecimal: enough for the largest float.
const inversePi = "" +
	"517cc1b727220a94fe13abe8fa9a6ee06db14acc9e21c820ff28b1d5ef5de2b0db92371d2126" +
	"e9700324977504e8c90e7f0ef58e5894d39f74411afa975da24274ce38135a2fbf209cc8eb1c" +
	"c1a99cfa4e422fc5defc941d8ffc4bffef02cc07f79788c5ad05368fb69b3f6793e584dba7a3" +
	"1fb34f2ff516ba93dd63f5f2f8bd9e839cfbc529497535fdafd88fc6ae842b0198237e3db5d5"

const inversePiBits = 1216

// sines[j] is sin(jπ/steps), around the whole circle.
var sines = func() (table [4 * quarter]wide) {
	for j := 1; j <= quarter; j++ {
		x := wide{piHi, piMid}.mul(wide{hi: float64(j) / steps})
		s := powerSeries(x, x.mul(x), func(n float64) float64 { return -2 * n * (2*n + 1) })
		table[j], table[2*quarter-j] = s, s
		table[2*quarter+j], table[4*quarter-j] = s.neg(), s.neg()
	}
	return table
}()

// reduce writes a finite x as kπ/steps + r. Only k's low 8 bits matter.
func reduce(x float64) (k uint8, r wide) {
	if math.Abs(x) > 0x1p40 {
		return reduceHuge(x)
	}
	n := nearest(float64(x * (steps / math.Pi)))
	mid := exactProduct(n, -piMid/steps)
	r = exactSum(math.FMA(n, -piHi/steps, x), mid.hi)
	r.lo += math.FMA(n, -piLo/steps, mid.lo)
	return uint8(int64(n)), r
}

// reduceHuge computes x*steps/π in fixed point, with 192 bits of fraction.
func reduceHuge(x float64) (k uint8, r wide) {
	const fractionBits = 192
	m, e := significand(math.Abs(x))
	turns, _ := new(big.Int).SetString(inversePi, 16)
	turns.Mul(turns, big.NewInt(int64(math.Copysign(float64(m), x))*steps))
	turns.Rsh(turns, uint(inversePiBits-(e-1075)-fractionBits))

	whole := new(big.Int).Lsh(big.NewInt(1), fractionBits-1)
	whole.Add(whole, turns).Rsh(whole, fractionBits)
	k = uint8(new(big.Int).And(whole, big.NewInt(255)).Uint64())

	fraction := new(big.Float).SetInt(turns.Sub(turns, whole.Lsh(whole, fractionBits)))
	fraction.SetMantExp(fraction, -fractionBits)
	r.hi, _ = fraction.Float64()
	r.lo, _ = fraction.Sub(fraction, big.NewFloat(r.hi)).Float64()
	return k, r.mul(wide{piHi / steps, piMid / steps})
}

// sine returns sin(a + r) = sin a cos r + cos a sin r, where a is kπ/steps.
func sine(k uint8, r wide) wide {
	sin, cos := sines[k], sines[k+quarter]
	square := float64(r.hi * r.hi)
	cosRest := math.FMA(square, cubic(square, -1./2, 1./24, -1./720, 1./40320), -float64(r.hi*r.lo))
	sinRest := math.FMA(float64(square*r.hi), cubic(square, -1./6, 1./120, -1./5040, 1./362880), r.lo)

	p := exactProduct(cos.hi, r.hi)
	sum := orderedSum(sin.hi, p.hi)
	small := math.FMA(cos.lo, r.hi, sin.lo) + (p.lo + sum.lo)
	return orderedSum(sum.hi, math.FMA(sin.hi, cosRest, math.FMA(cos.hi, sinRest, small)))
}

// undefined is the result of a function outside its domain: x if that is
// already a NaN, or else nan.
func undefined(x, nan float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	return nan
}

// Sin returns the sine of x radians.
func Sin(x float64) float64 {
	if x == 0 {
		return x
	} else if x-x != 0 {
		return undefined(x, invalid())
	}
	return sine(reduce(x)).hi
}

// Cos returns the cosine of x radians.
func Cos(x float64) float64 {
	if x-x != 0 {
		return undefined(x, invalid())
	}
	k, r := reduce(x)
	return sine(k+quarter, r).hi
}

// Tan returns the tangent of x radians.
func Tan(x float64) float64 {
	if x == 0 || x-x != 0 {
		return Sin(x)
	}
	k, r := reduce(x)
	return sine(k, r).div(sine(k+quarter, r)).hi
}

// angle returns the direction of the point (x, y). It takes a rough answer,
// turns the point back by that much, and adds the tiny angle that is left.
func angle(y, x wide) float64 {
	rough := float64(float32(math.Atan2(y.hi, x.hi)))
	k, r := reduce(rough)
	sin, cos := sine(k, r), sine(k+quarter, r)
	return rough + y.mul(cos).add(x.mul(sin).neg()).hi/x.mul(cos).add(y.mul(sin)).hi
}

// Atan2 returns the angle from the x axis to the point (x, y).
func Atan2(y, x float64) float64 {
	switch ratio := math.Abs(y / x); {
	case math.IsNaN(x) || math.IsNaN(y):
		return undefined(x, y)
	case ratio < 0x1p-60 && x > 0:
		return y / x
	case !(ratio >= 0x1p-60 && ratio <= 0x1p60):
		return math.Copysign(math.Atan2(y, x), y) // a multiple of π/4
	}
	_, exponent := math.Frexp(x) // Scaling keeps the products from overflowing.
	return angle(wide{hi: math.Ldexp(y, -exponent)}, wide{hi: math.Ldexp(x, -exponent)})
}

// otherSide returns √(1 - x²).
func otherSide(x float64) wide {
	square := exactSum(1, -x).mul(exactSum(1, x))
	root := math.Sqrt(square.hi)
	if root == 0 {
		return wide{}
	}
	return wide{root, (math.FMA(-root, root, square.hi) + square.lo) / (2 * root)}
}

// Asin returns the arc sine of x.
func Asin(x float64) float64 {
	if math.Abs(x) < 0x1p-30 {
		return x
	} else if !(math.Abs(x) <= 1) {
		return undefined(x, math.NaN())
	}
	return angle(wide{hi: x}, otherSide(x))
}

// Acos returns the arc cosine of x.
func Acos(x float64) float64 {
	if !(math.Abs(x) <= 1) {
		return undefined(x, math.NaN())
	}
	return angle(otherSide(x), wide{hi: x})
}
