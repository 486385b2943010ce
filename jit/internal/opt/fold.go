package opt

// Constant folding.
//
// The builder translates each bytecode on its own, so it tests tags that it has
// just made and unwraps payloads that it has just wrapped. Folding computes what
// is known already, and removes the guards, branches and blocks that this decides:
//
//	v2 = FloatBits v1
//	GuardTag float, v9 tags=float    =>    v4 = FMul v1, 0.5
//	v3 = BitsFloat v2
//	v4 = FDiv v3, 2.0
//
// It uses only what is true of a value everywhere, which sets.go works out, so a
// guard that it removes leaves its users free to move. What is true only after a
// test belongs to guards.go. The rules for single instructions are in algebra.go.

import (
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

// maxFoldRounds bounds how often a loop's phis may send folding back to its top.
const maxFoldRounds = 2

type folder struct{ *graph }

func foldConstants(g *graph) {
	f := folder{g}
	g.removeRedundantPhis()
	if !g.sets.found() {
		f.unwrapDescriptions()
	}
	for range maxFoldRounds {
		g.sets = g.possibleValues(g.sets.sets)
		dom := g.loops().Dom
		for _, b := range dom.Order {
			entered := func(p ir.BlockID) bool { return dom.Rank(p) < dom.Rank(b) }
			if b == 0 || slices.ContainsFunc(g.Blocks[b].Preds, entered) {
				f.block(b)
			} else {
				g.removeBlock(b)
			}
		}
		g.walkedAll()
		again := g.removeRedundantPhis()
		g.mergeBlocks()
		if !again {
			break
		}
	}
}

func (f folder) block(b ir.BlockID) {
	for v, in := range f.instrs(b) {
		switch {
		case in.Op == ir.Branch:
			f.branch(b, v)
		case in.Op.Is(ir.Guards):
			f.guard(v, in)
		case in.Op.Is(ir.Describes):
			f.unwrap(v, in)
		case in.Op.Is(ir.Pure) || in.Op == ir.Phi:
			if result := f.simplify(v); result != v {
				f.replace(v, result)
			}
		}
	}
}

// simplify returns a value equal to v, which is v itself if it could at most be
// rewritten in place.
func (f folder) simplify(v ir.Value) ir.Value {
	if n, known := f.sets.of(v).only(); known {
		return f.Const(f.Instrs[v].Type, n)
	}
	for {
		edits := f.edits
		if result := f.applyRule(v, f.At(v)); result != v || f.edits == edits {
			return result
		}
	}
}

func (f folder) branch(b ir.BlockID, v ir.Value) {
	succs := f.Blocks[b].Succs
	for succs[0] != succs[1] {
		inner := f.negated(f.arg(v, 0))
		if inner == ir.None {
			break
		}
		f.setArg(v, 0, inner)
		succs[0], succs[1] = succs[1], succs[0]
		f.edgesChanged()
	}
	if set := f.sets.of(f.arg(v, 0)); set == zero || set&zero == 0 {
		f.decideBranch(b, set != zero)
	}
}

// negated returns x if v is Eq x, 0 on an I32, and otherwise None.
func (f folder) negated(v ir.Value) ir.Value {
	if f.op(v) == ir.Eq && f.arg(v, 1) == f.Const(ir.I32, 0) {
		return f.arg(v, 0)
	}
	return ir.None
}

func (f folder) guard(v ir.Value, in *ir.Instr) {
	n, known := f.ConstOf(in.Args[0])
	passes := false
	switch in.Op {
	case ir.GuardTag:
		passes = f.sets.of(in.Args[0]).within(passing(in))
	case ir.GuardShape:
		passes = known && n == in.Aux
	case ir.GuardBounds:
		limit, fixed := f.ConstOf(in.Args[1])
		passes = known && fixed && 1 <= n && n <= limit
	case ir.Guard:
		passes = f.sets.of(in.Args[0])&zero == 0
		if inner := f.negated(in.Args[0]); !passes && inner != ir.None {
			f.guardOpposite(v, f.At(inner))
		}
	}
	if passes {
		f.replace(v, ir.None)
	}
}

// guardOpposite makes a guard on "not test" use one comparison instead of two.
// FLt and FLe have no opposite: both ways round they are false for NaN.
func (f folder) guardOpposite(guard ir.Value, test *ir.Instr) {
	opposites := [ir.NumOps]ir.Op{
		ir.Eq: ir.Ne, ir.Ne: ir.Eq, ir.FEq: ir.FNe, ir.FNe: ir.FEq,
		ir.Lt: ir.Le, ir.Le: ir.Lt, ir.Below: ir.BelowEq, ir.BelowEq: ir.Below,
	}
	op := opposites[test.Op]
	if op == ir.Invalid {
		return
	}
	x, y := test.Args[0], test.Args[1]
	if !op.Is(ir.Commutative) {
		x, y = y, x
	}
	f.setArg(guard, 0, f.compute(guard, op, ir.I32, x, y))
}

// unwrapDescriptions runs before any conversions cancel, so that a state holds the
// float that the code works with, and not also the payload that it came from.
func (f folder) unwrapDescriptions() {
	for _, block := range f.Blocks {
		for _, v := range block.Instrs {
			if in := f.At(v); in.Op.Is(ir.Describes) {
				f.unwrap(v, in)
			}
		}
	}
}

func (f folder) unwrap(v ir.Value, in *ir.Instr) {
	for i, arg := range in.Args {
		if arg = f.resolve(arg); f.op(arg) == ir.FloatBits || f.op(arg) == ir.Extend {
			f.setArg(v, i, f.arg(arg, 0))
		}
	}
}

// removeRedundantPhis replaces the phis that can only have one value, and
// reports whether there were any.
func (g *graph) removeRedundantPhis() (found bool) {
	for again := true; again; {
		again = false
		for b := range ir.BlockID(len(g.Blocks)) {
			for _, v := range g.phis(b) {
				if g.op(v) != ir.Phi {
					continue
				}
				if only := g.soleInput(v); only != v {
					g.replace(v, only)
					again, found = true, true
				}
			}
		}
	}
	return found
}

// soleInput returns the one input of a phi that is not the phi coming round
// again, or the phi if there are several.
func (g *graph) soleInput(phi ir.Value) ir.Value {
	only := phi
	for _, input := range g.Instrs[phi].Args {
		input = g.resolve(input)
		budget := maxPhiSearch
		if input == only || g.comesRound(phi, input, phi, &budget) {
			continue
		}
		if only != phi {
			return phi
		}
		only = input
	}
	return only
}

// maxPhiSearch bounds how many phis a question about one phi may look at.
const maxPhiSearch = 16

// comesRound reports whether v, an input of user, always has the bits of phi. A
// variable that a loop only tests comes round as the reference that the test
// made of it.
func (g *graph) comesRound(phi, v, user ir.Value, budget *int) bool {
	if g.op(v) == ir.Extend && g.op(g.arg(v, 0)) == ir.AsRef {
		v = g.arg(g.arg(v, 0), 0)
	}
	if v == phi || v == user {
		return true
	}
	if *budget--; g.op(v) != ir.Phi || g.Instrs[v].Type != ir.I64 || *budget < 0 {
		return false
	}
	for _, input := range g.Instrs[v].Args {
		if !g.comesRound(phi, g.resolve(input), v, budget) {
			return false
		}
	}
	return true
}
