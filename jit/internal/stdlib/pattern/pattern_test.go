package pattern

import (
	"errors"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

var errTooLong = errors.New("too long")

// describe runs a search and lists its captures, or its error.
func describe(p *Pattern, subject string) string {
	m := Matcher{Poll: func() error { return errTooLong }}
	m.Reset(p, subject)
	found, err := m.Find(0, -1)
	if err != nil {
		return err.Error()
	} else if !found {
		return "no match"
	}
	var parts []string
	for i := range max(1, p.Captures()) {
		switch start, end, err := m.Capture(i); {
		case err != nil:
			return err.Error()
		case end == Position:
			parts = append(parts, strconv.Itoa(start+1))
		default:
			parts = append(parts, subject[start:end])
		}
	}
	return strings.Join(parts, "|")
}

func TestFind(t *testing.T) {
	var cache Cache
	for _, c := range [][3]string{
		{"(%a+)%s*=%s*(%d+)", "x, key = 12;", "key|12"},
		{"^%s*(.-)%s*$", "  a b  ", "a b"},
		{"()b+()", "abbc", "2|4"},
		{"%b()", "f(a(b))c", "(a(b))"},
		{"%f[%w]%w+$", "one two", "two"},
		{"(['\"]).-%1", `say "it's"`, `"`},
		{"[]^a-c-]+", "x]^b-y", "]^b-"},
		{"^b", "ab", "no match"},
		{"a$b", "a$b", "a$b"},
		{"x[", "abc", "no match"},
		{"a[", "abc", "malformed pattern (missing ']')"},
		{"(a", "abc", "unfinished capture"},
		{"(a%1)", "aa", "invalid capture index %1"},
		{strings.Repeat("a?", 300), strings.Repeat("a", 300), "pattern too complex"},
		{strings.Repeat("a*", 30) + "b", strings.Repeat("a", 30), "too long"},
	} {
		if got := describe(cache.Get(c[0], 0), c[1]); got != c[2] {
			t.Errorf("%q on %q gives %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestWorkLimit(t *testing.T) {
	var m Matcher
	m.Reset(Compile(strings.Repeat("a*", 30)+"b"), strings.Repeat("a", 30))
	m.work = workSlice
	if _, err := m.Find(0, -1); err == nil || !strings.Contains(err.Error(), "work limit") {
		t.Errorf("an exponential search gives %v", err)
	}
}

func TestFindDoesNotAllocate(t *testing.T) {
	var cache Cache
	var m Matcher
	if n := testing.AllocsPerRun(10, func() {
		m.Reset(cache.Get("(%a+)=(.-);", 7), "set key=value;")
		if found, err := m.Find(0, -1); !found {
			t.Fatal("no match", err)
		}
	}); n != 0 {
		t.Errorf("a search allocates %v times", n)
	}
}

// checkLookAhead compares a pattern with a copy that tries every choice.
func checkLookAhead(t *testing.T, text, subject string) {
	plain := Compile(text)
	plain.leading = nil
	for i := range plain.steps {
		plain.steps[i].first = everything()
		if plain.steps[i].op == opRun {
			plain.steps[i].op = opGreedy
		}
	}
	got, want := describe(Compile(text), subject), describe(plain, subject)
	if got != want && want != errTooLong.Error() && want != "pattern too complex" {
		t.Errorf("%q on %q gives %q, but %q without look-ahead", text, subject, got, want)
	}
}

func TestLookAheadChangesNothing(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	join := func(parts ...string) (s string) {
		for range r.IntN(8) {
			s += parts[r.IntN(len(parts))]
		}
		return s
	}
	for range 20000 {
		checkLookAhead(t, join("a", "b", ".", "[^a]", "*", "+", "-", "?", "(", ")", "$", "%1", "%bab", "%f[b]"), join("a", "b", "c"))
	}
}

func FuzzFind(f *testing.F) {
	f.Add("^(%a+)[%s,]*(.-)%f[%d]%b()%1$", "ab, c1(x)ab")
	f.Add("a?a*a-()[^%]]", "aaab")
	f.Fuzz(checkLookAhead)
}
