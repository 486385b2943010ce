// From a control-flow graph to nested scopes.
//
// Wasm has no goto. A branch either leaves a block, landing just after its end,
// or repeats a loop. That is enough if we put the graph's nodes in a line where
// every edge goes forward, except those to the head of a loop, and every loop is
// in one piece. Then a node that is branched to gets a block that ends just
// before it, and that begins before the first such branch:
//
//	b0: Branch b1, b2         block $b3
//	b1: Jump b3                 block $b2
//	b2: Jump b3        =>         b0; br_if $b2; b1; br $b3
//	b3: Return                  end; b2
//	                          end; b3
//
// The line comes from strongly connected components. In topological order each
// is a single node or a loop. Without the edges back to its head, a loop's body
// falls into smaller components, and so on inward. In a reducible graph the head
// dominates the loop, and this is the usual loop tree.
//
// A component with several ways in has no such head, and tier 1 makes these all
// the time, since it can be entered at an inner loop. We give it a head: a chain
// of tests of the local $target, which those edges set to the block they want.
// Edges inside the component stay as they are, except those back to its main
// entrance, which the chain tests first. So an outer loop pays one comparison
// per turn, and the innermost loops pay nothing.

package wasmtarget

import (
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

// node is a block of the IR, or one test in a chain.
type node struct {
	id    int // the block's own, or a number after all the blocks'
	test  bool
	cold  bool
	out   []edge
	in    []*edge // may hold edges that have since been sent elsewhere
	pos   int     // its place in the line
	first int     // the place of the first node that branches forward to it, or -1
	last  int     // if it heads a loop, the place of the loop's last node; else -1
	joins int     // how many edges end here
	opens []instr // the scopes that begin before it, innermost first

	component  int
	index, low int // of Tarjan's algorithm; index is 0 until it is visited
}

// edge is a way from one node to the next.
type edge struct {
	from, to *node
	wants    *node // the block that it stands for; not to, if it goes by way of tests
	pred     int   // its index in that block's Preds, or -1 if it comes from a test
}

// flow is a function's nodes, in the order in which they are emitted.
type flow struct {
	line       []*node
	nodes      int
	components int
}

func newFlow(f *ir.Func) *flow {
	fl := &flow{nodes: len(f.Blocks)}
	start := &node{out: make([]edge, 1)}
	entry := reachable(f)
	start.link(0, entry, -1)
	entry.joins++
	fl.arrange(entry, nil)
	fl.nest()
	return fl
}

// reachable builds the nodes that the entry block leads to, and returns its own.
func reachable(f *ir.Func) *node {
	nodes := make([]node, len(f.Blocks))
	edges := make([]edge, 2*len(f.Blocks))
	for work := []ir.BlockID{0}; len(work) > 0; {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		if n := &nodes[b]; n.out == nil {
			n.id, n.cold = int(b), f.Blocks[b].Cold
			n.out = edges[2*b:][:len(f.Blocks[b].Succs)]
			work = append(work, f.Blocks[b].Succs...)
		}
	}
	for b := range f.Blocks {
		for pred, p := range f.Blocks[b].Preds {
			for i, e := range nodes[p].out {
				if e.to == nil && int(f.Blocks[p].Succs[i]) == b {
					nodes[p].link(i, &nodes[b], pred)
					break
				}
			}
		}
	}
	return &nodes[0]
}

func (n *node) link(i int, to *node, pred int) {
	n.out[i] = edge{from: n, to: to, wants: to, pred: pred}
	to.in = append(to.in, &n.out[i])
}

// arrange lines up the component that begins at root, ignoring edges to head.
func (fl *flow) arrange(root, head *node) {
	s := search{flow: fl, within: root.component, head: head}
	s.visit(root)
	for _, members := range slices.Backward(s.found) {
		n := members[0]
		repeats := n != head && slices.ContainsFunc(n.out, func(e edge) bool { return e.to == n })
		if len(members) == 1 && !repeats {
			n.pos, n.first, n.last = len(fl.line), -1, -1
			fl.line = append(fl.line, n)
			continue
		}
		n = fl.headOf(members)
		fl.arrange(n, n)
		n.last = len(fl.line) - 1
	}
}

// search is Tarjan's algorithm, which finds components in reverse topological order.
type search struct {
	*flow
	within  int
	head    *node
	visited int
	stack   []*node
	members []*node // backing store for found
	found   [][]*node
}

func (s *search) visit(n *node) {
	s.visited++
	n.index, n.low = s.visited, s.visited
	depth := len(s.stack)
	s.stack = append(s.stack, n)
	// What is visited first ends up last in the line.
	coldFirst := len(n.out) == 2 && n.out[0].to.cold && !n.out[1].to.cold
	for i := range n.out {
		if !coldFirst {
			i = len(n.out) - 1 - i
		}
		next := n.out[i].to
		if next.component != s.within || next == s.head {
			continue
		}
		if next.index == 0 {
			s.visit(next)
		}
		if next.component == s.within {
			n.low = min(n.low, next.low)
		}
	}
	if n.low < n.index {
		return
	}
	s.components++
	for _, m := range s.stack[depth:] {
		m.component, m.index = s.components, 0
	}
	start := len(s.members)
	s.members = append(s.members, s.stack[depth:]...)
	s.found = append(s.found, s.members[start:])
	s.stack = s.stack[:depth]
}

// headOf returns the one node by which a loop is entered, making it if need be.
func (fl *flow) headOf(members []*node) *node {
	var entrances []*node
	most := 0
	for _, n := range members {
		ways := 0
		for _, e := range n.in {
			if e.to == n && e.from.component != n.component {
				ways++
			}
		}
		if ways == 0 {
			continue
		}
		entrances = append(entrances, n)
		// The program's own way into an outer loop comes on top of the way that
		// tier 1 adds to every loop, so the main entrance has the most.
		if ways > most || ways == most && n.id < entrances[0].id {
			most = ways
			entrances[0], entrances[len(entrances)-1] = n, entrances[0]
		}
	}
	if len(entrances) == 1 {
		return entrances[0]
	}

	tests := make([]node, len(entrances)-1)
	for i, n := range entrances {
		for _, e := range n.in {
			if e.to == n && (i == 0 || e.from.component != n.component) {
				e.to = &tests[0]
			}
		}
	}
	for i := range tests {
		t := &tests[i]
		t.id, t.test, t.cold, t.component = fl.nodes, true, i > 0, members[0].component
		fl.nodes++
		t.out = make([]edge, 2)
		t.link(0, entrances[i], -1)
		if i+1 < len(tests) {
			t.link(1, &tests[i+1], -1)
		} else {
			t.link(1, entrances[i+1], -1)
		}
	}
	return &tests[0]
}

// side returns which of a two-way node's edges is taken by branching; code for
// the other follows the branch. Wazero lays out, and gives registers to, what
// follows first, so that should be the hot edge, or the one that stays in a loop.
func (n *node) side() int {
	a, b := n.out[0].to, n.out[1].to
	if a.cold != b.cold && a.cold || a.cold == b.cold && a.pos > b.pos {
		return 0
	}
	return 1
}

// nest decides which scopes there are, and where each begins.
func (fl *flow) nest() {
	for _, n := range fl.line {
		for i, e := range n.out {
			e.to.joins++
			branches := e.to.pos > n.pos+1 || len(n.out) == 2 && i == n.side()
			if branches && e.to.pos > n.pos && e.to.first < 0 {
				e.to.first = n.pos
			}
		}
	}

	// Scopes are added in the order in which they end. One that would begin in
	// the middle of an earlier one begins before it instead.
	type span struct{ first, last int }
	var outermost []span
	add := func(s span, open instr) {
		for len(outermost) > 0 && outermost[len(outermost)-1].last >= s.first {
			s.first = min(s.first, outermost[len(outermost)-1].first)
			outermost = outermost[:len(outermost)-1]
		}
		outermost = append(outermost, s)
		fl.line[s.first].opens = append(fl.line[s.first].opens, open)
	}
	var loops []*node
	for _, n := range fl.line {
		if n.first >= 0 {
			add(span{n.first, n.pos - 1}, instr{op: opBlock, imm: label(labelBlock, n.id)})
		}
		if n.last >= 0 {
			loops = append(loops, n)
		}
		for len(loops) > 0 && loops[len(loops)-1].last == n.pos {
			head := loops[len(loops)-1]
			loops = loops[:len(loops)-1]
			add(span{head.pos, n.pos}, instr{op: opLoop, imm: label(labelLoop, head.id)})
		}
	}
}
