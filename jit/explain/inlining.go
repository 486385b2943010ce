// Findings about the inliner: it went too deep, or spent its budget badly.

package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/moonglass/moonglass/jit/trace"
)

const overBudget = "over budget"

// cycle returns the first stretch of a path that leads back to a function that is already on it.
func cycle(path []*call) (start, end int, found bool) {
	for end, c := range path {
		if start = slices.IndexFunc(path[:end], func(earlier *call) bool { return earlier.FnID == c.FnID }); start >= 0 {
			return start, end, true
		}
	}
	return 0, 0, false
}

// describePath adds a cause for each call on a path, as far as the end of its first cycle.
func (f *Finding) describePath(path []*call) {
	const most = 8
	start, end, recursive := cycle(path)
	if !recursive {
		end = len(path)
	}
	for i, c := range path[:end] {
		switch {
		case recursive && i == start && i == end-1:
			f.causeAt(c.Place, "%s calls itself, and the inliner follows that round and round", c.Fn)
		case recursive && i == end-1:
			names := list(path[start:end], func(c *call) string { return c.Fn })
			f.causeAt(c.Place, "%s calls %s, which closes a cycle (%s) that the inliner follows round and round", c.Fn, c.Callee, names)
		case c == c.coldHead():
			f.causeAt(c.Place, "%s calls %s on a path that had never run, but was not pruned", c.Fn, c.Callee)
		case i < most:
			f.causeAt(c.Place, "%s calls %s", c.Fn, c.Callee)
		}
	}
}

// cureColdPath suggests how to keep the inliner off a path that never ran.
func (r *run) cureColdPath(f *Finding, head *call, kernel bool) {
	if kernel {
		f.cure("call mg.deopt() at the head of the path that leads to %s, before line %d of %s, so that only an item that takes it leaves the kernel",
			head.Callee, head.Line, head.Fn)
	}
	if r.Options["prune"] == "off" {
		f.cureWith("prune=on", "which leaves out the paths that never ran")
	}
}

// deepest returns the path to the call that ended a too-deep compile.
func (c *code) deepest() []*call {
	if !c.abandoned("too-deep") || len(c.calls) == 0 {
		return nil
	}
	return c.calls[len(c.calls)-1].path()
}

func (r *run) tooDeep() (findings []Finding) {
	// All the compiles that ran into one cycle have one cure.
	for _, codes := range groupBy(r.codes, func(c *code) (int, bool) {
		path := c.deepest()
		if start, _, recursive := cycle(path); recursive {
			return path[start].FnID, true
		}
		return c.FnID, path != nil
	}) {
		c := slices.MaxFunc(codes, kernelFirst)
		path := c.deepest()
		f := newFinding(TooDeep, path[0].Place, "%s was not optimized: inlining this call went deeper than inline.depth=%s", c.name(), r.Options["inline.depth"])
		f.cause("inline=%s follows every known callee, whatever its size, and into recursion", r.Options["inline"])
		f.describePath(path)
		if len(c.bailout.Callees) > 0 {
			f.cause("by then it had inlined %s", list(c.bailout.Callees, func(n trace.CalleeCount) string { return n.Fn + " " + plural(n.Count, "time") }))
		}
		r.costOfBailouts(&f, codes)

		start, _, recursive := cycle(path)
		if recursive && start > 0 && !c.kernel {
			// Cutting just above the cycle keeps all of it out, at no cost if that is never called.
			cut := path[start-1]
			if start > 1 && path[start-2].Runs == 0 {
				cut = path[start-2]
			}
			f.cure("cut the chain with mg.boundary(%s), so that it is called and not inlined", cut.Callee)
		}
		if head := path[len(path)-1].coldHead(); head != nil {
			r.cureColdPath(&f, head, c.kernel)
		}
		switch {
		case !c.kernel:
			f.cureWith("inline=budget", "which stops at its limits and leaves a call")
		case !recursive:
			f.cureWith(fmt.Sprint("inline.depth=", min(4*len(path), 1000)), "to let the whole chain in")
		case len(f.Cures) == 0:
			f.cure("write %s as a loop: a kernel cannot recurse", path[start].Fn)
		}
		findings = append(findings, f)
	}
	return findings
}

// kernelFirst ranks a kernel above other code, as it has the fewest cures.
func kernelFirst(a, b *code) int {
	if a.kernel == b.kernel {
		return 0
	} else if a.kernel {
		return 1
	}
	return -1
}

func (r *run) costOfBailouts(f *Finding, codes []*code) {
	var slow weight
	for _, same := range groupBy(codes, func(c *code) (int, bool) { return c.FnID, true }) {
		slow.add(r.unoptimized(same[0].FnID))
	}
	spent := compileTime(codes)
	f.costs(spent+slow.ns, "%s abandoned after %s; %s ran the ordinary way", plural(len(codes), "compile"), duration(spent), list(codes, (*code).name))
	f.Cost += r.share(", in tiers 0 and 1 for", slow)
}

// spending is how one compile used its budget.
type spending struct {
	*code
	starved []*call // that went without, those that run first
	head    *call   // the call that spent the most, with all that was inlined below it
	below   []*call
	spent   int
}

func totalCost(calls []*call) (cost int) {
	for _, c := range calls {
		cost += c.Cost
	}
	return cost
}

func totalRuns(calls []*call) (runs float64) {
	for _, c := range calls {
		runs += c.Runs
	}
	return runs
}

// spendingOf reports whether running out of budget did the code real harm, and how it came to.
func (r *run) spendingOf(c *code) (s spending, harmed bool) {
	s.code, s.starved = c, where(c.calls, func(c *call) bool { return c.Reason == overBudget })
	if len(s.starved) == 0 || c.abandoned("too-deep") {
		return s, false
	}
	running := where(s.starved, func(c *call) bool { return c.Runs > 0 })
	if len(running) > 0 {
		s.starved = running
	}
	inlined := where(c.calls, func(c *call) bool { return c.Inlined })
	headOf := func(c *call) *call { return cmp.Or(c.coldHead(), c.path()[0]) }
	for _, group := range groupBy(inlined, func(c *call) (trace.Place, bool) { return headOf(c).Place, true }) {
		if cost := totalCost(group); cost > s.spent {
			s.head, s.below, s.spent = headOf(group[0]), group, cost
		}
	}
	if c.kernel {
		return s, c.abandoned("call-left")
	}
	// Any large function runs out. It is news if cold code took the budget, or most calls went without.
	wasted := s.head != nil && s.head.Runs == 0 && 3*s.spent >= r.count("inline.budget")
	return s, c.compile != nil && len(running) > 0 && r.matters(c.weight) && (wasted || totalRuns(running) > totalRuns(inlined))
}

// describeSpending adds the causes and the cures of a budget that ran out.
func (r *run) describeSpending(f *Finding, s spending) {
	budget, recursive := r.count("inline.budget"), false
	if s.head != nil {
		f.causeAt(s.head.Place, "this call of %s took %d of inline.budget=%d, with all that it calls", s.head.Callee, s.spent, budget)
		path := slices.MaxFunc(s.below, func(a, b *call) int { return a.Depth - b.Depth }).path()
		if _, _, recursive = cycle(path); recursive || s.head.Runs == 0 {
			f.describePath(path[s.head.Depth-1:])
		}
	}
	f.cause("too little was left for %s", list(s.starved, func(c *call) string { return fmt.Sprintf("%s (line %d, size %d)", c.Callee, c.Line, c.Cost) }))
	switch {
	case s.head != nil && s.head.Runs == 0:
		if !s.kernel {
			f.cure("keep the path that never runs out of the budget with mg.boundary(%s)", s.head.Callee)
		}
		r.cureColdPath(f, s.head, s.kernel)
	case recursive && s.kernel:
		f.cure("write the recursion below %s as a loop: no budget is enough for it", s.head.Callee)
	case recursive && r.Options["inline"] != "budget":
		f.cureWith("inline=budget", "which limits recursion, and spends on the calls that run most")
	default:
		f.cureWith(fmt.Sprint("inline.budget=", min(2*(budget+totalCost(s.starved)), 100_000)), "at the price of longer compiles")
	}
}

func (r *run) budgetExhausted() (findings []Finding) {
	var harmed []spending
	for _, c := range r.codes {
		if s, ok := r.spendingOf(c); ok {
			harmed = append(harmed, s)
		}
	}
	for _, group := range groupBy(harmed, func(s spending) (trace.Place, bool) { return cmp.Or(s.head, s.starved[0]).Place, true }) {
		s := slices.MaxFunc(group, func(a, b spending) int { return cmp.Or(kernelFirst(a.code, b.code), a.samples-b.samples) })
		f := newFinding(BudgetExhausted, s.starved[0].Place, "%s ran out of inlining budget before %s", s.name(), list(s.starved, (*call).callee))
		r.describeSpending(&f, s)
		if s.kernel {
			f.cause("a kernel cannot make calls, so the compile was a call-left bailout")
			r.costOfBailouts(&f, where(r.codes, func(c *code) bool { return c.FnID == s.FnID && c.abandoned("call-left") }))
		} else {
			f.costs(s.ns, "%s left in place%s", plural(len(s.starved), "call"), r.share(", in code that took", s.weight))
		}
		findings = append(findings, f)
	}
	return findings
}

// cureRefusal suggests how a call that was refused for another reason than the budget can be inlined.
func (f *Finding) cureRefusal(c *call) {
	switch {
	case c.Reason == "recursive":
		f.cure("write %s as a loop: a kernel cannot recurse", c.Callee)
	case c.Reason == "boundary":
		f.cure("do not pass %s to mg.boundary, or call mg.deopt() before it if it is rarely needed", c.Callee)
	case c.Reason == "too big":
		f.cureWith(fmt.Sprint("inline.size=", c.Cost), "to let "+c.Callee+" in")
	case c.Reason == "too deep" || c.Reason == "cold" || strings.HasPrefix(c.Reason, "inline="):
		f.cureWith("inline=everything", "which inlines every known callee")
	case c.Reason == "argument count unknown":
		f.cure("pass %s a fixed number of arguments: put a last argument that is a call, or ..., in parentheses", c.Callee)
	default:
		f.cure("make this call always go to one function that has no goto into a loop, or call mg.deopt() before it if it is rarely needed")
	}
}
