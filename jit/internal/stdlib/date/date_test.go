package date

import (
	"strings"
	"testing"
	"time"
)

func TestAppend(t *testing.T) {
	when := time.Date(2021, 1, 3, 15, 4, 9, 0, time.UTC)
	for format, want := range map[string]string{
		"%c":             "Sun Jan  3 15:04:09 2021",
		"%F %T %z":       "2021-01-03 15:04:09 +0000",
		"%x %r %j 100%%": "01/03/21 03:04:09 PM 003 100%",
		"%G-%V-%u %U %W": "2020-53-7 01 00",
		"%EC%Oy 2006":    "2021 2006",
	} {
		if got, err := Append(nil, format, when); string(got) != want {
			t.Errorf("%q gives %q, %v; want %q", format, got, err, want)
		}
	}
	for _, format := range []string{"%", "%E", "%Ea", "%9"} {
		if got, err := Append(nil, format, when); err == nil {
			t.Errorf("%q gives %q, want an error", format, got)
		}
	}
}

func FuzzAppend(f *testing.F) {
	f.Add("%c %Ey %Od", int64(-1e12))
	f.Fuzz(func(t *testing.T, format string, seconds int64) {
		got, err := Append(nil, format, time.Unix(seconds, 0).UTC())
		if text, _, _ := strings.Cut(format, "%"); !strings.HasPrefix(string(got), text) {
			t.Errorf("%q gives %q, %v", format, got, err)
		}
	})
}
