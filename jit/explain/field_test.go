// The five field cases, each in two programs of one form.

package explain_test

import (
	"strings"
	"testing"

	"github.com/moonglass/moonglass/jit/explain"
	"github.com/moonglass/moonglass/jit/trace"
)

func TestTheDeoptNobodyCouldExplain(t *testing.T) {
	d := load(t, "unloaded").with("prune=off").run().finds(explain.Unloaded,
		"unloaded.lua:3:24", "global report_negative", "lived for", "no feedback in hypot had changed", "reprofile: the code is thrown away")
	if lost := eventsOf[*trace.Invalidate](d.outcome, nil); len(lost) != 1 || lost[0].By != nil {
		t.Errorf("the trap should be the only cause of invalidation: %v", lost)
	}
	d.curedBy("define report_negative before hypot", "--[[early]]", "function report_negative(a) return -a end")
	load(t, "unloaded").run().healthy() // pruned, it is one more path that had not run

	load(t, "unloaded_2").with("prune=off").run().finds(explain.Unloaded, "unloaded_2.lua:6:5", "global Audit").
		curedBy("define Audit before Account:withdraw", "--[[early]]", "Audit = {overdrafts = 0}")
}

func TestTheErrorPathThatAteTheBudget(t *testing.T) {
	const limits = "prune=off inline.budget=200 inline.depth=100 "
	for _, c := range []struct{ name, spender, starved string }{{"budget", "RangeError.new", "equals"}, {"budget_2", "complain", "blend"}} {
		t.Run(c.name, func(t *testing.T) {
			load(t, c.name).with(limits + "inline=everything").run().healthy().offloaded(0)

			defined := load(t, c.name, "defined")
			blame := []string{"this call of " + c.spender + " took", "too little was left for " + c.starved, "never run", "round and round"}
			d := defined.with(limits+"inline=everything").run().finds(explain.BudgetExhausted, blame...).curedByItsOptions()
			d.bailout("call-left")
			d.curedBy("mg.deopt() at the head", "--[[head]]", "mg.deopt()").offloaded(0)

			d = defined.with(limits+"inline=or-deopt").run().finds(explain.OffloadMainPath, blame...).curedByItsOptions()
			d.offloaded(eventsOf[*trace.Offload](d.outcome, nil)[0].Items)
			d.curedBy("mg.deopt() at the head", "--[[head]]", "mg.deopt()").offloaded(0)

			defined.run().healthy().offloaded(0)

			// With the other limit first, it is the fourth case.
			defined.with(limits + "inline=everything inline.depth=6").run().finds(explain.TooDeep)
		})
	}
}

func TestLoopsInARow(t *testing.T) {
	for name, loops := range map[string]int{"churn": 72, "churn_2": 7} {
		t.Run(name, func(t *testing.T) {
			d := load(t, name, "2100").with("osr=discard").run().finds(explain.OSRChurn, "unreached deopt", "of compiling in tier 1")
			baselines := func(o outcome) int {
				return len(eventsOf(o, func(e *trace.Compile) bool { return e.FnID == d.finding.FnID && e.Tier == 1 }))
			}
			if n, traps := baselines(d.outcome), len(d.deopts(trace.ReasonUnreached)); n != loops || traps != loops {
				t.Errorf("%d loops had %d tier 1 compiles and %d traps", loops, n, traps)
			}
			kept := d.with(d.finding.Cures[0].Options[0]).run().healthy()
			if n, traps := baselines(kept), len(kept.deopts(trace.ReasonUnreached)); n != 1 || traps != 0 {
				t.Errorf("osr=keep had %d tier 1 compiles and %d traps", n, traps)
			}
			twin := load(t, name, "400").with("osr=discard").run().healthy()
			if entered := eventsOf[*trace.OSR](twin, nil); len(entered) > 0 {
				t.Errorf("the twin has %d OSR entries", len(entered))
			}
		})
	}
}

func TestTooDeepWithNoRecursionInSight(t *testing.T) {
	const options = "inline=everything prune=off inline.budget=5000 inline.depth=30"
	load(t, "deep", "plain").with(options).run().healthy().offloaded(0)
	for _, c := range []struct{ name, formatter, lookUp string }{{"deep", "format_message", "find_resource"}, {"deep_2", "translate", "Locale.resolve"}} {
		t.Run(c.name, func(t *testing.T) {
			chain := []string{"never run", "calls " + c.formatter, c.formatter + " calls " + c.lookUp, "round and round"}
			boundary := "mg.boundary(" + c.formatter + ")"
			load(t, c.name, "loop").with(options).run().finds(explain.TooDeep, chain...).curedByItsOptions().
				curedBy(boundary, "--[[boundary]]", boundary)

			d := load(t, c.name, "kernel").with(options).run().finds(explain.TooDeep, chain...).curedByItsOptions()
			if first := d.bailout("too-deep").Callees[0]; first.Fn != c.lookUp || first.Count < 10 {
				t.Errorf("the most frequent callee is %v", first)
			}
			d.curedBy("mg.deopt() at the head", "--[[head]]", "mg.deopt()").offloaded(0)
			d.edit("--[[boundary]]", boundary).run().finds(explain.CallLeft, "boundary")
		})
	}
}

func TestTheExceptionEdge(t *testing.T) {
	load(t, "edge_2").run().finds(explain.ExceptionEdge, "edge_2.lua:2:", "never thrown").curedByItsOptions()

	p := load(t, "edge")
	p.run().finds(explain.ExceptionEdge, "edge.lua:7:28", "the next compile has the edge").curedByItsOptions()

	// The last call throws. It ends in tier 2, as the error was handled there.
	o := p.edit("print(sum)", "print(tier)").execute()
	compiles := eventsOf(o, func(e *trace.Compile) bool { return e.Fn == "a" && e.Tier == 2 })
	if o.output != "2\n" || len(o.deopts(trace.ReasonException)) != 1 || len(compiles) < 2 {
		t.Fatalf("it ended in tier %s after %d exception deopts and %d compiles", o.output, len(o.deopts(trace.ReasonException)), len(compiles))
	}
	without, with := compiles[0].Code, compiles[len(compiles)-1].Code
	if strings.Contains(o.listing(without, "ir"), "CurrentThread") || !strings.Contains(o.listing(with, "ir"), "CurrentThread") {
		t.Error("only the code with an edge should read the current thread")
	}
	if asm := o.listing(with, "asm"); !strings.Contains(asm, "r14") {
		t.Errorf("amd64 should have the thread in a register:\n%s", asm)
	}
	if wat := o.listing(with, "wat"); !strings.Contains(wat, "(param $thread") || !strings.Contains(wat, "local.get $thread") {
		t.Errorf("wasm should take the thread as a parameter:\n%s", wat)
	}
}
