package jit_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/moonglass/moonglass/jit"
	"github.com/moonglass/moonglass/jit/trace"
)

// patience only turns a program that would never end into a failure.
const patience = 2 * time.Minute

func inCI() bool { return os.Getenv("CI") == "true" }

func noError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// configure returns a Config that verifies the IR. The settings are words such as
// "prune=off", "max-tier=1", "stress=gc" and "heap=8", which is in MiB.
func configure(t testing.TB, target, settings string) jit.Config {
	t.Helper()
	cfg := jit.Config{Target: target, Verify: true}
	for setting := range strings.FieldsSeq(settings) {
		name, value, _ := strings.Cut(setting, "=")
		n, _ := strconv.Atoi(value)
		switch name {
		case "stress":
			cfg.Stress = append(cfg.Stress, value)
		case "heap":
			cfg.Limits.Heap = int64(n) << 20
		case "max-tier":
			noError(t, cfg.Options.SetMaxTier(n))
		default:
			noError(t, cfg.Options.Set(name, value))
		}
	}
	return cfg
}

// onEachTarget runs test as a parallel subtest for each target.
func onEachTarget(t *testing.T, test func(t *testing.T, target string)) {
	t.Parallel()
	for _, target := range jit.Targets() {
		t.Run(target, func(t *testing.T) {
			t.Parallel()
			test(t, target)
		})
	}
}

// watched is an engine, with all that it has printed and reported.
type watched struct {
	*jit.Engine
	output strings.Builder
	events []trace.Event
}

// watch makes an engine that lasts as long as the test. cfg's own listener still gets the events.
func watch(t testing.TB, cfg jit.Config) *watched {
	t.Helper()
	w, listener := &watched{}, cfg.OnEvent
	cfg.Stdout = &w.output
	cfg.OnEvent = func(e trace.Event) {
		if w.events = append(w.events, e); listener != nil {
			listener(e)
		}
	}
	var err error
	w.Engine, err = jit.New(cfg)
	noError(t, err)
	t.Cleanup(func() {
		noError(t, w.Close())
		*w = watched{} // a finished test keeps its cleanups, and under Node an engine is hundreds of MB
	})
	return w
}

// run runs a program that must not fail. A panic of the engine fails this test alone.
func (w *watched) run(t testing.TB, name, source string) *watched {
	t.Helper()
	defer func() {
		if fault := recover(); fault != nil {
			t.Fatalf("the engine panicked: %v\n%s", fault, w.log())
		}
	}()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	err := w.Run(ctx, "@"+name, source)
	if failure, ok := errors.AsType[*jit.Error](err); ok {
		t.Fatalf("%v\n%s\n%s", err, failure.Traceback, w.log())
	}
	noError(t, err)
	return w
}

// log returns the last of the events, feedback aside, for a failure's message.
func (w *watched) log() string {
	var lines []string
	for _, e := range w.events {
		if e.Head().Kind != "feedback" {
			lines = append(lines, fmt.Sprintf("%.400s", describe(e)))
		}
	}
	return strings.Join(lines[max(len(lines)-25, 0):], "\n")
}

// fieldsOf returns an event's JSON fields as text, less those that may differ between runs and targets.
func fieldsOf(e trace.Event) map[string]string {
	var values map[string]any
	text, err := json.Marshal(e)
	if err = cmp.Or(err, json.Unmarshal(text, &values)); err != nil {
		panic(err)
	}
	fields := map[string]string{}
	for name, value := range values {
		if !strings.HasSuffix(name, "_ns") && name != "target" {
			fields[name] = fmt.Sprint(value)
		}
	}
	switch e := e.(type) {
	case *trace.Deopt:
		fields["frames"] = describeFrames(e.Frames)
	case *trace.Bailout:
		fields["callees"] = strings.Trim(fmt.Sprint(e.Callees), "[]")
	}
	return fields
}

// describeFrames gives, for example, "inner:3(x=1.5 p=rebuilt table) main:9()".
func describeFrames(frames []trace.Frame) string {
	var words []string
	for _, f := range frames {
		var locals []string
		for _, l := range f.Locals {
			if l.Rebuilt {
				l.Value = "rebuilt " + l.Value
			}
			locals = append(locals, l.Name+"="+l.Value)
		}
		words = append(words, fmt.Sprintf("%s:%d(%s)", f.Fn, f.Line, strings.Join(locals, " ")))
	}
	return strings.Join(words, " ")
}

func describe(e trace.Event) string {
	fields, text := fieldsOf(e), e.Head().Kind
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains([]string{"kind", "chunk"}, name) {
			text += " " + name + "=" + fields[name]
		}
	}
	return text
}

// decisions returns all the events, a line each.
func (w *watched) decisions() string {
	var text strings.Builder
	for _, e := range w.events {
		text.WriteString(describe(e) + "\n")
	}
	return text.String()
}

// highestTier returns the highest tier that anything was compiled in.
func (w *watched) highestTier() (tier int) {
	for _, e := range w.events {
		if c, ok := e.(*trace.Compile); ok {
			tier = max(tier, c.Tier)
		}
	}
	return tier
}

// sameText fails at the first line that differs.
func sameText(t testing.TB, what, got, want string) {
	t.Helper()
	const end = "(no more lines)"
	gotLines, wantLines := append(strings.Split(got, "\n"), end), append(strings.Split(want, "\n"), end)
	for i := range min(len(gotLines), len(wantLines)) {
		if gotLines[i] != wantLines[i] {
			t.Errorf("%s, line %d:\n got %.600s\nwant %.600s", what, i+1, gotLines[i], wantLines[i])
			return
		}
	}
}
