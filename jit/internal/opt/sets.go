package opt

// The values that an instruction can have.
//
// Tags and conditions are small numbers, so a few bits can list every value
// that one may take. This is Wegman and Zadeck's conditional constant
// propagation over such sets. It is optimistic: a set starts empty and a block
// starts unreached, and both grow only on evidence. That is what breaks circles
// like this one, where the tag is an integer because it always was:
//
//	b1: v1 = Phi integer, v3
//	    v2 = HasTag v1 tags=integer
//	    Branch v2 -> b2, b3          ; b3 is never reached,
//	b4: v3 = Phi integer, float      ; so float never arrives

import (
	"math/bits"
	"slices"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/ir"
)

// valueSet has a bit for each number below heap.NumTags, and one for all the others.
type valueSet uint32

const (
	zero     valueSet = 1 << 0
	one      valueSet = 1 << 1
	boolean           = zero | one
	anyTag            = valueSet(heap.AnyTag)
	large    valueSet = 1 << heap.NumTags
	anything          = anyTag | large

	booleanTags = valueSet(heap.Booleans)
)

func setOf(n int64) valueSet { return 1 << min(uint64(n), uint64(heap.NumTags)) }

func (s valueSet) within(other valueSet) bool { return s&^other == 0 }

// only returns the set's number, if it has exactly one.
func (s valueSet) only() (int64, bool) {
	return int64(bits.TrailingZeros32(uint32(s))), s != large && bits.OnesCount32(uint32(s)) == 1
}

// choose returns the outcomes of a choice that depends on whether s is 0.
func (s valueSet) choose(ifTrue, ifFalse valueSet) (result valueSet) {
	if s&^zero != 0 {
		result |= ifTrue
	}
	if s&zero != 0 {
		result |= ifFalse
	}
	return result
}

// passing returns the values that pass a HasTag or a GuardTag. Its argument is
// a tag, so the question of large values does not arise.
func passing(in *ir.Instr) valueSet { return valueSet(in.Aux)&anyTag | large }

// valueSets says what each value can be, wherever it is used.
type valueSets struct {
	g    *graph
	sets []valueSet
}

func (s valueSets) found() bool { return s.sets != nil }

func (s valueSets) of(v ir.Value) valueSet {
	v = s.g.resolve(v)
	if in := s.g.At(v); in.Op == ir.Const && in.Type != ir.F64 {
		return setOf(in.Aux)
	} else if in.Op == ir.Const || int(v) >= len(s.sets) {
		return anything
	}
	return s.sets[v]
}

// maxSetRounds bounds the passes over a function. Then its loops are assumed to do the worst.
const maxSetRounds = 6

// propagation is the search for a function's value sets.
type propagation struct {
	valueSets
	exits []valueSet // of a block: its branch's condition; empty until it is reached
}

// possibleValues finds the sets, and keeps them in space if it is large enough.
func (g *graph) possibleValues(space []valueSet) valueSets {
	space = append(space[:0], make([]valueSet, len(g.Instrs))...)
	p := propagation{valueSets{g, space}, make([]valueSet, len(g.Blocks))}
	nest := g.loops()
	for round, again := 1, true; again; round++ {
		for _, b := range nest.Dom.Order {
			p.block(b)
		}
		again = false
		for _, loop := range nest.Loops {
			for _, v := range g.phis(loop.Header) {
				old := p.sets[v]
				if round == maxSetRounds {
					p.sets[v] = anything
				} else if g.op(v) == ir.Phi {
					p.phi(v)
				}
				again = again || p.sets[v] != old && g.op(v) == ir.Phi
			}
		}
	}
	return p.valueSets
}

func (p propagation) taken(from, to ir.BlockID) bool {
	succs := p.g.Blocks[from].Succs
	return p.exits[from]&^zero != 0 && succs[0] == to || p.exits[from]&zero != 0 && succs[1] == to
}

func (p propagation) block(b ir.BlockID) {
	block := &p.g.Blocks[b]
	if b != 0 && !slices.ContainsFunc(block.Preds, func(from ir.BlockID) bool { return p.taken(from, b) }) {
		return
	}
	p.exits[b] = one
	for _, v := range block.Instrs {
		switch in := p.g.At(v); {
		case in.Op == ir.Branch:
			p.exits[b] = p.of(in.Args[0])
		case in.Type != ir.I32:
			p.sets[v] = anything
		case in.Op == ir.Phi:
			p.phi(v)
		default:
			p.sets[v] = p.evaluate(in)
		}
	}
}

func (p propagation) phi(v ir.Value) {
	in := p.g.At(v)
	for i, from := range p.g.Blocks[in.Block].Preds {
		if p.taken(from, in.Block) {
			p.sets[v] |= p.of(in.Args[i])
		}
	}
	// Only tags and conditions are worth another trip around a loop.
	if p.sets[v]&large != 0 && p.g.loops().Of[in.Block] != nil {
		p.sets[v] = anything
	}
}

func (s valueSets) evaluate(in *ir.Instr) valueSet {
	switch in.Op {
	case ir.ReadTag, ir.StackTag:
		return anyTag
	case ir.Lt, ir.Le, ir.Below, ir.BelowEq, ir.FEq, ir.FNe, ir.FLt, ir.FLe:
		return boolean
	case ir.BoolTag:
		return s.of(in.Args[0]).choose(setOf(int64(heap.TagTrue)), setOf(int64(heap.TagFalse)))
	case ir.Select:
		return s.of(in.Args[0]).choose(s.of(in.Args[1]), s.of(in.Args[2]))
	case ir.HasTag:
		return membership(s.of(in.Args[0]), valueSet(in.Aux))
	case ir.Eq:
		return equality(s.of(in.Args[0]), s.of(in.Args[1]))
	case ir.Ne:
		return equality(s.of(in.Args[0]), s.of(in.Args[1])).choose(zero, one)
	case ir.And, ir.Or, ir.Xor:
		if x, y := s.of(in.Args[0]), s.of(in.Args[1]); (x | y).within(boolean) {
			return logic(in.Op, x, y)
		}
	}
	return anything
}

func membership(s, tags valueSet) (result valueSet) {
	if s&(tags|large) != 0 {
		result |= one
	}
	if s&^tags != 0 {
		result |= zero
	}
	return result
}

func equality(x, y valueSet) valueSet {
	if _, known := x.only(); known && x == y {
		return one
	}
	if x&y == 0 {
		return zero
	}
	return boolean
}

func logic(op ir.Op, x, y valueSet) valueSet {
	switch op {
	case ir.And:
		return x.choose(y, zero)
	case ir.Or:
		return x.choose(one, y)
	}
	return x.choose(y.choose(zero, one), y)
}
