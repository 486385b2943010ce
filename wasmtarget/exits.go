// The code that runs when a check fails.
//
// A function has hundreds of checks, and each must store a whole frame before it
// calls the host. Written out one by one, these exits would be most of the code,
// and most of the time it takes to compile. But neighbouring Spills differ in a
// slot or two. So the exits form a tree, after the end of the function's body:
//
//	Spill 1: a b c            exit 1: c -+
//	Spill 2: a b d     =>     exit 2: d -+-> b -+
//	Spill 3: a e              exit 3: e --------+-> a; call $host; return
//
// A check sets $request and branches to its Spill's leaf. Each node makes the
// stores that all the Spills under it have in common, and its ancestors do not
// make, and goes on to its parent. The tree halves the list of Spills at each
// level, so a store that n Spills in a row share is emitted about log n times.

package wasmtarget

import (
	"cmp"
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

// worthSharing is how many stores a shared node must save to pay for its join.
var worthSharing = 4

// put is one store of a Spill.
type put struct {
	ir.Put
	value    ir.Value
	from, to int32 // every Spill in from..to-1 makes this same store
}

// spill is a Spill that some check uses.
type spill struct {
	value ir.Value
	puts  []put // by descending offset, so that the first one's bounds test serves all
	exit  int   // the node that its checks branch to
	held  int   // where its arguments begin in function.held
}

// exit is a node of the tree.
type exit struct {
	id, parent int
	at         ir.Value
	puts       []put
}

// check is what Locations needs to know about a Check.
type check struct {
	request  uint32
	from, to int // its Spill's part of function.held
}

// planExits returns the nodes of the tree, each before its parent.
func (e *emitter) planExits() []exit {
	for _, n := range e.flow.line {
		for _, v := range e.instrsOf(n) {
			if in := e.f.At(v); in.Op == ir.Check && e.values[in.Args[1]].exit == 0 {
				e.spills = append(e.spills, spill{value: in.Args[1], puts: e.putsOf(in.Args[1]), held: -1})
				e.values[in.Args[1]].exit = int32(len(e.spills))
			}
		}
	}
	if len(e.spills) == 0 {
		return nil
	}
	for i := 1; i < len(e.spills); i++ {
		eachShared(e.spills[i-1].puts, e.spills[i].puts, func(p, q *put) { q.from = p.from })
	}
	for i := len(e.spills) - 1; i > 0; i-- {
		eachShared(e.spills[i-1].puts, e.spills[i].puts, func(p, q *put) { p.to = q.to })
	}
	t := exitTree{spills: e.spills}
	t.grow(0, int32(len(e.spills)), -1, func(put) bool { return false })
	return t.nodes
}

// putsOf returns the stores of v, which will be the next of e.spills.
func (e *emitter) putsOf(v ir.Value) []put {
	in, n := e.f.At(v), int32(len(e.spills))
	puts := make([]put, len(in.Args))
	for i := range in.Args {
		puts[len(puts)-1-i] = put{e.f.Stores[in.Info][i], e.operand(v, i), n, n + 1}
	}
	slices.SortFunc(puts, func(p, q put) int { return cmp.Compare(q.Offset, p.Offset) })
	return puts
}

// eachShared visits the stores that are in both sorted lists.
func eachShared(a, b []put, visit func(p, q *put)) {
	for len(a) > 0 && len(b) > 0 {
		p, q := &a[0], &b[0]
		if p.Put == q.Put && p.value == q.value {
			visit(p, q)
		}
		if p.Offset >= q.Offset {
			a = a[1:]
		}
		if q.Offset >= p.Offset {
			b = b[1:]
		}
	}
}

type exitTree struct {
	spills []spill
	nodes  []exit
	ids    int
}

// grow adds the nodes for Spills from..to-1, under a parent that, with its
// ancestors, makes the stores for which made is true.
func (t *exitTree) grow(from, to int32, parent int, made func(put) bool) {
	common := func(p put) bool { return p.from <= from && p.to >= to }
	node := exit{id: parent, parent: parent}
	for _, p := range t.spills[from].puts {
		if common(p) && !made(p) {
			node.puts = append(node.puts, p)
		}
	}
	leaf := to-from == 1
	if parent < 0 || leaf && len(node.puts) > 0 || len(node.puts)*int(to-from-1) >= worthSharing {
		node.id, made = t.ids, common
		t.ids++
	}
	if leaf {
		node.at, t.spills[from].exit = t.spills[from].value, node.id
	} else {
		t.grow(from, (from+to)/2, node.id, made)
		t.grow((from+to)/2, to, node.id, made)
	}
	if node.id != parent {
		t.nodes = append(t.nodes, node)
	}
}

func (e *emitter) check(in *ir.Instr) {
	e.beforeCheck()
	s := &e.spills[e.values[in.Args[1]].exit-1]
	e.add(opI32Const, int64(int32(in.Aux)))
	e.add(opLocalSet, localRequest)
	e.condition(in.Args[0], false)
	e.add(opBrIf, label(labelExit, s.exit))

	// The exit's code comes much later, but it is here that its values are needed.
	first := s.held < 0
	if first {
		s.held = len(e.held)
	}
	for i := range s.puts {
		if get := e.fetch(e.operand(s.value, i)); first {
			e.held = append(e.held, get)
		}
	}
	e.function.checks = append(e.function.checks, check{uint32(in.Aux), s.held, s.held + len(s.puts)})
}

func (e *emitter) emitExits(exits []exit) {
	for i, x := range exits {
		e.at = x.at
		e.add(opEnd, 0)
		for _, p := range x.puts {
			e.add(opLocalGet, localBase)
			offset := e.offset(int64(p.Offset))
			e.code = append(e.code, e.locate(p.value))
			e.store(e.f.At(p.value).Type, p.Width, offset)
		}
		if x.parent < 0 {
			e.add(opLocalGet, localRequest)
			e.add(opLocalGet, localBase)
			e.add(opI32Const, 0)
			e.add(opCall, funcHost)
			e.add(opReturn, 0)
		} else if exits[i+1].id != x.parent {
			e.add(opBr, label(labelExit, x.parent))
		}
	}
}
