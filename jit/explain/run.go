// A run's events, arranged for the rules.

package explain

import (
	"slices"
	"strconv"

	"github.com/moonglass/moonglass/jit/trace"
)

type run struct {
	trace.Start
	events  []trace.Event
	codes   []*code // in the order of their compiles
	byID    map[int]*code
	summary Summary
}

// code is the life of one compile, which may have been abandoned.
type code struct {
	trace.Place
	id       int
	compile  *trace.Compile // nil if it was abandoned
	bailout  *trace.Bailout
	calls    []*call
	deopts   []*trace.Deopt
	end      *trace.Invalidate
	unlisted map[trace.Place]int // exits
	kernel   bool
	spentNS  int64 // on compiling it
	weight
}

// call is a node of a compile's inlining tree.
type call struct {
	*trace.Inline
	parent *call
}

// weight is how much of the run something took.
type weight struct {
	samples int
	ns      int64
}

func (w *weight) add(other weight) { w.samples, w.ns = w.samples+other.samples, w.ns+other.ns }

func index(start trace.Start, events []trace.Event) *run {
	r := &run{Start: start, events: events, byID: map[int]*code{}}
	calls := map[int]*call{}
	for _, event := range events {
		r.summary.TimeNS = event.Head().AtNS
		switch e := event.(type) {
		case *trace.Inline:
			calls[e.Seq] = &call{e, calls[e.Parent]}
			r.code(e.Code).calls = append(r.code(e.Code).calls, calls[e.Seq])
		case *trace.Compile:
			r.attempt(e.Code, e.Place, e.Trigger, e.TimeNS).compile = e
			r.summary.Compiles[e.Tier]++
		case *trace.Bailout:
			r.attempt(e.Code, e.Place, e.Trigger, e.TimeNS).bailout = e
			r.summary.Bailouts++
		case *trace.Deopt:
			r.code(e.Code).deopts = append(r.code(e.Code).deopts, e)
		case *trace.Invalidate:
			r.code(e.Code).end = e
		case *trace.Offload:
			r.summary.Items += e.Items - e.Deopts
		case *trace.Exits:
			r.code(e.Code).unlisted[e.Place] += e.Count
		case *trace.Profile:
			r.code(e.Code).add(weight{e.Samples, e.TimeNS})
			r.summary.Samples[e.Tier] += e.Samples
		}
	}
	for _, c := range r.codes {
		if c.fatal() != nil {
			r.summary.Deopts++
		}
	}
	return r
}

// code returns the record of a code number. Number 0 stands for no code, so each use gets its own.
func (r *run) code(id int) *code {
	if r.byID[id] == nil || id == 0 {
		r.byID[id] = &code{id: id, unlisted: map[trace.Place]int{}}
	}
	return r.byID[id]
}

func (r *run) attempt(id int, at trace.Place, trigger string, ns int64) *code {
	c := r.code(id)
	c.Place, c.kernel, c.spentNS = at, trigger == "offload", ns
	r.codes, r.summary.CompileNS = append(r.codes, c), r.summary.CompileNS+ns
	return c
}

// abandoned reports whether the compile ended in a bailout for this reason.
func (c *code) abandoned(reason string) bool { return c.bailout != nil && c.bailout.Reason == reason }

// fatal returns the deopt that threw the code away, or nil.
func (c *code) fatal() *trace.Deopt {
	if i := slices.IndexFunc(c.deopts, func(d *trace.Deopt) bool { return d.Action != trace.ActionNone }); i >= 0 {
		return c.deopts[i]
	}
	return nil
}

// exits returns how often the code was left at the place of d.
func (c *code) exits(d *trace.Deopt) int { return 1 + c.unlisted[d.Place] }

func compileTime(codes []*code) (ns int64) {
	for _, c := range codes {
		ns += c.spentNS
	}
	return ns
}

// path returns the calls that lead to c, outermost first, and then c.
func (c *call) path() (path []*call) {
	for ; c != nil; c = c.parent {
		path = append(path, c)
	}
	slices.Reverse(path)
	return path
}

// coldHead returns the outermost call on the way to c that had never run, or nil.
func (c *call) coldHead() (head *call) {
	for ; c != nil && c.Runs == 0; c = c.parent {
		head = c
	}
	return head
}

// enoughSamples is how many it takes to tell hot code from the rest.
const enoughSamples = 20

func (s Summary) sampled() int { return s.Samples[0] + s.Samples[1] + s.Samples[2] }

// matters reports whether something took a tenth of the run. In a short run anything may.
func (r *run) matters(w weight) bool {
	total := r.summary.sampled()
	return total < enoughSamples || 10*w.samples >= total
}

// unoptimized returns how much of the run a function spent in tiers 0 and 1.
func (r *run) unoptimized(fnID int) (w weight) {
	for _, p := range eventsOf[*trace.Profile](r) {
		if p.FnID == fnID && p.Tier < 2 {
			w.add(weight{p.Samples, p.TimeNS})
		}
	}
	return w
}

func (r *run) count(option string) int {
	n, _ := strconv.Atoi(r.Options[option])
	return n
}

func eventsOf[E trace.Event](r *run) (found []E) {
	for _, event := range r.events {
		if e, ok := event.(E); ok {
			found = append(found, e)
		}
	}
	return found
}

// groupBy returns the groups in order of first appearance, so that findings are
// deterministic. It leaves out the items for which key returns false.
func groupBy[T any, K comparable](items []T, key func(T) (K, bool)) (groups [][]T) {
	numbers := map[K]int{}
	for _, item := range items {
		k, wanted := key(item)
		if !wanted {
			continue
		}
		if _, seen := numbers[k]; !seen {
			numbers[k], groups = len(groups), append(groups, nil)
		}
		groups[numbers[k]] = append(groups[numbers[k]], item)
	}
	return groups
}

func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}
