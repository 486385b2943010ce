package lessons

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/moonglass/moonglass/jit"
	"github.com/moonglass/moonglass/jit/trace"
)

// Claim is what a lesson says that a live block does.
type Claim struct {
	Output  *string   `yaml:"output"`
	InOrder []Pattern `yaml:"in_order"` // other events may come between these
	Once    []Pattern `yaml:"once"`
	Never   []Pattern `yaml:"never"`
	Line    int       `yaml:"-"`
}

// Pattern matches the events that have all of its fields, as named in a trace.
type Pattern map[string]any

// record is an event as a trace file has it.
type record map[string]json.RawMessage

func (p Pattern) matches(event record) bool {
	for name, value := range p {
		if want, err := json.Marshal(value); err != nil || !slices.Equal(want, event[name]) {
			return false
		}
	}
	return true
}

func (p Pattern) count(events []record) (n int) {
	for _, event := range events {
		if p.matches(event) {
			n++
		}
	}
	return n
}

// Verify runs each live block on a target, and returns an error for every block
// that fails and every claim that is untrue. The blocks run in this process.
func (l *Lesson) Verify(ctx context.Context, target string) error {
	var failures []error
	for _, block := range l.Blocks {
		output, events, err := block.run(ctx, target)
		if err != nil {
			failures = append(failures, l.mistake(block.Line, err))
			continue
		}
		for _, claim := range block.Claims {
			if err := claim.check(output, events); err != nil {
				failures = append(failures, l.mistake(claim.Line, err))
			}
		}
	}
	return errors.Join(failures...)
}

func (c Claim) check(output string, events []record) error {
	if c.Output != nil && *c.Output != output {
		return fmt.Errorf("the output is %q, not %q", output, *c.Output)
	}
	rest := events
	for i, pattern := range c.InOrder {
		at := slices.IndexFunc(rest, pattern.matches)
		if at < 0 {
			return fmt.Errorf("no event matches %v, number %d of in_order", pattern, i+1)
		}
		rest = rest[at+1:]
	}
	for want, patterns := range [][]Pattern{0: c.Never, 1: c.Once} {
		for _, pattern := range patterns {
			if n := pattern.count(events); n != want {
				return fmt.Errorf("the number of events that match %v is %d, not %d", pattern, n, want)
			}
		}
	}
	return nil
}

func (b Block) options() (jit.Options, error) {
	var options jit.Options
	for name, value := range b.Options {
		if err := options.Set(name, value); err != nil {
			return options, err
		}
	}
	return options, nil
}

func (b Block) run(ctx context.Context, target string) (string, []record, error) {
	options, err := b.options()
	if err != nil {
		return "", nil, err
	}
	var output strings.Builder
	var events []trace.Event
	engine, err := jit.New(jit.Config{
		Target:  target,
		Options: options,
		Sandbox: true,
		Stdout:  &output,
		Stderr:  &output,
		OnEvent: func(event trace.Event) { events = append(events, event) },
	})
	if err != nil {
		return "", nil, err
	}
	if err := errors.Join(engine.Run(ctx, "block", b.Source), engine.Close()); err != nil {
		return "", nil, err
	}
	written, err := json.Marshal(events)
	if err != nil {
		return "", nil, err
	}
	var records []record
	err = json.Unmarshal(written, &records)
	return output.String(), records, err
}
