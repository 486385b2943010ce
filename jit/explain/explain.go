// Package explain turns the events of a run into findings: what the JIT did,
// whether it mattered, and what to change.
//
// A JIT that is working well deoptimizes, invalidates and refuses to inline all
// the time, so no single event is bad news. Each rule here looks for a pattern
// that did not cure itself, or that a reader could not guess from the source,
// and asks the closing profile whether it was in code that ran much. The rules
// see the events and nothing else of the engine.
package explain

import (
	"cmp"
	"slices"

	"github.com/moonglass/moonglass/jit/trace"
)

// The kinds of finding.
const (
	Unloaded          = "unloaded"
	BudgetExhausted   = "budget-exhausted"
	OffloadMainPath   = "offload-main-path"
	CallLeft          = "call-left"
	OSRChurn          = "osr-churn"
	TooDeep           = "too-deep"
	DeoptLoop         = "deopt-loop"
	Megamorphic       = "megamorphic"
	InvalidationStorm = "invalidation-storm"
	StuckInTier       = "stuck-in-tier"
	ExceptionEdge     = "exception-edge"
)

// Report is all that there is to say about a run.
type Report struct {
	Summary  Summary   `json:"summary"`
	Findings []Finding `json:"findings"` // the costliest first
}

// Summary is a run in a few numbers.
type Summary struct {
	TimeNS    int64  `json:"time_ns"` // up to the last event
	CompileNS int64  `json:"compile_ns"`
	Compiles  [3]int `json:"compiles"` // by tier
	Samples   [3]int `json:"samples"`  // by tier
	Deopts    int    `json:"deopts"`   // that threw code away
	Bailouts  int    `json:"bailouts"`
	Items     int    `json:"items"` // that ran to their end in a kernel
}

// Finding is one problem, at the place that shows it best.
type Finding struct {
	Kind string `json:"kind"`
	trace.Place
	Message string  `json:"message"`
	Excerpt string  `json:"excerpt,omitempty"` // the line of source
	Causes  []Cause `json:"causes"`            // in the order in which one led to the next
	Cost    string  `json:"cost"`
	CostNS  int64   `json:"cost_ns"` // the time that was spent on it, or in the code that it slows
	Cures   []Cure  `json:"cures"`   // the best first
}

// Cause is one step towards a finding, with its place if it has one.
type Cause struct {
	Message string `json:"message"`
	trace.Place
	Excerpt string `json:"excerpt,omitempty"`
}

// Cure is something to change: the program, or the options that are listed.
type Cure struct {
	Message string   `json:"message"`
	Options []string `json:"options,omitempty"` // each NAME=VALUE
}

// Explain finds what went wrong in a run. The events should end with those of
// Engine.Summarize. source returns a chunk's text, or "" if it is not known.
func Explain(start trace.Start, events []trace.Event, source func(chunk string) string) Report {
	r := index(start, events)
	findings := []Finding{}
	for _, rule := range []func() []Finding{
		r.tooDeep, r.budgetExhausted, r.callLeft, r.offloadMainPath, r.osrChurn, r.stuckInTier,
		r.deoptLoops, r.invalidationStorms, r.megamorphic, r.unloaded, r.exceptionEdges,
	} {
		findings = append(findings, rule()...)
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.CostNS, a.CostNS) })
	addExcerpts(findings, source)
	return Report{r.summary, findings}
}
