package number

import (
	"math"
	"math/bits"
)

// FloorDiv returns a // b. b must not be 0.
func FloorDiv(a, b int64) int64 {
	q := a / b
	if a^b < 0 && q*b != a {
		q--
	}
	return q
}

// FloorMod returns a % b, which has the sign of b. b must not be 0.
func FloorMod(a, b int64) int64 {
	r := a % b
	if r != 0 && r^b < 0 {
		r += b
	}
	return r
}

// FloatMod returns a % b, which has the sign of b.
func FloatMod(a, b float64) float64 {
	r := Fmod(a, b)
	if (r > 0 && b < 0) || (r < 0 && b > 0) {
		r += b
	}
	return r
}

// Fmod is C's fmod: the exact remainder of a / b, with the sign of a. It
// divides the significands as integers, up to 63 bits of quotient at a step,
// where math.Mod takes a step for each bit.
func Fmod(a, b float64) float64 {
	x, y := math.Abs(a), math.Abs(b)
	switch {
	case x < y && x <= math.MaxFloat64:
		return a
	case math.IsNaN(a):
		return a
	case math.IsNaN(b):
		return b
	case y == 0 || x > math.MaxFloat64:
		return invalid()
	}
	r, ex := significand(x)
	d, ey := significand(y)
	for gap := ex - ey; ; {
		step := uint(min(gap, 63))
		r = bits.Rem64(r>>(64-step), r<<step, d)
		if gap -= int(step); gap == 0 {
			break
		}
	}
	// The unit of y's last place, which may be subnormal.
	unit := uint64(1) << uint(ey-1)
	if ey > 52 {
		unit = uint64(ey-52) << 52
	}
	return math.Copysign(float64(int64(r))*math.Float64frombits(unit), a)
}

// significand splits a finite, positive x into m * 2^(e-1075).
func significand(x float64) (m uint64, e int) {
	b := math.Float64bits(x)
	m, e = b&(1<<52-1), int(b>>52)
	if e == 0 {
		return m, 1
	}
	return m | 1<<52, e
}

// invalid returns the NaN that an invalid operation gives on x86, "-nan".
func invalid() float64 { return math.Float64frombits(0xFFF8 << 48) }

// ShiftLeft returns a << n. A negative n shifts right, bringing in zeros.
func ShiftLeft(a, n int64) int64 {
	if n < 0 {
		return int64(uint64(a) >> uint64(-n))
	}
	return a << uint64(n)
}

// A float cannot hold every integer, so the mixed comparisons round the float
// to an integer instead, once it is known to be in range. NaN fails them all.

// IntLessFloat reports whether i < f.
func IntLessFloat(i int64, f float64) bool {
	return f >= 0x1p63 || (f > -0x1p63 && i < int64(math.Ceil(f)))
}

// IntLessEqFloat reports whether i <= f.
func IntLessEqFloat(i int64, f float64) bool {
	return f >= 0x1p63 || (f >= -0x1p63 && i <= int64(math.Floor(f)))
}

// FloatLessInt reports whether f < i.
func FloatLessInt(f float64, i int64) bool { return !math.IsNaN(f) && !IntLessEqFloat(i, f) }

// FloatLessEqInt reports whether f <= i.
func FloatLessEqInt(f float64, i int64) bool { return !math.IsNaN(f) && !IntLessFloat(i, f) }
