package explain_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/moonglass/moonglass/jit"
	"github.com/moonglass/moonglass/jit/explain"
	"github.com/moonglass/moonglass/jit/trace"
)

// program is something to run. Its methods return changed copies.
type program struct {
	t            *testing.T
	name, source string
	target       string
	options      []string
	args         []string
}

func load(t *testing.T, name string, args ...string) program {
	t.Helper()
	source, err := os.ReadFile("testdata/" + name + ".lua")
	noError(t, err)
	return program{t: t, name: name + ".lua", source: string(source), args: args}
}

func inline(t *testing.T, source string) program { return program{t: t, name: "t.lua", source: source} }

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// with adds options, separated by spaces. "max-tier=N" is one too.
func (p program) with(options string) program {
	p.options = slices.Concat(p.options, strings.Fields(options))
	return p
}

func (p program) edit(old, replacement string) program {
	p.t.Helper()
	if !strings.Contains(p.source, old) {
		p.t.Fatalf("%s has no %q", p.name, old)
	}
	p.source = strings.ReplaceAll(p.source, old, replacement)
	return p
}

type outcome struct {
	program
	explain.Report
	engine *jit.Engine
	events []trace.Event
	output string
}

func (p program) execute() outcome {
	p.t.Helper()
	var output strings.Builder
	o := outcome{program: p}
	cfg := jit.Config{Target: p.target, Stdout: &output, Verify: true, KeepListings: true, OnEvent: func(e trace.Event) { o.events = append(o.events, e) }}
	for _, option := range p.options {
		if name, value, _ := strings.Cut(option, "="); name == "max-tier" {
			noError(p.t, cfg.Options.SetMaxTier(int(value[0]-'0')))
		} else {
			noError(p.t, cfg.Options.Set(name, value))
		}
	}
	engine, err := jit.New(cfg)
	noError(p.t, err)
	p.t.Cleanup(func() { noError(p.t, engine.Close()) })
	noError(p.t, engine.Run(p.t.Context(), p.name, p.source, p.args...))
	engine.Summarize()
	o.engine, o.output = engine, output.String()
	o.Report = explain.Explain(engine.Start(), o.events, func(chunk string) string { return map[string]string{p.name: p.source}[chunk] })
	return o
}

// run also checks that the program prints what it does in the interpreter.
func (p program) run() outcome {
	p.t.Helper()
	o := p.execute()
	if want := p.with("max-tier=0").execute().output; o.output != want || want == "" {
		p.t.Errorf("%s %v prints %q, and in the interpreter %q", p.name, p.options, o.output, want)
	}
	return o
}

func (o outcome) healthy() outcome {
	o.t.Helper()
	if len(o.Findings) > 0 {
		o.t.Errorf("%s %v should have no findings:\n%s", o.name, o.options, o.Report)
	}
	return o
}

// diagnosis is a finding, with the run that it is about.
type diagnosis struct {
	outcome
	finding explain.Finding
}

// finds requires a complete finding of a kind, whose text has all the phrases.
func (o outcome) finds(kind string, phrases ...string) diagnosis {
	o.t.Helper()
	i := slices.IndexFunc(o.Findings, func(f explain.Finding) bool { return f.Kind == kind })
	if i < 0 {
		o.t.Fatalf("%s %v has no %s:\n%s", o.name, o.options, kind, o.Report)
	}
	f := o.Findings[i]
	if f.Fn == "" || f.Line == 0 || f.Cost == "" || len(f.Causes) == 0 || len(f.Cures) == 0 || f.Chunk == o.name && f.Excerpt == "" {
		o.t.Errorf("the finding is not complete: %#v", f)
	}
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(f.String()), " "), phrase) {
			o.t.Errorf("the finding does not say %q:\n%s", phrase, f)
		}
	}
	return diagnosis{o, f}
}

// curedByItsOptions runs the program again with each cure that is a change of options.
func (d diagnosis) curedByItsOptions() diagnosis {
	d.t.Helper()
	tried := false
	for _, cure := range d.finding.Cures {
		if len(cure.Options) > 0 {
			tried = true
			d.with(strings.Join(cure.Options, " ")).run().healthy()
		}
	}
	if !tried {
		d.t.Errorf("no cure is an option:\n%s", d.finding)
	}
	return d
}

// curedBy requires a cure that says advice, and follows it by an edit.
func (d diagnosis) curedBy(advice, old, replacement string) outcome {
	d.t.Helper()
	if !slices.ContainsFunc(d.finding.Cures, func(c explain.Cure) bool { return strings.Contains(c.Message, advice) }) {
		d.t.Errorf("no cure says %q:\n%s", advice, d.finding)
	}
	return d.edit(old, replacement).run().healthy()
}

func eventsOf[E trace.Event](o outcome, keep func(E) bool) (found []E) {
	for _, event := range o.events {
		if e, ok := event.(E); ok && (keep == nil || keep(e)) {
			found = append(found, e)
		}
	}
	return found
}

func (o outcome) deopts(reason string) []*trace.Deopt {
	return eventsOf(o, func(e *trace.Deopt) bool { return e.Reason == reason })
}

func (o outcome) bailout(reason string) *trace.Bailout {
	o.t.Helper()
	found := eventsOf(o, func(e *trace.Bailout) bool { return e.Reason == reason })
	if len(found) == 0 {
		o.t.Fatalf("%s %v has no %s bailout", o.name, o.options, reason)
	}
	return found[0]
}

// offloaded requires that there was a kernel, and that this many items left it.
func (o outcome) offloaded(left int) outcome {
	o.t.Helper()
	items, deopts := 0, 0
	for _, e := range eventsOf[*trace.Offload](o, nil) {
		items, deopts = items+e.Items, deopts+e.Deopts
	}
	if items == 0 || deopts != left {
		o.t.Errorf("%s %v: %d of %d items left a kernel, want %d\n%s", o.name, o.options, deopts, items, left, o.Report)
	}
	return o
}

func (o outcome) listing(code int, stage string) (text string) {
	o.t.Helper()
	lines, err := o.engine.Listing(code, stage, "")
	noError(o.t, err)
	for _, line := range lines {
		text += line.Text + "\n"
	}
	return text
}
