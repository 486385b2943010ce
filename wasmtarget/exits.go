// The code that runs when a check fails.
//
// A function has hundreds of checks, and each must store a whole frame before it
// calls the host. Written out one by one, these exits would be most of the code,
// and most of the time it takes to compile. But neighbouring Spills differ in a
// slot or two. So the exits form a tree, after the end of the function's body:
//
//	check 1 stores a b c          $fail1: c -+
//	check 2 stores a b d    =>    $fail2: d -+-> $exit1: b -+
//	check 3 stores a e            $fail3: e ----------------+-> $exit0: a; call $host
//
// A check branches to its own leaf, which sets $request. Each node makes the
// stores that all the checks under it have in common, and its ancestors do not
// make, and goes on to its parent. The tree halves the list of Spills at each
// level, so a store that n Spills in a row share is emitted about log n times.

package wasmtarget

import (
	"cmp"
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

// worthSharing is how many stores a shared node must save. Wazero compiles a
// join about as slowly as that many stores.
const worthSharing = 16

// put is one store of a Spill.
type put struct {
	ir.Put
	value    ir.Value
	from, to int32 // every Spill in from..to-1 makes this same store
}

// spill is a Spill that some check uses.
type spill struct {
	value  ir.Value
	puts   []put      // by descending offset, so that the first one's bounds test serves all
	checks []ir.Value // those that use it
	held   int        // where its arguments begin in function.held
}

// exit is a node of the tree. A leaf is one check's.
type exit struct {
	label, parent int64
	check         ir.Value
	puts          []put
}

// check is what Locations needs to know about a Check.
type check struct {
	request  uint32
	from, to int // its Spill's part of function.held
}

// planExits returns the nodes of the tree, each before its parent.
func (e *emitter) planExits() []exit {
	stores := 0
	for _, n := range e.flow.line {
		for _, v := range e.instrsOf(n) {
			in := e.f.At(v)
			if in.Op != ir.Check {
				continue
			}
			if s := in.Args[1]; e.values[s].spill == 0 {
				e.spills = append(e.spills, spill{value: s, puts: e.putsOf(s), held: stores})
				e.values[s].spill = int32(len(e.spills))
				stores += len(e.f.At(s).Args)
			}
			e.spillOf(in).checks = append(e.spillOf(in).checks, v)
		}
	}
	if len(e.spills) == 0 {
		return nil
	}
	e.held = make([]instr, stores)
	for i := 1; i < len(e.spills); i++ {
		eachShared(e.spills[i-1].puts, e.spills[i].puts, func(p, q *put) { q.from = p.from })
	}
	for i := len(e.spills) - 1; i > 0; i-- {
		eachShared(e.spills[i-1].puts, e.spills[i].puts, func(p, q *put) { p.to = q.to })
	}
	t := exitTree{spills: e.spills}
	t.grow(0, int32(len(e.spills)), labelNone, func(put) bool { return false })
	return t.nodes
}

func (e *emitter) spillOf(check *ir.Instr) *spill { return &e.spills[e.values[check.Args[1]].spill-1] }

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
	shared int // how many nodes are not leaves
}

// grow adds the nodes for Spills from..to-1, under a parent that, with its
// ancestors, makes the stores for which made is true.
func (t *exitTree) grow(from, to int32, parent int64, made func(put) bool) {
	s := &t.spills[from]
	common := func(p put) bool { return p.from <= from && p.to >= to }
	var puts []put
	for _, p := range s.puts {
		if common(p) && !made(p) {
			puts = append(puts, p)
		}
	}
	users := int(to - from)
	if users == 1 {
		users = len(s.checks)
	}
	node := exit{label: parent, parent: parent}
	if parent == labelNone || len(puts)*(users-1) >= worthSharing {
		node.label, node.puts = label(labelExit, t.shared), puts
		made, puts = common, nil
		t.shared++
	}
	if to-from > 1 {
		t.grow(from, (from+to)/2, node.label, made)
		t.grow((from+to)/2, to, node.label, made)
	} else {
		for _, v := range s.checks {
			t.nodes = append(t.nodes, exit{label: label(labelFail, int(v)), parent: node.label, check: v, puts: puts})
		}
	}
	if node.label != parent {
		t.nodes = append(t.nodes, node)
	}
}

func (e *emitter) check(in *ir.Instr) {
	e.beforeCheck()
	e.condition(in.Args[0], false)
	e.add(opBrIf, label(labelFail, int(e.at)))

	// The exit's code comes much later, but it is here that its values are needed.
	s := e.spillOf(in)
	for i := range s.puts {
		e.held[s.held+i] = e.fetch(e.operand(s.value, i))
	}
	e.checks = append(e.checks, check{uint32(in.Aux), s.held, s.held + len(s.puts)})
}

func (e *emitter) emitExits(exits []exit) {
	for i, x := range exits {
		e.at = x.check
		e.add(opEnd, 0)
		if x.check != ir.None {
			e.add(opI32Const, int64(int32(e.f.At(x.check).Aux)))
			e.add(opLocalSet, localRequest)
		} else {
			e.afterJoin()
		}
		for _, p := range x.puts {
			e.add(opLocalGet, localBase)
			offset := e.offset(int64(p.Offset))
			e.code = append(e.code, e.locate(p.value))
			e.store(e.f.At(p.value).Type, p.Width, offset)
		}
		if x.parent == labelNone {
			e.add(opLocalGet, localRequest)
			e.add(opLocalGet, localBase)
			e.add(opI32Const, 0)
			e.add(opCall, funcHost)
			e.add(opReturn, 0)
		} else if exits[i+1].label != x.parent {
			e.add(opBr, x.parent)
		}
	}
}
