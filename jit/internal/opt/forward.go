package opt

// Load and store forwarding.
//
// A read gives what was last written to, or read from, the same bytes, unless
// something in between may have changed them:
//
//	WriteSlot v1, integer, v2 [Fields.x]          WriteSlot v1, integer, v2 [Fields.x]
//	WriteSlot v7, float, v8 [Fields.y]      =>    WriteSlot v7, float, v8 [Fields.y]
//	v3 = ReadPayload v1 [Fields.x]                v4 = Add v2, 1L
//	v4 = Add v3, 1L
//
// The pass walks the blocks in order with a list of what it knows. Where paths
// meet it keeps what all of them know, with a phi if they know different values.
// At a loop's header it forgets whatever the loop may change.
//
// The same list shows which stores change nothing. Above all, a slot usually
// keeps its type, so its tag need not be written again, and a loop that writes no
// tags can check them once, before it starts.

import (
	"slices"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/ir"
)

type forwarder struct {
	*graph
	effects []effects
	now     knowledge
	atEnd   []knowledge
	waiting []int      // of each block: the successors that have yet to ask for atEnd
	spare   [][]cell   // lists to use again
	unseen  []store    // this block's stores that nothing can have looked at yet
	inputs  []ir.Value // scratch space for a phi

	clock   int32
	born    perValue[int32]    // when each value was defined
	fresh   perValue[ir.Value] // the New that a value points into
	leaked  perValue[bool]     // of a New: other values may point to it
	barrier int32              // every New born before this counts as leaked
}

type store struct {
	access
	instr ir.Value
}

func forwardMemory(g *graph) {
	f := forwarder{
		graph: g, effects: g.loopEffects(),
		atEnd: make([]knowledge, len(g.Blocks)), waiting: make([]int, len(g.Blocks)),
		born: newTable[int32](g), fresh: newTable[ir.Value](g), leaked: newTable[bool](g),
	}
	for _, b := range g.loops().Dom.Order {
		f.enter(b)
		for v, in := range g.instrs(b) {
			f.clock++
			f.born[v] = f.clock
			if !in.Op.Is(ir.Describes) {
				f.trackPointers(v, in)
				f.instr(v, in)
			}
		}
		f.atEnd[b], f.waiting[b] = f.now, len(g.Blocks[b].Succs)+1
		f.release(b)
	}
	g.walkedAll()
}

// enter works out what is known at the start of b.
func (f *forwarder) enter(b ir.BlockID) {
	f.now, f.unseen = knowledge{}, f.unseen[:0]
	preds := f.Blocks[b].Preds
	if loop := f.headedBy(b); loop != nil {
		f.barrier = f.clock + 1
		if pre, ok := f.preheaderOf(loop); ok {
			f.inherit(pre.block)
			f.now.blanks = nil
			f.now.forget(func(c *cell) bool { return f.changes(&f.effects[loop.Index], c.access) })
		}
		return
	}
	if len(preds) == 0 {
		return
	}
	f.inherit(preds[0])
	if len(preds) > 1 {
		f.now.forget(func(c *cell) bool { return !f.mergeCell(b, c) })
	}
	for _, p := range preds[1:] {
		f.mergeBlanks(&f.atEnd[p])
		f.release(p)
	}
}

func (f *forwarder) inherit(from ir.BlockID) {
	if f.waiting[from] == 1 {
		f.now, f.waiting[from] = f.atEnd[from], 0
		return
	}
	if n := len(f.spare); n > 0 {
		f.now.cells, f.spare = f.spare[n-1], f.spare[:n-1]
	}
	f.now = knowledge{append(f.now.cells, f.atEnd[from].cells...), slices.Clone(f.atEnd[from].blanks)}
	f.release(from)
}

func (f *forwarder) release(b ir.BlockID) {
	if f.waiting[b]--; f.waiting[b] == 0 {
		f.spare = append(f.spare, f.atEnd[b].cells[:0])
	}
}

// mergeCell makes a cell from b's first predecessor true for all of them, if it can.
func (f *forwarder) mergeCell(b ir.BlockID, c *cell) bool {
	f.inputs = append(f.inputs[:0], c.value)
	same := true
	for _, p := range f.Blocks[b].Preds[1:] {
		other := f.atEnd[p].lookUp(f.graph, c.access)
		if other.value == ir.None {
			return false
		}
		if !other.holds(c.constant) {
			c.constant = ir.None
		}
		c.stored = c.stored || other.stored
		same = same && other.value == c.value
		f.inputs = append(f.inputs, other.value)
	}
	if same {
		return true
	}
	// A read that could leave the loop is better than a phi that cannot.
	if loop := f.loops().Of[b]; loop != nil && !c.stored && !f.changes(&f.effects[loop.Index], c.access) {
		return false
	}
	c.value = f.offerPhi(b, c.valueType(), f.inputs)
	f.born.set(c.value, f.clock+1)
	return true
}

func (f *forwarder) mergeBlanks(other *knowledge) {
	f.now.blanks = slices.DeleteFunc(f.now.blanks, func(b blank) bool { return other.blankOf(b.object) == nil })
	for i := range f.now.blanks {
		f.now.blanks[i].written.add(other.blankOf(f.now.blanks[i].object).written)
	}
}

// trackPointers notes when a new object's address goes where addressOf cannot follow it.
func (f *forwarder) trackPointers(v ir.Value, in *ir.Instr) {
	for i, arg := range in.Args {
		switch object := f.fresh.get(arg); {
		case object == ir.None, i == 0 && in.Op.Is(ir.Reads|ir.Writes):
		case i == 0 && f.addressOf(v).object == object:
			f.fresh[v] = object
		default:
			f.leaked[object] = true
		}
	}
}

func (f *forwarder) instr(v ir.Value, in *ir.Instr) {
	switch {
	case in.Op.Is(ir.Reads|ir.Writes) && f.volatile(in.Info):
	case in.Op.Is(ir.Reads):
		f.read(v, f.accessOf(in))
	case in.Op == ir.Write:
		f.writeWord(v, f.accessOf(in), in.Args[1])
	case in.Op == ir.WriteSlot:
		f.writeSlot(v, f.accessOf(in), in.Args[1], in.Args[2])
	case in.Op == ir.New:
		f.fresh[v] = v
		f.now.blanks = appendBounded(f.now.blanks, blank{object: v}, maxBlanks)
	case in.Op.Is(ir.Clobbers):
		f.unseen, f.barrier = f.unseen[:0], f.clock
		if regions := ir.Region(in.Aux); regions != 0 {
			f.now.blanks = nil
			f.now.forget(func(c *cell) bool { return f.Places[c.place].Region&regions != 0 })
		}
	case in.Op.Is(ir.Guards):
		f.guard(v, in)
	case in.Op == ir.Poll || in.Op == ir.Enter:
		f.unseen = f.unseen[:0]
	}
}

func (f *forwarder) guard(v ir.Value, in *ir.Instr) {
	tested := in.Args[0]
	n, known := f.ConstOf(tested)
	switch {
	case in.Op == ir.GuardTag && known && setOf(n).within(passing(in)):
		return
	case in.Op == ir.GuardShape && known && n == in.Aux:
		f.passShape(v, tested)
		return
	}
	f.unseen = f.unseen[:0]
	if tag, single := heap.TagSet(in.Aux).Only(); in.Op == ir.GuardTag && single {
		for i := range f.now.cells {
			if c := &f.now.cells[i]; c.value == tested {
				c.constant = f.Const(ir.I32, int64(tag))
			}
		}
	}
}

// passShape removes a guard on a shape that was just stored. If its loop made the
// store, the object may not have had that shape before the loop, so the guard's
// users must stay.
func (f *forwarder) passShape(guard, shape ir.Value) {
	loop := f.loops().Of[f.blockOf(guard)]
	for loop != nil && loop.Parent != nil {
		loop = loop.Parent
	}
	if loop != nil && slices.ContainsFunc(f.now.cells, func(c cell) bool {
		return c.value == shape && f.changes(&f.effects[loop.Index], c.access)
	}) {
		f.become(guard, ir.Pin)
	} else {
		f.replace(guard, ir.None)
	}
}

func (f *forwarder) read(v ir.Value, a access) {
	if c := f.now.lookUp(f.graph, a); c.value != ir.None {
		f.replace(v, c.value)
		return
	}
	f.unseen = slices.DeleteFunc(f.unseen, func(s store) bool {
		return f.mayAlias(s.access, a) || s.width == payloadWidth && f.mayAlias(s.tag(), a)
	})
	f.now.remember(cell{access: a, value: v})
}

func (f *forwarder) writeWord(v ir.Value, a access, value ir.Value) {
	if !f.write(a, value) {
		f.remove(v)
	} else if earlier := f.overwrite(v, a); earlier != ir.None {
		f.remove(earlier)
	}
}

func (f *forwarder) writeSlot(v ir.Value, a access, tag, payload ir.Value) {
	newTag := tag != ir.None && f.write(a.tag(), tag)
	if newPayload := f.write(a, payload); !newTag && !newPayload {
		f.remove(v)
		return
	}
	switch earlier := f.overwrite(v, a); {
	case earlier != ir.None && (tag != ir.None || f.arg(earlier, 1) == ir.None):
		// The tag stays, as it may be the earlier store that put it there.
		f.remove(earlier)
	case !newTag:
		f.setArg(v, 1, ir.None)
	}
}

// write records a store, and reports whether it may change anything.
func (f *forwarder) write(a access, value ir.Value) bool {
	if c := f.now.lookUp(f.graph, a); c.holds(value) {
		return false
	}
	f.now.forget(func(c *cell) bool {
		// Storing what a cell holds already leaves it true, whether it is hit or not.
		return f.mayAlias(c.access, a) && (c.width != a.width || !c.holds(value))
	})
	mask, exact := maskOf(a)
	f.now.blanks = slices.DeleteFunc(f.now.blanks, func(b blank) bool {
		return f.maybeSame(b.object, a.object) && (b.object != a.object || !exact)
	})
	if b := f.now.blankOf(a.object); b != nil {
		b.written.add(mask)
	}
	c := cell{access: a, value: value, stored: true}
	if f.op(value) == ir.Const {
		c.constant = value
	}
	f.now.remember(c)
	return true
}

// overwrite returns the unseen store to the same bytes, if any, and puts v in its place.
func (f *forwarder) overwrite(v ir.Value, a access) (earlier ir.Value) {
	for i := range f.unseen {
		if s := &f.unseen[i]; s.address == a.address && s.width == a.width {
			earlier, s.instr, s.place = s.instr, v, a.place
			return earlier
		}
	}
	f.unseen = appendBounded(f.unseen, store{a, v}, maxCells)
	return ir.None
}

func (f *forwarder) mayAlias(a, b access) bool {
	if a.object == b.object && a.index == b.index {
		return a.overlaps(b)
	}
	// Slots never overlap in part, so no tag is a piece of a payload.
	return a.width+b.width != slotSize && f.Places[a.place].MayAlias(f.Places[b.place]) && f.maybeSame(a.object, b.object)
}

// maybeSame reports whether two values can be the same object.
func (f *forwarder) maybeSame(x, y ir.Value) bool {
	if x == y {
		return true
	}
	if f.op(x) == f.op(y) && (f.op(x) == ir.Const || f.op(x) == ir.New) {
		return false
	}
	return !f.hiddenFrom(x, y) && !f.hiddenFrom(y, x)
}

// hiddenFrom reports whether x is a new object that y had no way to get hold of.
func (f *forwarder) hiddenFrom(x, y ir.Value) bool {
	return f.op(x) == ir.New && (f.born.get(y) < f.born[x] || !f.leaked[x] && f.born[x] >= f.barrier)
}
