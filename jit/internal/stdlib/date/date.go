// Package date implements the formats of os.date: C99's strftime in the C locale.
package date

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Append appends t in a format.
func Append(dst []byte, format string, t time.Time) ([]byte, error) {
	for {
		text, spec, found := strings.Cut(format, "%")
		if dst = append(dst, text...); !found {
			return dst, nil
		}
		// E and O ask for a locale's other forms, and the C locale has none.
		format = spec
		if len(spec) > 1 && (spec[0] == 'E' && strings.Contains("cCxXyY", spec[1:2]) ||
			spec[0] == 'O' && strings.Contains("deHImMSuUVwWy", spec[1:2])) {
			format = spec[1:]
		}
		if found = format != ""; found {
			dst, found = appendField(dst, format[0], t)
		}
		if !found {
			return dst, fmt.Errorf("invalid conversion specifier '%%%s'", spec)
		}
		format = format[1:]
	}
}

// layouts are the conversions that Go's time package can do.
var layouts = [256]string{
	'a': "Mon", 'A': "Monday", 'b': "Jan", 'h': "Jan", 'B': "January", 'd': "02", 'e': "_2", 'H': "15",
	'I': "03", 'j': "002", 'm': "01", 'M': "04", 'p': "PM", 'r': "03:04:05 PM", 'R': "15:04", 'S': "05",
	'T': "15:04:05", 'X': "15:04:05", 'z': "-0700", 'Z': "MST", 'n': "\n", 't': "\t", '%': "%",
}

func appendField(dst []byte, c byte, t time.Time) (out []byte, known bool) {
	if layouts[c] != "" {
		return t.AppendFormat(dst, layouts[c]), true
	}
	year, weekday := t.Year(), int(t.Weekday())
	isoYear, isoWeek := t.ISOWeek()
	n, twoDigits := 0, true
	switch c {
	case 'c':
		dst, n, twoDigits = t.AppendFormat(dst, "Mon Jan _2 15:04:05 "), year, false
	case 'D', 'x':
		dst, n = t.AppendFormat(dst, "01/02/"), inCentury(year)
	case 'F':
		return t.AppendFormat(strconv.AppendInt(dst, int64(year), 10), "-01-02"), true
	case 'C':
		n, twoDigits = (year-inCentury(year))/100, false
	case 'y':
		n = inCentury(year)
	case 'Y':
		n, twoDigits = year, false
	case 'g':
		n = inCentury(isoYear)
	case 'G':
		n, twoDigits = isoYear, false
	case 'u':
		n, twoDigits = (weekday+6)%7+1, false
	case 'w':
		n, twoDigits = weekday, false
	case 'U':
		n = (t.YearDay() + 6 - weekday) / 7
	case 'W':
		n = (t.YearDay() + 6 - (weekday+6)%7) / 7
	case 'V':
		n = isoWeek
	default:
		return dst, false
	}
	if twoDigits && n < 10 {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, int64(n), 10), true
}

func inCentury(year int) int { return (year%100 + 100) % 100 }
