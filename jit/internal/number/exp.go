package number

import "math"

const (
	ln2Hi   = 0x1.62e42fefa39efp-1
	ln2Lo   = math.Ln2 - ln2Hi
	log2eHi = 0x1.71547652b82fep0
	log2eLo = math.Log2E - log2eHi

	steps = 128 // table entries for each doubling
)

// slowExp returns e^x for a small x.
func slowExp(x wide) wide {
	return powerSeries(wide{hi: 1}, x, func(n float64) float64 { return n })
}

// powersOfTwo[j] is 2^(j/steps).
var powersOfTwo = func() (table [steps]wide) {
	ratio := slowExp(wide{ln2Hi / steps, ln2Lo / steps})
	table[0].hi = 1
	for j := 1; j < steps; j++ {
		table[j] = table[j-1].mul(ratio)
	}
	return table
}()

// Exp returns e^x.
func Exp(x float64) float64 {
	if math.IsNaN(x) {
		return x
	}
	return exp(wide{hi: x})
}

// exp writes x as k*ln2/steps + r, so that e^x is a table entry, times a power
// of two, times e^r for a tiny r.
func exp(x wide) float64 {
	if x.hi > 710 {
		return math.Inf(1)
	} else if x.hi < -746 {
		return 0
	}
	k := nearest(float64(x.hi * (steps / math.Ln2)))
	head, tail := math.FMA(k, -ln2Hi/steps, x.hi), math.FMA(k, -ln2Lo/steps, x.lo)
	r := head + tail
	tail = math.FMA(float64(r*r), cubic(r, 1./2, 1./6, 1./24, 1./120), tail)

	t, scale := powersOfTwo[int(k)&(steps-1)], int(k)>>7
	rest := math.FMA(t.hi, head, math.FMA(t.hi, tail, t.lo))
	if scale > -1022 && scale < 1024 {
		return (t.hi + rest) * math.Float64frombits(uint64(scale+1023)<<52)
	}
	if result := math.Ldexp(t.hi+rest, scale); result > 0x1p-1022 {
		return result
	}
	// A subnormal has fewer bits. Adding 1 makes the one rounding fall in the right place.
	sum := exactSum(1, math.Ldexp(t.hi, scale+1022))
	return (sum.hi + (sum.lo + math.Ldexp(rest, scale+1022)) - 1) * 0x1p-1022
}

// firstLog is the first j with an entry in logs: steps*√½, rounded.
const firstLog = 91

// logs holds, for j/steps from √½ to √2, a float near its reciprocal and minus
// that float's logarithm.
var logs = func() (table [firstLog]struct {
	inverse float64
	log     wide
}) {
	for i := range table {
		inverse := steps / float64(firstLog+i)
		// One step of Newton's method doubles the good bits of a guess. The guess is
		// cut short so that it is the same whatever math.Log's last bits are.
		guess := wide{hi: float64(float32(-math.Log(inverse)))}
		miss := slowExp(guess).mul(wide{hi: inverse}).add(wide{hi: -1})
		table[i].inverse = inverse
		table[i].log = guess.add(miss.neg()).add(wide{hi: float64(miss.hi * miss.hi / 2)})
	}
	return table
}()

// splitLog returns k and log z, where x = 2^k * z and z is near 1. x must be
// positive and finite.
func splitLog(x float64) (k float64, logZ wide) {
	if x < 0x1p-1022 {
		x, k = x*0x1p52, -52
	}
	const rootHalf = 0x3FE6A09E667F3BCD
	b := math.Float64bits(x)
	exponent := int64(b-rootHalf) >> 52
	z := math.Float64frombits(b - uint64(exponent)<<52)

	// z * inverse = 1 + r, and log(1+r) = r - r²/2 + r³/3 - ...
	entry := &logs[(int(z*(2*steps))+1)/2-firstLog]
	p := exactProduct(z, entry.inverse)
	r := p.hi - 1
	square := exactProduct(r, r)
	series := math.FMA(float64(square.hi*square.hi), cubic(r, 1./7, -1./8, 1./9, -1./10), cubic(r, 1./3, -1./4, 1./5, -1./6))
	small := math.FMA(float64(square.hi*r), series, math.FMA(p.lo, square.hi-r, math.FMA(-0.5, square.lo, p.lo)))

	head := orderedSum(r, float64(-0.5*square.hi))
	sum := exactSum(entry.log.hi, head.hi)
	return k + float64(exponent), orderedSum(sum.hi, (sum.lo+head.lo)+(entry.log.lo+small))
}

func log(x float64) wide {
	k, logZ := splitLog(x)
	whole := exactProduct(k, ln2Hi)
	return logZ.add(wide{whole.hi, math.FMA(k, ln2Lo, whole.lo)})
}

// specialLog returns the logarithm, in any base, of what is not positive and finite.
func specialLog(x float64) (result float64, special bool) {
	switch {
	case x > 0 && x <= math.MaxFloat64:
		return 0, false
	case x == 0:
		return math.Inf(-1), true
	case x < 0:
		return math.NaN(), true
	}
	return x, true
}

// Log returns the natural logarithm of x.
func Log(x float64) float64 {
	if result, special := specialLog(x); special {
		return result
	}
	return log(x).hi
}

// Log2 returns the binary logarithm of x.
func Log2(x float64) float64 {
	if result, special := specialLog(x); special {
		return result
	}
	k, logZ := splitLog(x)
	return logZ.mul(wide{log2eHi, log2eLo}).add(wide{hi: k}).hi
}

// Log10 returns the decimal logarithm of x. glibc's is not correctly rounded,
// so this one rounds where that does: k*log10(2) + log(z)/log(10), in plain floats.
func Log10(x float64) float64 {
	if result, special := specialLog(x); special {
		return result
	}
	const hi, lo = 0x1.34413509f6p-2, math.Ln2/math.Ln10 - 0x1.34413509f6p-2
	z, exponent := math.Frexp(x)
	if exponent > 0 {
		z, exponent = z*2, exponent-1
	}
	k := float64(exponent)
	return float64(k*lo) + float64(math.Log10E*Log(z)) + float64(k*hi)
}
