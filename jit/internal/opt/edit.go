package opt

// Editing instructions.
//
// The IR keeps no lists of uses, so replacing a value cannot visit its users.
// Instead the old instruction becomes a forwarding address, which users follow
// when a pass comes to them. Insertions wait in a queue, so that a pass can edit
// the block that it is walking. One sweep, commit, then settles everything.

import (
	"iter"
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

// graph is a function that is being optimized.
type graph struct {
	*ir.Func
	nest       *ir.LoopNest // nil after an edge has changed
	edits      int          // counts changes of any kind
	committed  int          // edits, at the last commit
	stale      bool         // an instruction other than a phi may still name one that was replaced
	insertions []insertion
	tentative  perValue[bool] // phis that join their block only if something uses them
	adopted    []ir.Value     // those that commit has found a use for

	tables      []any // each a perValue that passes take turns with
	tablesInUse int
	sets        valueSets // as the last folding found them; edits only make them less exact
}

type insertion struct {
	value, before ir.Value
	next          int32 // 1 + the index of the next insertion at the same place
}

// perValue is a table that also covers the values that are made after it.
type perValue[T any] []T

// newTable returns a table of zeros that is good until the end of the pass.
func newTable[T any](g *graph) perValue[T] {
	size := len(g.Instrs)
	for i := g.tablesInUse; ; i++ {
		if i == len(g.tables) {
			g.tables = append(g.tables, make(perValue[T], 0, size+size/4))
		}
		if t, ok := g.tables[i].(perValue[T]); ok && cap(t) >= size {
			g.tables[i], g.tables[g.tablesInUse] = g.tables[g.tablesInUse], g.tables[i]
			g.tablesInUse++
			clear(t[:size])
			return t[:size]
		}
	}
}

func (t perValue[T]) get(v ir.Value) (item T) {
	if int(v) < len(t) {
		return t[v]
	}
	return item
}

func (t *perValue[T]) set(v ir.Value, item T) {
	if missing := int(v) + 1 - len(*t); missing > 0 {
		*t = append(*t, make([]T, missing)...)
	}
	(*t)[v] = item
}

func (g *graph) op(v ir.Value) ir.Op { return g.Instrs[v].Op }

func (g *graph) blockOf(v ir.Value) ir.BlockID { return g.Instrs[v].Block }

// arg returns an instruction's argument, as it is after the replacements so far.
func (g *graph) arg(v ir.Value, i int) ir.Value { return g.resolve(g.Instrs[v].Args[i]) }

func (g *graph) resolve(v ir.Value) ir.Value {
	for v != ir.None && g.Instrs[v].Op == ir.Invalid {
		v = ir.Value(g.Instrs[v].Aux)
	}
	return v
}

// instrs walks a block, bringing each instruction's arguments up to date. The
// pointer is for reading: it goes stale when another instruction is made.
func (g *graph) instrs(b ir.BlockID) iter.Seq2[ir.Value, *ir.Instr] {
	return func(yield func(ir.Value, *ir.Instr) bool) {
		for _, v := range g.Blocks[b].Instrs {
			in := &g.Instrs[v]
			if in.Block != b {
				continue
			}
			if g.stale || in.Op == ir.Phi {
				g.resolveArgs(in)
			}
			if !yield(v, in) {
				return
			}
		}
	}
}

func (g *graph) resolveArgs(in *ir.Instr) {
	for i, arg := range in.Args {
		if arg != ir.None && g.op(arg) == ir.Invalid {
			in.Args[i] = g.resolve(arg)
		}
	}
}

// walkedAll says that a pass has walked every block after its dominators, and
// replaced only the instructions that it was at. Their users came later and are
// up to date, except for phis, so commit has less to do.
func (g *graph) walkedAll() { g.stale = false }

// phis returns the start of a block's list, up to its first other instruction.
// Some of it may have been removed since the last commit.
func (g *graph) phis(b ir.BlockID) []ir.Value {
	list := g.Blocks[b].Instrs
	for i, v := range list {
		if op := g.op(v); op != ir.Phi && op != ir.Invalid {
			return list[:i]
		}
	}
	return list
}

// replace removes v, and makes its users use another value, which may be None.
func (g *graph) replace(v, with ir.Value) {
	g.remove(v)
	g.At(v).Aux, g.stale = int64(with), true
}

// remove removes an instruction that has no users left.
func (g *graph) remove(v ir.Value) {
	in := g.At(v)
	in.Op, in.Block, in.Aux = ir.Invalid, ir.NoBlock, int64(ir.None)
	g.edits++
}

// become turns v into another op, in place.
func (g *graph) become(v ir.Value, op ir.Op, args ...ir.Value) {
	in := g.At(v)
	in.Op, in.Aux, in.Info, in.Args = op, 0, 0, append(in.Args[:0], args...)
	g.edits++
}

func (g *graph) setArg(v ir.Value, i int, arg ir.Value) {
	if args := g.Instrs[v].Args; args[i] != arg {
		args[i] = arg
		g.edits++
	}
}

// insert makes an instruction just before another, and after those inserted there earlier.
func (g *graph) insert(before ir.Value, in ir.Instr, args ...ir.Value) ir.Value {
	in.Block = g.blockOf(before)
	v := g.NewInstr(in, args...)
	g.insertions = append(g.insertions, insertion{value: v, before: before})
	g.edits++
	return v
}

// compute inserts a plain operation on behalf of the instruction that it precedes.
func (g *graph) compute(before ir.Value, op ir.Op, t ir.Type, args ...ir.Value) ir.Value {
	return g.insert(before, ir.Instr{Op: op, Type: t, Pos: g.Instrs[before].Pos}, args...)
}

// start returns the instruction before which code goes to be first in b.
func (g *graph) start(b ir.BlockID) ir.Value { return g.Blocks[b].Instrs[len(g.phis(b))] }

// end returns the instruction before which code goes to be last in b.
func (g *graph) end(b ir.BlockID) ir.Value {
	list := g.Blocks[b].Instrs
	if n := len(list); n > 1 && g.op(list[n-2]) == ir.LoopEntry {
		return list[n-2]
	}
	return g.Terminator(b)
}

// offerPhi makes a phi that the next commit keeps only if it has a use.
func (g *graph) offerPhi(b ir.BlockID, t ir.Type, inputs []ir.Value) ir.Value {
	v := g.NewInstr(ir.Instr{Op: ir.Phi, Type: t, Block: b, Pos: g.Instrs[g.start(b)].Pos}, inputs...)
	g.tentative.set(v, true)
	return v
}

// commit brings every block's list and every argument up to date.
func (g *graph) commit() {
	if g.committed != g.edits {
		g.relist()
		for _, phi := range g.adopted {
			block := &g.Blocks[g.blockOf(phi)]
			block.Instrs = slices.Insert(block.Instrs, len(g.phis(g.blockOf(phi))), phi)
		}
	}
	g.committed, g.stale = g.edits, false
	g.insertions, g.tentative, g.adopted = g.insertions[:0], g.tentative[:0], g.adopted[:0]
}

func (g *graph) relist() {
	var first perValue[int32]
	if len(g.insertions) > 0 {
		first = newTable[int32](g)
	}
	for i, item := range slices.Backward(g.insertions) {
		g.insertions[i].next, first[item.before] = first[item.before], int32(i+1)
	}
	var space []ir.Value
	for b := range g.Blocks {
		block := &g.Blocks[b]
		list := block.Instrs
		if first != nil {
			space = g.withInsertions(space[:0], list, first)
			list = space
		}
		block.Instrs = block.Instrs[:0]
		for _, v := range list {
			if in := g.At(v); in.Block == ir.BlockID(b) {
				g.settle(in)
				block.Instrs = append(block.Instrs, v)
			}
		}
	}
}

func (g *graph) withInsertions(out, list []ir.Value, first perValue[int32]) []ir.Value {
	for _, v := range list {
		for i := first[v]; i != 0; i = g.insertions[i-1].next {
			out = append(out, g.insertions[i-1].value)
		}
		out = append(out, v)
	}
	return out
}

func (g *graph) settle(in *ir.Instr) {
	if g.stale || in.Op == ir.Phi {
		g.resolveArgs(in)
	}
	if len(g.tentative) == 0 {
		return
	}
	for _, arg := range in.Args {
		if g.tentative.get(arg) {
			g.tentative[arg] = false
			g.adopted = append(g.adopted, arg)
			g.settle(g.At(arg))
		}
	}
}

// placeDescriptions lists each State and Virtual at the latest point that
// dominates its uses, and drops those with none. From then on, passes can treat
// them like any other instruction.
func (g *graph) placeDescriptions() {
	dom := g.loops().Dom
	for v := range g.Instrs {
		if in := &g.Instrs[v]; in.Op.Is(ir.Describes) {
			in.Block = ir.NoBlock
		}
	}
	for _, b := range dom.Order {
		block := &g.Blocks[b]
		block.Instrs = slices.DeleteFunc(block.Instrs, func(v ir.Value) bool { return g.op(v).Is(ir.Describes) })
	}
	// Going backward, the use that is seen last in a block is its first.
	before := newTable[ir.Value](g)
	var found []ir.Value
	var place func(user, at ir.Value)
	place = func(user, at ir.Value) {
		for _, d := range g.Instrs[user].Args {
			if !g.op(d).Is(ir.Describes) {
				continue
			}
			old, spot := before[d], at
			if old != ir.None && !dom.Dominates(g.blockOf(at), g.blockOf(old)) {
				spot = g.end(dom.Common(g.blockOf(at), g.blockOf(old)))
			}
			if spot != old {
				before[d] = spot
				place(d, spot)
			}
			if old == ir.None {
				found = append(found, d)
			}
		}
	}
	for _, b := range slices.Backward(dom.Order) {
		for _, v := range slices.Backward(g.Blocks[b].Instrs) {
			place(v, v)
		}
	}
	for _, d := range found {
		g.At(d).Block = g.blockOf(before[d])
		g.insertions = append(g.insertions, insertion{value: d, before: before[d]})
	}
	g.edits++
	g.commit()
}
