// Reports as text, in the manner of a compiler's diagnostics.

package explain

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/moonglass/moonglass/jit/trace"
)

func addExcerpts(findings []Finding, source func(chunk string) string) {
	chunks := map[string][]string{}
	excerpt := func(at trace.Place) string {
		if at.Line > 0 && chunks[at.Chunk] == nil {
			chunks[at.Chunk] = strings.Split(source(at.Chunk), "\n")
		}
		if lines := chunks[at.Chunk]; at.Line > 0 && at.Line <= len(lines) {
			return strings.TrimRightFunc(lines[at.Line-1], unicode.IsSpace)
		}
		return ""
	}
	for i, f := range findings {
		findings[i].Excerpt = excerpt(f.Place)
		for j, cause := range f.Causes {
			f.Causes[j].Excerpt = excerpt(cause.Place)
		}
	}
}

// String returns the findings, and then the summary.
func (r Report) String() string {
	var text strings.Builder
	for _, f := range r.Findings {
		text.WriteString(f.String() + "\n")
	}
	if len(r.Findings) == 0 {
		return r.Summary.String() + "No findings.\n"
	}
	return text.String() + r.Summary.String() + plural(len(r.Findings), "finding") + ".\n"
}

// String returns the finding as lines of text.
func (f Finding) String() string {
	text := fmt.Sprintf("%s:%d:%d: %s: %s\n%s", f.Chunk, f.Line, f.Col, f.Kind, f.Message, underline(f.Excerpt, f.Place, "^"))
	for i, cause := range f.Causes {
		if cause.Line == 0 || cause.Place == f.Place || i > 0 && cause.Place == f.Causes[i-1].Place {
			text += labelled("cause", cause.Message)
			continue
		}
		text += labelled("cause", fmt.Sprintf("%s:%d: %s", cause.Chunk, cause.Line, cause.Message)) + underline(cause.Excerpt, cause.Place, "-")
	}
	text += labelled("cost", f.Cost)
	label := "cure"
	for _, cure := range f.Cures {
		text, label = text+labelled(label, cure.Message), "or"
	}
	return text
}

// String returns the summary as lines of text.
func (s Summary) String() string {
	if s.Compiles == [3]int{} && s.Bailouts == 0 {
		return "Nothing was compiled: the interpreter ran everything.\n"
	}
	text := fmt.Sprintf("Ran for %s, of which %s went on compiling: %s in tier 1 and %d in tier 2, %s, %s.\n",
		duration(s.TimeNS), duration(s.CompileNS), plural(s.Compiles[1], "compile"), s.Compiles[2], plural(s.Deopts, "deopt"), plural(s.Bailouts, "bailout"))
	if total := float64(s.sampled()) / 100; s.sampled() >= enoughSamples {
		text += fmt.Sprintf("Of %d samples, %.0f%% were in tier 2, %.0f%% in tier 1 and %.0f%% in the interpreter.\n",
			s.sampled(), float64(s.Samples[2])/total, float64(s.Samples[1])/total, float64(s.Samples[0])/total)
	}
	if s.Items > 0 {
		text += fmt.Sprintf("Kernels finished %s.\n", plural(s.Items, "item"))
	}
	return text
}

// width is how many characters of a message or of source go on one line.
const width = 92

func labelled(label, message string) string {
	text, used := fmt.Sprintf("%7s:", label), 0
	for word := range strings.FieldsSeq(message) {
		if used > 0 && used+len(word) > width {
			text, used = text+"\n        ", 0
		}
		text, used = text+" "+word, used+len(word)+1
	}
	return text + "\n"
}

// underline shows a line of source, or the part of a long one around the place, with the place marked.
func underline(excerpt string, at trace.Place, mark string) string {
	line := []rune(strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' ' // keeps the columns, and escape codes off the terminal
		}
		return r
	}, excerpt))
	from, to := at.Col-1, len(line)
	if from < 0 || from >= len(line) {
		return ""
	} else if at.EndLine == at.Line {
		to = at.EndCol - 1
	}
	first := 0
	if len(line) > width {
		first = max(from-width/3, 0)
	}
	last := min(first+width, len(line))
	return fmt.Sprintf("%7d | %s\n%7s | %s%s\n", at.Line, string(line[first:last]),
		"", strings.Repeat(" ", from-first), strings.Repeat(mark, max(min(to, last)-from, 1)))
}
