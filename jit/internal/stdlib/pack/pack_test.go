package pack

import "testing"

// layout packs n into each integer field of a format.
func layout(text string, n int64) string {
	var out []byte
	for f := NewFormat(text); f.More(); {
		field, err := f.Next(len(out))
		if err != nil {
			return err.Error()
		}
		out = field.AppendInt(append(out, make([]byte, field.Skip)...), n)
	}
	return string(out)
}

func TestLayout(t *testing.T) {
	for text, want := range map[string]string{
		"<i3":     "\xfe\xff\xff",
		">h<h":    "\xff\xfe\xfe\xff",
		"!2 b i4": "\xfe\x00\xfe\xff\xff\xff",
		"! b Xi4": "\xfe\x00\x00\x00",
		">I9":     "\x00\xff\xff\xff\xff\xff\xff\xff\xfe",
		"!4 i3":   "format asks for alignment not power of 2",
		"i17":     "integral size (17) out of limits [1,16]",
		"X":       "invalid next option for option 'X'",
	} {
		if got := layout(text, -2); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add("<!4 b Xi8 >i3 I16 i12 s2 c5 z d", int64(-100))
	f.Add(">B H I5 J", int64(200))
	f.Fuzz(func(t *testing.T, text string, n int64) {
		for format, offset := NewFormat(text), 0; format.More(); {
			field, err := format.Next(offset)
			if err != nil {
				return
			}
			offset += field.Skip + field.Size
			if field.Kind != Signed && field.Kind != Unsigned {
				continue
			}
			back, err := field.Int(string(field.AppendInt(nil, n)))
			if err != nil || (back == n) != field.Fits(n) {
				t.Errorf("%+v turns %d into %d, %v", field, n, back, err)
			}
		}
	})
}
