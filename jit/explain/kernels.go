// Findings about mg.offload: there was no kernel, or items did not stay in it.

package explain

import (
	"slices"

	"github.com/moonglass/moonglass/jit/trace"
)

// callLeft covers the kernels that failed with budget to spare.
func (r *run) callLeft() (findings []Finding) {
	for _, codes := range groupBy(r.codes, func(c *code) (int, bool) {
		_, starved := r.spendingOf(c)
		return c.FnID, c.abandoned("call-left") && !starved
	}) {
		c := codes[0]
		f := newFinding(CallLeft, c.Place, "%s was not compiled, as a call was left in it", c.name())
		f.cause("%s", c.bailout.Message)
		if left := where(c.calls, func(c *call) bool { return !c.Inlined }); len(left) > 0 {
			f.Place = left[0].Place
			f.cause("the inliner's reason for leaving %s was: %s", left[0].Callee, left[0].Reason)
			f.cureRefusal(left[0])
		} else {
			f.cure("move that call out of the offloaded function")
		}
		r.costOfBailouts(&f, codes)
		findings = append(findings, f)
	}
	return findings
}

func (r *run) offloadMainPath() (findings []Finding) {
	for _, runs := range groupBy(eventsOf[*trace.Offload](r), func(e *trace.Offload) (int, bool) { return e.FnID, true }) {
		// Only the last kernel is judged: those before it were replaced by better ones.
		c, items, left := r.code(runs[len(runs)-1].Code), 0, 0
		for _, e := range where(runs, func(e *trace.Offload) bool { return e.Code == c.id }) {
			items, left = items+e.Items, left+e.Deopts
		}
		if 2*left <= items || len(c.deopts) == 0 || slices.Contains(r.Stress, "deopt") {
			continue
		}
		d := slices.MaxFunc(c.deopts, func(a, b *trace.Deopt) int { return c.exits(a) - c.exits(b) })
		f := newFinding(OffloadMainPath, d.Place, "%d of %s left %s for the interpreter, so it is not worth offloading", left, plural(items, "item"), c.name())
		s, _ := r.spendingOf(c)
		i := slices.IndexFunc(c.calls, func(c *call) bool { return c.Place == d.Place && !c.Inlined })
		switch {
		case d.Reason == trace.ReasonNotInlined && i >= 0 && c.calls[i].Reason == overBudget:
			r.describeSpending(&f, s)
			f.cause("inline=or-deopt made a trap of each call that was left, and this one is on the main path")
		case d.Reason == trace.ReasonNotInlined && i >= 0:
			f.cause("inline=or-deopt made a trap of this call, which was not inlined (%s)", c.calls[i].Reason)
			f.cureRefusal(c.calls[i])
		case d.Reason == trace.ReasonForced:
			f.cure("call mg.deopt() only on a path that few items take")
		case d.Reason == trace.ReasonSlowPath:
			f.cause("a kernel has no Go functions and no slow paths: it can compute, and read, write and make tables")
			f.cure("do this before or after mg.offload, and keep the kernel to numbers and tables")
		default:
			f.cure("make the first items, which are profiled, like the rest, and define all that they need beforehand")
		}
		f.cause("%s left here (%s): %s", plural(c.exits(d), "item"), d.Reason, describeDeopt(d))
		slow := r.unoptimized(c.FnID)
		f.costs(c.spentNS+slow.ns, "%s of compiling, and then %s to rebuild and interpret", duration(c.spentNS), plural(left, "frame"))
		findings = append(findings, f)
	}
	return findings
}
