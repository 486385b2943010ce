package luagen

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
)

// rule is one way to write an expression or a statement: Lua with placeholders.
//
//	$int, $num, ...   a random expression of that kind
//	$a, $b, $c        a new name, the same throughout the rule
//	${one x y z}      one of the words
//	${var KIND}       a variable in scope
//	${set KIND}       a variable that may be assigned here
//	${let a KIND}     nothing, but brings $a (or a path like a.x) into scope
//	${fix a KIND}     the same, for a variable that nothing else may assign
//	${exit goto a}    nothing, but lets the blocks that follow leave this way
//	${dots}           "..." as a parameter
//	${enter}          nothing, but says that the rule has begun a function by itself
//	${block}          statements
//	${loop N}         statements that run up to N times, and may break
//	${func KIND}      the parameters and body of a function
//	${redo KIND}      the name of a function; the next func is fit to replace it
//	${result}         what the enclosing function may return
//	${effect}         nothing, but keeps the rule out of pure functions
type rule struct {
	weight int
	text   string
}

// variable is anything that rules can refer to by its kind.
type variable struct {
	text, kind string
	fixed      bool
	call       footprint // if it is a function
}

// footprint is what some code does when it runs.
type footprint struct {
	cost int    // in rules
	uses uint64 // a bit for each of the first variables in scope
}

// frame is the function being written.
type frame struct {
	first  int // its first variable
	pure   bool
	result string
	budget int    // how many more rules it may run
	trips  int    // how often the current statement runs in one call
	uses   uint64 // as in footprint
	focus  uint64 // if not 0, the only variables to choose from
}

type generator struct {
	*rand.Rand
	frame
	grammar map[string]kind
	scope   []variable
	names   int
	depth   int // of the expression
	nesting int // of the block

	last     footprint // of the function written last
	replaces int       // the variable that the next function replaces, or 0
}

const (
	maxDepth   = 4
	maxNesting = 3
)

// between returns a number from low to high.
func (g *generator) between(low, high int) int { return low + g.IntN(high-low+1) }

func (g *generator) name() string {
	g.names++
	return "v" + strconv.Itoa(g.names)
}

// choose expands a random one of the rules that can be used here. Every list has some.
func (g *generator) choose(rules []rule) string {
	total := 0
	for _, r := range rules {
		total += r.weight
	}
	for {
		i := 0
		for n := g.IntN(total); n >= rules[i].weight; i++ {
			n -= rules[i].weight
		}
		if g.allows(rules[i].text) {
			g.budget -= g.trips
			return g.expand(rules[i].text)
		}
	}
}

func (g *generator) allows(text string) bool {
	ok := true
	os.Expand(text, func(placeholder string) string {
		switch verb, argument, _ := strings.Cut(placeholder, " "); verb {
		case "var", "set", "redo":
			ok = ok && len(g.candidates(verb, argument)) > 0
		case "effect":
			ok = ok && !g.pure
		case "block", "loop", "func":
			ok = ok && g.nesting < maxNesting && g.budget > 8*g.trips
		}
		return ""
	})
	return ok
}

// candidates returns the places in scope of the variables that suit a placeholder.
func (g *generator) candidates(verb, kind string) []int {
	first := 0
	own := kind == "exit" || kind == "dots"
	if own || verb == "set" && g.pure {
		first = g.first
	}
	var found []int
	for i := first; i < len(g.scope); i++ {
		v := &g.scope[i]
		switch {
		case own && v.kind == "enter":
			found = nil
		case v.kind != kind, g.focus != 0 && g.focus&(1<<i) == 0:
		case verb == "var" && v.call.cost*g.trips <= max(g.budget, 0), verb != "var" && !v.fixed:
			found = append(found, i)
		}
	}
	return found
}

// pick leans towards the newest variables, so that values flow from one statement to the next.
func (g *generator) pick(verb, kind string) int {
	found := g.candidates(verb, kind)
	if len(found) == 0 {
		// An earlier part of the rule has spent the budget. The oldest function calls no other.
		return slices.IndexFunc(g.scope, func(v variable) bool { return v.kind == kind })
	}
	if g.IntN(2) == 0 {
		found = found[max(len(found)-3, 0):]
	}
	return found[g.IntN(len(found))]
}

func (g *generator) expand(text string) string {
	names := map[string]string{}
	name := func(path string) string {
		if names[path[:1]] == "" {
			names[path[:1]] = g.name()
		}
		return names[path[:1]] + path[1:]
	}
	return os.Expand(text, func(placeholder string) string {
		words := strings.Fields(placeholder)
		switch verb := words[0]; verb {
		case "a", "b", "c":
			return name(verb)
		case "let", "fix":
			g.declare(name(words[1]), words[2], verb == "fix")
			return ""
		case "dots":
			g.declare("...", "dots", true)
			return "..."
		case "exit":
			g.declare(words[1]+" "+name(words[2]), "exit", true)
			return ""
		default:
			return g.fill(verb, words[1:])
		}
	})
}

func (g *generator) declare(text, kind string, fixed bool) {
	v := variable{text: text, kind: kind, fixed: fixed}
	if g.grammar[kind].params != "" {
		v.call = g.last
	}
	g.scope = append(g.scope, v)
}

// fill gives the text of a placeholder that does not concern the rule's own names.
func (g *generator) fill(verb string, arguments []string) string {
	switch verb {
	case "one":
		return arguments[g.IntN(len(arguments))]
	case "var", "set":
		i := g.pick(verb, arguments[0])
		g.uses |= 1 << i
		g.run(g.scope[i].call)
		return g.scope[i].text
	case "redo":
		g.replaces = g.pick(verb, arguments[0])
		return g.scope[g.replaces].text
	case "block":
		return g.block(g.between(1, 3))
	case "loop":
		trips, _ := strconv.Atoi(arguments[0])
		return g.loop(trips)
	case "func":
		return g.function(arguments[0])
	case "result":
		return g.expression(g.result)
	case "enter":
		g.declare("", "enter", true)
		return ""
	case "effect":
		return ""
	}
	return g.expression(verb)
}

// run accounts for a call.
func (g *generator) run(call footprint) {
	g.budget -= call.cost * g.trips
	g.uses |= call.uses
}

func (g *generator) expression(name string) string {
	k := g.grammar[name]
	g.depth++
	defer func() { g.depth-- }()
	if len(k.nodes) == 0 || g.budget <= 0 || g.IntN(maxDepth+1) < g.depth {
		return g.choose(k.leaves)
	}
	return g.choose(k.nodes)
}

// statements writes up to n statements, and leaves their locals in scope.
func (g *generator) statements(n int) []string {
	var lines []string
	for i := 0; i < n && (i == 0 || g.budget > 0); i++ {
		outer := len(g.scope)
		line := g.choose(g.grammar["statement"].leaves)
		if !strings.HasPrefix(line, "local ") {
			g.scope = g.scope[:outer]
		}
		lines = append(lines, line)
	}
	return lines
}

// observe adds the variables from first on to the checksum. It leaves some out,
// since dead values and tables that never escape are worth testing too.
func (g *generator) observe(first int) []string {
	var lines []string
	for _, v := range g.scope[first:] {
		if format := g.grammar[v.kind].observe; format != "" && !g.pure && g.IntN(3) > 0 {
			g.budget -= 2 * g.trips
			lines = append(lines, fmt.Sprintf(format, v.text))
		}
	}
	return lines
}

func (g *generator) block(n int) string {
	outer := len(g.scope)
	g.nesting++
	lines := append(g.statements(n), g.observe(outer)...)
	g.nesting--
	g.scope = g.scope[:outer]
	return indent(lines)
}

func (g *generator) loop(trips int) string {
	g.declare("break", "exit", true)
	g.trips *= trips
	body := g.block(g.between(1, 3))
	g.trips /= trips
	g.scope = g.scope[:len(g.scope)-1]
	return body
}

// function writes a function that sees only the variables declared before it,
// or before the one that it replaces. So no calls can form a cycle.
func (g *generator) function(name string) string {
	k := g.grammar[name]
	outer, scope, depth := g.frame, g.scope, g.depth
	budget := min(g.between(k.budget/4, k.budget), outer.budget/outer.trips)
	if g.replaces > 0 {
		budget, g.scope, g.replaces = g.scope[g.replaces].call.cost, slices.Clone(g.scope[:g.replaces]), 0
	}
	g.frame, g.depth = frame{first: len(g.scope), pure: k.pure, result: k.result, budget: budget, trips: 1}, 0
	g.nesting++
	params := g.expand(k.params)
	g.budget /= 2 // keep half for the result
	lines := g.statements(g.between(k.statements/3, k.statements))
	lines = append(lines, g.observe(g.first)...)
	g.budget += budget / 2
	lines = append(lines, "return "+g.expression(k.result))
	g.nesting--
	g.last = footprint{max(budget-g.budget, 1), g.uses & (1<<g.first - 1)}
	g.frame, g.scope, g.depth = outer, scope, depth
	if k.runsOnce {
		g.run(g.last)
	}
	return params + indent(lines) + "end"
}

func indent(lines []string) string {
	return strings.ReplaceAll("\n"+strings.Join(lines, "\n"), "\n", "\n  ") + "\n"
}
