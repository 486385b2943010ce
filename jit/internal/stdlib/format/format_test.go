package format

import (
	"math"
	"strconv"
	"strings"
	"testing"
)

func convert(text string, arg any) string {
	var s Spec
	if _, err := s.Parse(text[1:]); err != nil {
		return err.Error()
	}
	switch arg := arg.(type) {
	case int:
		return string(s.AppendInt(nil, int64(arg)))
	case float64:
		return string(s.AppendFloat(nil, arg))
	}
	return string(s.AppendString(nil, arg.(string)))
}

func TestConversions(t *testing.T) {
	for _, c := range []struct {
		spec string
		arg  any
		want string
	}{
		{"%+05d", 42, "+0042"}, {"%-5d", -1, "-1   "}, {"%06.3d", 7, "   007"}, {"%.0d", 0, ""},
		{"%#o", 8, "010"}, {"%#06X", 255, "0X00FF"}, {"%x", -1, "ffffffffffffffff"}, {"%3c", 65, "  A"},
		{"%g", 1e6, "1e+06"}, {"%g", 100000.0, "100000"}, {"%#g", 1.5, "1.50000"}, {"%#.0e", 3.0, "3.e+00"},
		{"%.0f", 2.5, "2"}, {"%08.2f", -1.005, "-0001.00"}, {"%05G", math.Inf(-1), " -INF"},
		{"%a", 1.0, "0x1p+0"}, {"%.0a", 1.5, "0x2p+0"}, {"%a", 5e-324, "0x0.0000000000001p-1022"},
		{"%5.2s", "é!", "   é"},
		{"%100d", 1, "invalid conversion specification: '%100d'"},
		{"%05s", "", "invalid conversion specification: '%05s'"},
		{"%y", 1, "invalid conversion '%y' to 'format'"},
	} {
		if got := convert(c.spec, c.arg); got != c.want {
			t.Errorf("%s of %v is %q, want %q", c.spec, c.arg, got, c.want)
		}
	}
}

func FuzzConversions(f *testing.F) {
	f.Add("-+12.20e", int64(-5), 0.1)
	f.Add("#020x", int64(99), 5e-324)
	f.Fuzz(func(t *testing.T, text string, n int64, x float64) {
		if x-x == 0 {
			if back, err := strconv.ParseFloat(string(QuoteFloat(nil, x)), 64); back != x {
				t.Errorf("%v reads back as %v, %v", x, back, err)
			}
		}
		var s Spec
		if _, err := s.Parse(text); err != nil {
			return
		}
		out := s.AppendInt([]byte("kept"), n)
		if strings.IndexByte("aAeEfgG", s.Verb) >= 0 {
			out = s.AppendFloat([]byte("kept"), x)
		}
		if rest, ok := strings.CutPrefix(string(out), "kept"); !ok || len(rest) < s.Width {
			t.Errorf("%%%s gives %q", text, out)
		}
	})
}
