package opt

// Redundant guard elimination.
//
// A guard proves its fact for all the code that it dominates, and so does the
// arm of a branch. A second test of the same fact can only go one way:
//
//	v2 = GuardTag v1 tags=table          v2 = GuardTag v1 tags=table
//	v3 = GuardTag v1 tags=table    =>    v4 = AsRef v0, v2
//	v4 = AsRef v0, v3
//
// The facts are about SSA values, which never change, so nothing ends them. A
// table's shape can change, but then it is read again, and it is forward.go that
// decides whether two reads give the same value.
//
// The users of a removed guard are handed to its proof: the earlier guard, or a
// Pin if it took a branch or several facts together.

import (
	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/ir"
)

// fact is what one test says about one value.
type fact struct {
	value    ir.Value
	own, all valueSet // what it can be by this test alone, and with the earlier ones
	equals   ir.Value // the constant that this test shows it to be, or None
	earlier  int32    // the fact before this about the same value, or 0
	source
}

// source is where a fact becomes true: after a guard, or with no guard, at the
// start of a block.
type source struct {
	guard ir.Value
	block ir.BlockID
}

// claim says that a value is in a set or, if equals is not None, that it is that constant.
type claim struct {
	value  ir.Value
	set    valueSet
	equals ir.Value
}

type prover struct {
	*graph
	sets     valueSets
	facts    []fact             // a stack, which follows the dominator tree
	latest   perValue[int32]    // each value's newest fact
	incoming perValue[valueSet] // of a phi: what its inputs could be on their edges
	shared   perValue[ir.Value] // of a phi: the constant that they all were, or the phi
	pins     []ir.Value         // the Pin made at the start of each block
	checked  numbering          // bounds checks
	decided  []decision
}

type decision struct {
	block ir.BlockID
	taken bool
}

func eliminateGuards(g *graph) {
	p := prover{
		graph: g, sets: g.sets, facts: make([]fact, 1, 64),
		latest: newTable[int32](g), incoming: newTable[valueSet](g), shared: newTable[ir.Value](g),
		pins: make([]ir.Value, len(g.Blocks)), checked: newNumbering(g, len(g.Guards)),
	}
	if !p.sets.found() {
		p.sets = g.possibleValues(nil)
	}
	g.walkDominators(p.enter, p.leave)
	g.walkedAll()
	g.commit()
	for _, d := range p.decided {
		g.decideBranch(d.block, d.taken)
	}
	if len(p.decided) > 0 {
		g.removeUnreachable()
		g.mergeBlocks()
	}
}

func (p *prover) enter(b ir.BlockID) {
	if condition, holds := p.edgeCondition(b); condition != ir.None {
		p.assume(condition, holds, source{block: b})
	}
	for v, in := range p.instrs(b) {
		switch in.Op {
		case ir.Phi:
			if p.headedBy(b) == nil && in.Type == ir.I32 {
				p.learnPhi(v, b)
			}
		case ir.GuardTag:
			p.guard(v, claim{value: in.Args[0], set: passing(in)})
		case ir.GuardShape:
			p.guard(v, p.isConstant(in.Args[0], p.Const(ir.I32, in.Aux)))
		case ir.Guard:
			p.guard(v, p.outcome(in.Args[0], true))
		case ir.GuardBounds:
			if earlier := p.checked.find(v); earlier != v {
				p.replace(v, earlier)
			}
		case ir.Branch:
			p.branch(b, in.Args[0])
		case ir.State, ir.Virtual, ir.WriteStack:
			for i := range in.Args {
				p.useKnownTag(v, i, anyTag)
			}
		case ir.WriteSlot:
			p.useKnownTag(v, 1, plainTags)
		}
	}
	p.feedPhis(b)
}

func (p *prover) leave(b ir.BlockID) {
	for top := len(p.facts) - 1; top > 0 && p.facts[top].block == b; top-- {
		p.latest[p.facts[top].value] = p.facts[top].earlier
		p.facts = p.facts[:top]
	}
}

// plainTags are those whose payload is not a reference. Only they may be turned
// into constants where a later guard could see them: that guard would fold away,
// and leave nothing to keep the payload's readers below the first.
const plainTags = valueSet(heap.TagSet(1)<<heap.TagString - 1)

// useKnownTag puts a constant in place of an argument that can only be one tag here.
func (p *prover) useKnownTag(v ir.Value, i int, allowed valueSet) {
	arg := p.Instrs[v].Args[i]
	if at := p.latest.get(arg); at != 0 && p.Instrs[arg].Type == ir.I32 {
		if tag, known := p.facts[at].all.only(); known && p.facts[at].all.within(allowed) {
			p.setArg(v, i, p.Const(ir.I32, tag))
		}
	}
}

// feedPhis records what is known of the values that b passes to its successors,
// so that a fact that holds on every way into a block holds in it.
func (p *prover) feedPhis(b ir.BlockID) {
	for i, succ := range p.Blocks[b].Succs {
		for _, phi := range p.phis(succ) {
			if p.op(phi) != ir.Phi || p.Instrs[phi].Type != ir.I32 {
				continue
			}
			edge := p.predIndex(b, i)
			input := p.arg(phi, edge)
			constant := p.constantOf(input)
			if constant == ir.None || p.shared[phi] != ir.None && p.shared[phi] != constant {
				constant = phi
			}
			p.shared[phi] = constant
			p.incoming[phi] |= p.possible(input)
			p.useKnownTag(phi, edge, plainTags)
		}
	}
}

func (p *prover) learnPhi(phi ir.Value, b ir.BlockID) {
	c := claim{value: phi, set: p.incoming[phi]}
	if p.shared[phi] != phi {
		c.equals = p.shared[phi]
	}
	p.learn(c, source{block: b})
}

func (p *prover) possible(v ir.Value) valueSet {
	if at := p.latest.get(v); at != 0 {
		return p.facts[at].all
	}
	return p.sets.of(v)
}

func (p *prover) constantOf(v ir.Value) ir.Value {
	if p.op(v) == ir.Const {
		return v
	}
	for at := p.latest.get(v); at != 0; at = p.facts[at].earlier {
		if p.facts[at].equals != ir.None {
			return p.facts[at].equals
		}
	}
	return ir.None
}

func (p *prover) isConstant(v, constant ir.Value) claim {
	if set := p.sets.of(constant); set != large {
		return claim{value: v, set: set}
	}
	return claim{v, large, constant}
}

// outcome returns what it means for a condition to hold or not, as a claim about
// the value that it tests if one can say that, and otherwise about itself.
func (p *prover) outcome(condition ir.Value, holds bool) claim {
	switch in := p.At(condition); {
	case in.Op == ir.HasTag && holds:
		return claim{value: in.Args[0], set: passing(in)}
	case in.Op == ir.HasTag:
		return claim{value: in.Args[0], set: anything &^ valueSet(in.Aux)}
	case (in.Op == ir.Eq || in.Op == ir.Ne) && p.op(in.Args[1]) == ir.Const:
		c := p.isConstant(in.Args[0], in.Args[1])
		if holds == (in.Op == ir.Eq) {
			return c
		}
		if c.equals == ir.None {
			return claim{value: c.value, set: anything &^ c.set}
		}
	}
	if holds {
		return claim{value: condition, set: anything &^ zero}
	}
	return claim{value: condition, set: zero}
}

func (p *prover) assume(condition ir.Value, holds bool, from source) {
	p.learn(p.outcome(condition, holds), from)
	if in := p.At(condition); in.Op == ir.And && holds || in.Op == ir.Or && !holds {
		p.assume(in.Args[0], holds, from)
		p.assume(in.Args[1], holds, from)
	}
}

func (p *prover) learn(c claim, from source) {
	known := p.possible(c.value)
	if c.equals == ir.None && known.within(c.set) || p.op(c.value) == ir.Const {
		return
	}
	p.facts = append(p.facts, fact{c.value, p.sets.of(c.value) & c.set, known & c.set, c.equals, p.latest.get(c.value), from})
	p.latest.set(c.value, int32(len(p.facts)-1))
}

// prove returns the oldest fact by which a claim is true, or nil. The older it
// is, the further those that rely on it can move.
func (p *prover) prove(c claim) (proof *fact) {
	for at := p.latest.get(c.value); at != 0; at = p.facts[at].earlier {
		if f := &p.facts[at]; f.all.within(c.set) && (c.equals == ir.None || c.equals == f.equals) {
			proof = f
		}
	}
	return proof
}

func (p *prover) guard(v ir.Value, c claim) {
	switch proof := p.prove(c); {
	case proof == nil && p.op(v) == ir.Guard:
		p.assume(p.arg(v, 0), true, source{v, p.blockOf(v)})
	case proof == nil:
		p.learn(c, source{v, p.blockOf(v)})
	case proof.guard == ir.None:
		if p.pins[proof.block] == ir.None {
			p.pins[proof.block] = p.compute(p.start(proof.block), ir.Pin, ir.Void)
		}
		p.replace(v, p.pins[proof.block])
	case proof.own.within(c.set):
		p.replace(v, proof.guard)
	default:
		// That guard is only part of the proof, and may move above the rest.
		p.become(v, ir.Pin)
	}
}

func (p *prover) branch(b ir.BlockID, condition ir.Value) {
	for _, holds := range [...]bool{true, false} {
		c := p.outcome(condition, holds)
		if p.prove(c) != nil {
			p.decided = append(p.decided, decision{b, holds})
			return
		}
		if actual := p.constantOf(c.value); c.equals != ir.None && actual != ir.None && actual != c.equals {
			p.decided = append(p.decided, decision{b, !holds})
			return
		}
	}
}
