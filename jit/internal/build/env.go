// Registers, and the places where paths meet.

package build

import (
	"slices"

	"github.com/moonglass/moonglass/jit/internal/bytecode"
	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/ir"
)

// env is what the Lua stack would hold, over all inlined frames. In tier 1 the
// stack really does hold it, and slots stays empty.
type env struct {
	slots []*value // slot i is at i+1, since the function is in slot -1; nil if dead
	open  openList
}

// openList is the results of a call or "...", when the next instruction takes them all.
type openList struct {
	pending bool
	start   int32
	count   int32    // if it is known. The values are then in slots like any others
	dynamic ir.Value // if it is not. The values are then on the Lua stack
}

func (e env) clone() env { return env{slices.Clone(e.slots), e.open} }

func (b *builder) get(slot int32) *value {
	if b.Tier == 1 {
		return b.stackValue(slot)
	} else if b.dead() {
		return b.nilValue()
	}
	return b.env.slots[slot+1]
}

func (b *builder) set(slot int32, v *value) {
	if b.Tier == 1 {
		b.writeStack(slot, v)
		return
	}
	b.Slots = max(b.Slots, int(slot)+1)
	for len(b.env.slots) <= int(slot+1) {
		b.env.slots = append(b.env.slots, nil)
	}
	b.env.slots[slot+1] = v
}

// reload notes that a slot has been written on the Lua stack.
func (b *builder) reload(slot int32) {
	if b.Tier == 2 {
		b.set(slot, b.stackValue(slot))
	}
}

// spill makes sure that a slot's value is on the Lua stack.
func (b *builder) spill(slot int32) {
	if b.Tier == 2 {
		b.writeStack(slot, b.get(slot))
	}
}

// spillOpen turns an open list of known length into one on the Lua stack.
func (b *builder) spillOpen() {
	if open := &b.env.open; open.pending && open.dynamic == ir.None {
		for i := range open.count {
			b.spill(open.start + i)
		}
		open.dynamic, open.count = b.word(uint32(open.count)), 0
	}
}

// forget kills the slots from first up, but for an open list's.
func (b *builder) forget(first int32) {
	if open := b.env.open; open.pending {
		first = max(first, open.start+open.count)
	}
	b.env.slots = b.env.slots[:min(int(first)+1, len(b.env.slots))]
}

// keepLive kills the registers that are dead at pc, so that they get no phis.
func (b *builder) keepLive(pc int) {
	if b.Tier == 1 {
		return
	}
	fr, live := b.frame, b.frame.fn.Live(pc)
	b.forget(fr.base + int32(fr.fn.NumRegs))
	for slot := fr.base; int(slot)+1 < len(b.env.slots); slot++ {
		if open := b.env.open; (!open.pending || slot < open.start) && !live.Has(int(slot-fr.base)) {
			b.env.slots[slot+1] = nil
		}
	}
}

// slot returns the slot of a register of the current frame.
func (b *builder) slot(register int32) int32 { return b.frame.base + register }

func (b *builder) operand(operand int32) *value {
	if bytecode.IsK(operand) {
		k := b.m.Constant(b.frame.fn, operand)
		return b.typed(k.Tag, b.long(k.Int()))
	}
	return b.get(b.slot(operand))
}

// label collects the paths that go to one place.
type label struct {
	edges []edge
}

// edge is a path that has not been ended yet, so that code can still be added to it.
type edge struct {
	block ir.BlockID
	env   env
	cold  bool
	carry []ir.Value // plain SSA values that the path brings along
}

// jump ends the current path at l.
func (b *builder) jump(l *label, carry ...ir.Value) {
	if !b.dead() {
		l.edges = append(l.edges, edge{b.block, b.env, b.cold, carry})
	}
	b.block, b.env = ir.NoBlock, env{}
}

func (b *builder) resume(e edge) { b.block, b.env, b.cold = e.block, e.env, e.cold }

func (b *builder) newBlock(cold bool) ir.BlockID {
	block := b.f.NewBlock()
	b.f.Blocks[block].Cold = cold
	return block
}

func (b *builder) endWithJump(to ir.BlockID) {
	b.emit(ir.Jump, ir.Void)
	b.f.AddEdge(b.block, to)
}

// split ends the current block with a branch. It goes on where cond holds, and
// returns the other path. Either may turn out to be dead.
func (b *builder) split(cond ir.Value) edge {
	other := edge{block: ir.NoBlock}
	if n, ok := b.f.ConstOf(cond); b.dead() || ok && n != 0 {
		return other
	} else if ok {
		other = edge{block: b.block, env: b.env, cold: b.cold}
		b.block, b.env = ir.NoBlock, env{}
		return other
	}
	from := b.block
	b.emit(ir.Branch, ir.Void, cond)
	b.block = b.newBlock(b.cold)
	other = edge{block: b.newBlock(b.cold), env: b.env.clone(), cold: b.cold}
	b.f.AddEdge(from, b.block)
	b.f.AddEdge(from, other.block)
	return other
}

// unless sends the path on which cond fails to l.
func (b *builder) unless(cond ir.Value, l *label) {
	if other := b.split(cond); other.block != ir.NoBlock {
		l.edges = append(l.edges, other)
	}
}

// either builds two paths and joins them again.
func (b *builder) either(cond ir.Value, yes, no func()) {
	var done label
	other := b.split(cond)
	if !b.dead() {
		yes()
	}
	b.jump(&done)
	if b.resume(other); !b.dead() {
		no()
	}
	b.jump(&done)
	b.bind(&done)
}

// rarely marks the current path as cold.
func (b *builder) rarely() {
	if !b.dead() {
		b.cold, b.f.Blocks[b.block].Cold = true, true
	}
}

// bindCold is bind for paths that are rarely taken.
func (b *builder) bindCold(l *label) {
	for i, e := range l.edges {
		l.edges[i].cold = true
		// A block with code in it may have been hot until a test that always fails.
		block := &b.f.Blocks[e.block]
		block.Cold = block.Cold || len(block.Instrs) == 0
	}
	b.bind(l)
}

// bind goes on from where the paths of l meet, with phis for what they disagree
// on, and returns what they carry. The current path must have ended.
func (b *builder) bind(l *label) []ir.Value {
	edges := l.edges
	l.edges = nil
	if len(edges) == 0 {
		return nil
	} else if len(edges) == 1 {
		b.resume(edges[0])
		return edges[0].carry
	}
	merged := env{open: edges[0].env.open}
	sameOpen := !slices.ContainsFunc(edges, func(e edge) bool { return e.env.open != merged.open })
	cold, size := true, len(edges[0].env.slots)
	join := b.newBlock(false)
	for i := range edges {
		b.resume(edges[i])
		if !sameOpen {
			b.spillOpen()
			b.forget(b.env.open.start)
		}
		b.endWithJump(join)
		edges[i].env, cold, size = b.env, cold && b.cold, min(size, len(b.env.slots))
	}
	b.block, b.cold, b.f.Blocks[join].Cold = join, cold, cold

	inputs := make([]ir.Value, len(edges))
	phi := func(input func(e *edge) ir.Value) ir.Value {
		for i := range edges {
			inputs[i] = input(&edges[i])
		}
		if slices.Min(inputs) == slices.Max(inputs) {
			return inputs[0]
		}
		return b.op(ir.Phi, inputs...)
	}
	if !sameOpen {
		merged.open.count, merged.open.dynamic = 0, phi(func(e *edge) ir.Value { return e.env.open.dynamic })
	}
	merged.slots = make([]*value, size)
	for i := range merged.slots {
		shared, tags, likely := edges[0].env.slots[i], heap.TagSet(0), (*heap.Shape)(nil)
		if slices.ContainsFunc(edges, func(e edge) bool { return e.env.slots[i] == nil }) {
			continue
		}
		for n, e := range edges {
			v := e.env.slots[i]
			shared, tags = common(shared, v), tags|v.tags
			if n == 0 || likely == v.likely {
				likely = v.likely
			} else {
				likely = nil
			}
		}
		if shared == nil {
			tag := phi(func(e *edge) ir.Value { return e.env.slots[i].tag })
			shared = b.newValue(tag, phi(func(e *edge) ir.Value { return e.env.slots[i].bits }), tags)
			shared.likely = likely
		} else if shared.likely != likely {
			hinted := b.newValue(shared.tag, shared.bits, shared.tags)
			hinted.likely, hinted.made, hinted.from = likely, shared.made, shared
			shared = hinted
		}
		merged.slots[i] = shared
	}
	carried := make([]ir.Value, len(edges[0].carry))
	for i := range carried {
		carried[i] = phi(func(e *edge) ir.Value { return e.carry[i] })
	}
	b.env = merged
	return carried
}
