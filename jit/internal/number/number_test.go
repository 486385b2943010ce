package number

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

func TestParseAndPrint(t *testing.T) {
	integers := map[string]int64{
		" 10\n": 10, "-0x10": -16, "+7": 7, "0x1ffffffffffffffff": -1, "-9223372036854775808": math.MinInt64,
	}
	for text, want := range integers {
		if got, _, kind := Parse(text); kind != Integer || got != want {
			t.Errorf("Parse(%q) = %d of kind %d, want %d", text, got, kind, want)
		}
	}
	floats := map[string]string{
		"1.": "1.0", "-.5e1": "-5.0", "0x.8": "0.5", "0x1P4": "16.0", "1e999": "inf", "-0.0": "-0.0", "1e14": "1e+14",
		"9223372036854775808": "9.2233720368548e+18", "0.1": "0.1", "1e-5": "1e-05", "1e13": "10000000000000.0",
	}
	for text, want := range floats {
		if _, f, kind := Parse(text); kind != Float || string(AppendFloat(nil, f)) != want {
			t.Errorf("Parse(%q) = %s of kind %d, want %s", text, AppendFloat(nil, f), kind, want)
		}
	}
	for _, text := range []string{"", " ", ".", "0x", "1e", "1e+", "inf", "nan", "1_0", "1 2", "- 1", "1\x00", "0x1p", "1p1"} {
		if _, _, kind := Parse(text); kind != Invalid {
			t.Errorf("Parse(%q) is of kind %d, want Invalid", text, kind)
		}
	}
}

func TestArithmeticLaws(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		a, b := int64(r.Uint64())>>r.IntN(64), int64(r.Uint64())>>r.IntN(64)|1
		if m := FloorMod(a, b); FloorDiv(a, b)*b+m != a || (m != 0 && m^b < 0) {
			t.Fatalf("%d // %d = %d with remainder %d", a, b, FloorDiv(a, b), m)
		}

		f := float64(a) + float64(r.IntN(5)-2)/2
		order := new(big.Float).SetInt64(a).Cmp(big.NewFloat(f))
		got := [4]bool{IntLessFloat(a, f), IntLessEqFloat(a, f), FloatLessInt(f, a), FloatLessEqInt(f, a)}
		if got != [4]bool{order < 0, order <= 0, order > 0, order >= 0} {
			t.Fatalf("comparing %d with %v gives %v", a, f, got)
		}

		x, y := math.Float64frombits(r.Uint64()>>r.IntN(8)), math.Float64frombits(r.Uint64()>>r.IntN(16))
		if got, want := Fmod(x, y), math.Mod(x, y); got != want && !math.IsNaN(want) {
			t.Fatalf("Fmod(%v, %v) = %v, want %v", x, y, got, want)
		}
	}
}

func TestWholePowersAreCorrectlyRounded(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		x, n := r.Float64()*40-20, r.IntN(50)
		exact := big.NewFloat(1).SetPrec(4000)
		for range n {
			exact.Mul(exact, big.NewFloat(x))
		}
		// A result within a hundredth of a unit of a tie may round either way.
		up, _ := new(big.Float).Mul(exact, new(big.Float).SetInt64(1<<60+1)).Float64()
		down, _ := new(big.Float).Mul(exact, new(big.Float).SetInt64(1<<60-1)).Float64()
		if got := Pow(x, float64(n)) * 0x1p60; got != up && got != down {
			t.Fatalf("%v^%d = %v, want %v", x, n, got/0x1p60, up/0x1p60)
		}
	}
	for n := -22.0; n <= 22; n++ {
		if p := Pow(10, n); p != math.Pow10(int(n)) || Log10(p) != n {
			t.Errorf("10^%v = %v, whose logarithm is %v", n, p, Log10(p))
		}
	}
}

// The expected values were computed with 1500 bits and rounded once.
func TestElementaryFunctions(t *testing.T) {
	cases := []struct {
		name    string
		f       func(float64) float64
		x, want float64
	}{
		{"Exp", Exp, 1, 2.718281828459045},
		{"Exp", Exp, -0.3, 0.7408182206817179},
		{"Exp", Exp, 700.5, 1.6721859620674984e+304},
		{"Exp", Exp, -740.25, 3.26e-322},
		{"Log", Log, 10, 2.302585092994046},
		{"Log", Log, 0.999, -0.0010005003335835344},
		{"Log", Log, 1e-310, -713.8013788281542},
		{"Log", Log, 1.0055, 0.005484930230569745},
		{"Log2", Log2, 10, 3.321928094887362},
		{"Log2", Log2, 0.7, -0.5145731728297583},
		{"Sin", Sin, 1, 0.8414709848078965},
		{"Sin", Sin, 3.141592653589793, 1.2246467991473532e-16},
		{"Sin", Sin, 1e+22, -0.8522008497671888},
		{"Sin", Sin, -1e+300, 0.8178819121159085},
		{"Cos", Cos, 1, 0.5403023058681398},
		{"Cos", Cos, 1.5707963267948966, 6.123233995736766e-17},
		{"Cos", Cos, 1000000000000000.0, -0.5131937377869703},
		{"Tan", Tan, 1, 1.5574077246549023},
		{"Tan", Tan, 1.5707963267948966, 1.633123935319537e+16},
		{"Tan", Tan, -0.01, -0.010000333346667207},
		{"Asin", Asin, 0.5, 0.5235987755982989},
		{"Asin", Asin, 0.9999999, 1.5703491131957876},
		{"Asin", Asin, -1, -1.5707963267948966},
		{"Acos", Acos, 0.5, 1.0471975511965979},
		{"Acos", Acos, 0.9999999, 0.00044721359910904126},
		{"Acos", Acos, -1, 3.141592653589793},
	}
	for _, c := range cases {
		if got := c.f(c.x); got != c.want {
			t.Errorf("%s(%v) = %v, want %v", c.name, c.x, got, c.want)
		}
	}
}
