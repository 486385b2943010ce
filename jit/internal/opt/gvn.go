package opt

// Global value numbering.
//
// A pure instruction depends only on its arguments, so one that repeats an
// instruction that dominates it can use that result instead:
//
//	v3 = Add v1, v2          v3 = Add v1, v2
//	v4 = Add v2, v1    =>    v5 = Mul v3, v3
//	v5 = Mul v3, v4
//
// In SSA form a value's name is its number, so a hash table of instructions is
// all that it takes. The guard that makes an instruction safe is not compared:
// the first one ran, so it was safe. Reads depend on memory too, and are left to
// forward.go.

import (
	"math/bits"

	"github.com/moonglass/moonglass/jit/ir"
)

func numberValues(g *graph) {
	listed := 0
	for _, block := range g.Blocks {
		listed += len(block.Instrs)
	}
	table := newNumbering(g, listed)
	g.walkDominators(func(b ir.BlockID) {
		for v, in := range g.instrs(b) {
			if in.Op.Is(ir.Pure) || in.Op == ir.Phi {
				if earlier := table.find(v); earlier != v {
					g.replace(v, earlier)
				}
			}
		}
	}, nil)
	g.walkedAll()
}

// numbering is a hash table of the instructions seen on a walk of the dominator tree.
type numbering struct {
	g     *graph
	slots []ir.Value
}

func newNumbering(g *graph, capacity int) numbering {
	return numbering{g, make([]ir.Value, 1<<bits.Len(uint(capacity+capacity/4)))}
}

// find returns an instruction that dominates v and does the same. If there is
// none, it remembers v and returns it.
func (t numbering) find(v ir.Value) ir.Value {
	in := t.g.At(v)
	mask := uint64(len(t.slots) - 1)
	i := hashInstr(in) & mask
	for t.slots[i] != ir.None && !sameInstr(in, t.g.At(t.slots[i])) {
		i = (i + 1) & mask
	}
	// A match that does not dominate v is in a subtree that the walk has left for good.
	if old := t.slots[i]; old == ir.None || !t.g.loops().Dom.Dominates(t.g.blockOf(old), in.Block) {
		t.slots[i] = v
	}
	return t.slots[i]
}

// operands leaves out the argument that only says when an instruction is safe,
// or what to do if it fails.
func operands(in *ir.Instr) []ir.Value {
	switch in.Op {
	case ir.AsRef, ir.Element, ir.FloorDiv, ir.FloorMod, ir.GuardBounds:
		return in.Args[:len(in.Args)-1]
	}
	return in.Args
}

func hashInstr(in *ir.Instr) uint64 {
	const scatter = 0x9e3779b97f4a7c15
	h := uint64(in.Op) + uint64(in.Aux)<<8
	if in.Op == ir.Phi {
		h += uint64(in.Block) << 8
	}
	// A sum, so that the order of the arguments does not matter.
	for _, arg := range operands(in) {
		h += uint64(arg) * uint64(arg+0x1235) << 7
	}
	return h * scatter >> 32
}

func sameInstr(a, b *ir.Instr) bool {
	switch {
	case a.Op != b.Op || a.Type != b.Type || a.Aux != b.Aux:
		return false
	case a.Op == ir.Phi && a.Block != b.Block, a.Op == ir.Math && a.Info != b.Info:
		return false
	case a.Op.Is(ir.Commutative) && a.Args[0] == b.Args[1] && a.Args[1] == b.Args[0]:
		return true
	}
	for i, arg := range operands(a) {
		if arg != b.Args[i] {
			return false
		}
	}
	return true
}
