package lessons

import (
	"reflect"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"

	"github.com/moonglass/moonglass/jit"
)

const front = "---\ntitle: Test\n---\n"

func parse(t *testing.T, text string) Lesson {
	t.Helper()
	lesson, err := Parse("test.md", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return lesson
}

func TestCourseTellsTheTruth(t *testing.T) {
	all, err := Course()
	if err != nil || len(all) == 0 {
		t.Fatalf("got %d lessons and error %v", len(all), err)
	}
	for _, lesson := range all {
		for _, block := range lesson.Blocks {
			if len(block.Claims) == 0 {
				t.Errorf("%s.md:%d: the block has no claim", lesson.Name, block.Line)
			}
		}
		for _, target := range jit.Targets() {
			if err := lesson.Verify(t.Context(), target); err != nil {
				t.Errorf("on %s: %v", target, err)
			}
		}
	}
}

func TestUntrueClaimsAreReported(t *testing.T) {
	const block = "```lua live tier2.calls=200\nlocal function f(x) return x + 1 end\nfor i = 1, 300 do f(i) end print(f(1))\n```\n"
	for claim, want := range map[string]string{
		`output: "3\n"`:                   `the output is "2\n"`,
		`never: [{kind: compile, fn: f}]`: "not 0",
		`once: [{kind: bailout}]`:         "is 0, not 1",
		`in_order: [{kind: compile, fn: f, tier: 2}, {kind: feedback, fn: f}]`: "number 2 of in_order",
	} {
		lesson := parse(t, front+block+"```expect\n"+claim+"\n```\n")
		err := lesson.Verify(t.Context(), "")
		if err == nil || !strings.HasPrefix(err.Error(), "test.md:8: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error at line 8 with %q", claim, err, want)
		}
	}
	broken := parse(t, front+"```lua live\nerror('boom')\n```\n")
	if err := broken.Verify(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("a block that fails gave %v", err)
	}
}

func TestOnlyLiveBlocksCanBeLoaded(t *testing.T) {
	lesson := parse(t, front+"```lua\nx = 1\n```\n\n```lua live tier2.calls=7\nprint(1 < 2)\n```\n```expect\noutput: hidden\n```\n")
	if len(lesson.Blocks) != 1 {
		t.Fatalf("got blocks %+v", lesson.Blocks)
	}
	if block := lesson.Blocks[0]; block.Source != "print(1 < 2)\n" || block.Options["tier2.calls"] != "7" || block.Line != 8 {
		t.Errorf("got block %+v", block)
	}
	if html := lesson.HTML; strings.Count(html, "<button") != 1 || !strings.Contains(html, "1 &lt; 2") || strings.Contains(html, "hidden") {
		t.Errorf("got HTML %s", html)
	}
}

func TestRawHTMLStaysText(t *testing.T) {
	html := parse(t, front+"<script>alert(1)</script>\n\nA <b onclick=x>tag</b> and a [link](javascript:alert(1)).\n").HTML
	for _, want := range []string{"&lt;script&gt;alert(1)&lt;/script&gt;", "&lt;b onclick=x&gt;", `<a href="">`} {
		if !strings.Contains(html, want) {
			t.Errorf("no %s in %s", want, html)
		}
	}
}

func TestLineEndsAndBOMChangeNothing(t *testing.T) {
	lines := rapid.SampledFrom([]string{"", "text", "# Title", "- item", "> ", "---", "```", "```lua live", "<script>", "    code", "| a |"})
	rapid.Check(t, func(t *rapid.T) {
		text := front + strings.Join(rapid.SliceOf(lines).Draw(t, "lines"), "\n")
		clean, err := Parse("a.md", []byte(text))
		if err != nil || strings.Contains(clean.HTML, "<script") {
			t.Fatalf("got %q and error %v", clean.HTML, err)
		}
		windows, err := Parse("a.md", []byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))
		if err != nil || !reflect.DeepEqual(clean, windows) {
			t.Fatalf("got %+v and error %v, want %+v", windows, err, clean)
		}
	})
}

func TestMistakesNameFileAndLine(t *testing.T) {
	for text, want := range map[string]string{
		"# No front matter\n":                                  "bad.md:1: a lesson starts with front matter",
		"---\nsummary: x\n---\n":                               `bad.md:1: the front matter needs a "title"`,
		"---\ntitle: x\ntitel: y\n---\n":                       "line 3: field titel",
		front + "\n```lua live no.such=1\n```\n":               "bad.md:5: ",
		front + "```expect\noutput: x\n```\n":                  `bad.md:4: an "expect" block`,
		front + "```lua live\n```\n```expect\nnevr: []\n```\n": "bad.md:6: ",
	} {
		_, err := Load(fstest.MapFS{"bad.md": {Data: []byte(text)}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
