package syntax

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestErrors(t *testing.T) {
	for source, want := range map[string]string{
		"x = ":                          "1: unexpected symbol near <eof>",
		"a\x01":                         `1: syntax error near '<\1>'`,
		"(a) = 1":                       "1: syntax error near '='",
		"x = {4\n\r\n":                  "3: '}' expected (to close '{' at line 1) near <eof>",
		"for x do":                      "1: '=' or 'in' expected near 'do'",
		"return;;":                      "1: <eof> expected near ';'",
		"x = 3..2":                      "1: malformed number near '3..2'",
		`x = "a\65\q"`:                  `1: invalid escape sequence near '"aA\q'`,
		`x = "\256"`:                    `1: decimal escape too large near '"\256"'`,
		`x = "\u{80000000}"`:            `1: UTF-8 value too large near '"\u{80000000'`,
		"x = 'a\n'":                     "1: unfinished string near ''a'",
		"x = [=x":                       "1: invalid long string delimiter near '[='",
		"--[[\n":                        "2: unfinished long comment (starting at line 1) near <eof>",
		"function f() return ... end":   "1: cannot use '...' outside a vararg function near '...'",
		"break\n":                       "2: break outside loop at line 1",
		"goto a do ::a:: end":           "1: no visible label 'a' for <goto> at line 1",
		"::a:: f()\ndo ::a:: end":       "2: label 'a' already defined on line 1",
		"goto a local b ::a:: f()":      "1: <goto a> at line 1 jumps into the scope of local 'b'",
		"local a <const> = 1 a = 2":     "1: attempt to assign to const variable 'a'",
		"local a <close>, b <close>":    "1: multiple to-be-closed variables in local list",
		"local a <b>":                   "1: unknown attribute 'b'",
		strings.Repeat("local a ", 201): "1: too many local variables (limit is 200) in main function near <eof>",
		strings.Repeat("do ", 201):      "1: C stack overflow (limit is 200 syntax levels) near 'do'",
	} {
		if _, err := Parse("=t", source); err == nil || err.Error() != "t:"+want {
			t.Errorf("%.40q: got %v, want %s", source, err, want)
		}
	}
}

func TestErrorPlace(t *testing.T) {
	_, err := Parse("=t", "\r\nx = 'é' oops oops")
	got, _ := errors.AsType[*Error](err)
	if got.Line != 2 || got.Col != 14 || got.Span != (Span{16, 20}) {
		t.Errorf("got %#v", got)
	}
}

// valueOf returns the constant that an expression folds to, or "no constant".
func valueOf(t interface{ Fatal(...any) }, expression string) any {
	file, err := Parse("=t", "return "+expression)
	if err != nil {
		t.Fatal(err)
	}
	if c, ok := file.Main.Body.Statements[0].(*Return).Values[0].(*Constant); ok {
		return c.Value
	}
	return "no constant"
}

func TestConstants(t *testing.T) {
	for source, want := range map[string]any{
		"1 + 2 * 3 - 4":        int64(3),
		"-2 ^ 2":               -4.0,
		"2 ^ 3 ^ 2":            512.0,
		"1 | 6 ~ 3 & 2 << 0":   int64(5),
		"-7 // 2":              int64(-4),
		"-7 % 2.0":             1.0,
		"~2.0":                 int64(-3),
		"0x7fffffffffffffff+1": int64(math.MinInt64),
		".5e1":                 5.0,
		"not nil and 'x'":      "x",
		"'\\z \n a\\\r\n'":     "a\n",
		`"\u{7FFFFFFF}"`:       "\xfd\xbf\xbf\xbf\xbf\xbf",
		"[=[\r\na\n\r]]]=]":    "a\n]]",
		"1 // 0":               "no constant",
		"1.5 | 1":              "no constant",
		"-0.0":                 "no constant",
		"'1' + 1":              "no constant",
		"1 < 2":                "no constant",
	} {
		if got := valueOf(t, source); got != want {
			t.Errorf("%q: got %#v, want %#v", source, got, want)
		}
	}
}

func TestEscapesRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		var byRune, byByte strings.Builder
		for _, r := range text {
			fmt.Fprintf(&byRune, `\u{%x}`, r)
		}
		for i, c := range []byte(text) {
			fmt.Fprintf(&byByte, []string{`\%d`, `\x%02X`}[i%2], c)
		}
		for _, escaped := range []string{byRune.String(), byByte.String()} {
			if got := valueOf(t, `"`+escaped+`"`); got != text {
				t.Fatalf("%s gives %q", escaped, got)
			}
		}
	})
}

func TestPosition(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.StringMatching(`[^\r\n]+`), 1, 5).Draw(t, "lines")
		source := strings.Join(lines, rapid.SampledFrom([]string{"\n", "\r", "\r\n", "\n\r"}).Draw(t, "newline"))
		line, col := NewLineMap(source + "more\n").Position(int32(len(source)))
		if line != len(lines) || col != utf8.RuneCountInString(lines[len(lines)-1])+1 {
			t.Fatalf("got %d:%d", line, col)
		}
	})
}

func TestShortName(t *testing.T) {
	long := strings.Repeat("x", 70)
	for name, want := range map[string]string{
		"=stdin":         "stdin",
		"@a.lua":         "a.lua",
		"a\nb":           `[string "a..."]`,
		"=" + long:       long[:59],
		"@" + long + "y": "..." + long[:55] + "y",
		long[:44]:        `[string "` + long[:44] + `"]`,
		long[:45]:        `[string "` + long[:45] + `..."]`,
	} {
		if got := ShortName(name); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestBlankHeader(t *testing.T) {
	for source, want := range map[string]string{"\uFEFF#!lua\r\nx()": "\nx()", "\uFEFFx()": "x()", "# only": "\n", "x = #t": "x = #t"} {
		if got := BlankHeader(source); got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}
