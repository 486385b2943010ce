package luagen

import (
	"fmt"
	"strings"
)

// stepBudget limits the work in one pass through an act's loop.
const stepBudget = 240

// event is what happens at one step of an act.
type event struct {
	step  int
	lines []string
}

// driver plays an act to its last step. An error or a return ends the call of
// act, which is then called again. The step moves on even if it fails at once.
const driver = `while step < last do
  local before = step
  %s
  if step == before then step = step + 1 end
  tick()
end`

// act writes a function with a hot loop, its changes, and the code that runs it.
func (g *generator) act(number int) string {
	outer, first := g.frame, len(g.scope)
	g.frame = frame{first: first, result: "nums", budget: stepBudget / 4, trips: 1}
	before := []string{g.expand("local $a, $b, $c = $digit, $plain, $digit${let a int}${let b num}${let c val}")}
	before = append(before, g.statements(g.IntN(3))...)
	after := g.observe(first)

	g.declare("i", "int", true)
	g.budget, g.uses = stepBudget, 0
	var step []string
	if g.IntN(3) > 0 {
		step = append(step, g.choose([]rule{
			{2, "mix(${var proc}($obj, $num))"}, {1, "mix(${var fn}($num, $int))"}, {1, "mix($num)"},
		}))
	}
	step = append(step, "do"+g.block(g.between(3, 8))+"end", "tick()")

	// Changes written into the loop can reach its locals. Those that tick
	// makes cannot, but come without a cold branch to warn the compiler.
	inline := g.IntN(3) == 0
	if !inline {
		g.scope = g.scope[:first]
	}
	g.budget, g.focus = unlimited, g.uses
	events, last := g.schedule()
	g.frame, g.scope = outer, g.scope[:first]

	lines := []string{fmt.Sprintf("local last = %d", last), "rehearse(last)"}
	var branches []string
	for _, e := range events {
		if inline {
			branches = append(branches, fmt.Sprintf("if i == %d then%s", e.step, indent(e.lines)))
		} else {
			lines = append(lines, fmt.Sprintf("at(%d, function()%send)", e.step, indent(e.lines)))
		}
	}
	if inline {
		step = append([]string{strings.Join(branches, "else") + "end"}, step...)
	}
	loop := g.choose([]rule{
		{3, "for i = step + 1, last do\n  step = i"},
		{1, "while step < last do\n  step = step + 1\n  local i = step"},
	}) + indent(step) + "end"
	run := g.choose([]rule{
		{3, "settle(pcall(act))"},
		{1, "local co = coroutine.create(act)\n  repeat settle(coroutine.resume(co)) until coroutine.status(co) == \"dead\""},
	})
	return "do" + indent(append(lines,
		"local function act()"+indent(append(append(before, loop), after...))+"end",
		fmt.Sprintf(driver, run),
		fmt.Sprintf(`report("act %d")`, number),
	)) + "end"
}

// schedule writes an act's changes, far enough apart for the code to be
// compiled again, and returns them with the act's last step.
func (g *generator) schedule() (events []event, step int) {
	step = g.between(100, 300)
	add := func(pause int, lines ...string) {
		events = append(events, event{step, lines})
		step += pause
	}
	for range g.between(3, 5) {
		lines := []string{`report("change")`}
		for range g.between(1, 4) {
			lines = append(lines, g.expression("change"))
		}
		add(g.between(20, 70), lines...)

		all := faults()
		fault := all[g.IntN(len(all))]
		if victim := "${set " + fault.kind + "}"; g.IntN(2) == 0 && g.allows(victim) {
			victim, saved := g.expand(victim), "config."+g.name()
			add(g.between(1, 6), fmt.Sprintf("%s, %s = %[2]s, %s", saved, victim, g.expand(fault.value)))
			add(g.between(10, 40), fmt.Sprintf("%s = %s or %[1]s", victim, saved))
		}
	}
	return events, step
}
