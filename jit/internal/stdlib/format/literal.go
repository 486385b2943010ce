package format

import (
	"math"
	"strconv"
)

// QuoteString appends a Lua literal for s.
func QuoteString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for i := range len(s) {
		switch c := s[i]; {
		case c == '"' || c == '\\' || c == '\n':
			dst = append(dst, '\\', c)
		case c >= ' ' && c != 0x7f:
			dst = append(dst, c)
		case i+1 < len(s) && s[i+1]-'0' < 10:
			dst = append(dst, '\\', '0'+c/100, '0'+c/10%10, '0'+c%10)
		default:
			dst = strconv.AppendInt(append(dst, '\\'), int64(c), 10)
		}
	}
	return append(dst, '"')
}

// QuoteInt appends a Lua literal for n.
func QuoteInt(dst []byte, n int64) []byte {
	if n == math.MinInt64 {
		return append(dst, "0x8000000000000000"...) // In decimal it would read back as a float.
	}
	return strconv.AppendInt(dst, n, 10)
}

// QuoteFloat appends a Lua expression whose value is exactly f.
func QuoteFloat(dst []byte, f float64) []byte {
	if math.IsNaN(f) {
		return append(dst, "(0/0)"...)
	}
	if math.Signbit(f) {
		dst, f = append(dst, '-'), -f
	}
	if math.IsInf(f, 0) {
		return append(dst, "1e9999"...)
	}
	return appendHex(dst, f, -1)
}
