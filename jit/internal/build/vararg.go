// Extra arguments.

package build

import (
	"github.com/moonglass/moonglass/jit/internal/bytecode"
	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/vm"
	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/trace"
)

// vararg copies from the pack of extra arguments.
func (b *builder) vararg(in bytecode.Instr) {
	a, pack := b.slot(int32(in.A)), b.operand(int32(b.frame.fn.NumParams))
	item := func(i int32, proof ir.Value) *value {
		at := fixed(b.ref(pack), heap.PackSize(int(i)), "argument")
		at.after = proof
		return b.load(at)
	}
	known := func(values []*value) {
		if in.C != bytecode.Multi {
			// Unlike a call's results, these may go straight to a local, with others live above it.
			for i := range in.C {
				if b.set(a+i, b.nilValue()); int(i) < len(values) {
					b.set(a+i, values[i])
				}
			}
			return
		}
		for i, v := range values {
			b.set(a+int32(i), v)
		}
		b.deliver(a, a, list{count: int32(len(values))}, in.C)
	}
	if pack.made != nil {
		known(pack.made.contents)
		return
	}
	count := b.read(fixed(b.ref(pack), heap.PackCount, "count"))
	fb, _ := b.feedback()
	switch n, one := fb.SeenC.Only(); {
	case in.C != bytecode.Multi:
		for i := range in.C {
			b.either(b.test(ir.Below, b.word(uint32(i)), count), func() { b.set(a+i, item(i, b.pin())) }, func() { b.set(a+i, b.nilValue()) })
		}
	case one && n < vm.MaxCountedResults && b.speculating():
		proof := b.require(b.test(ir.Eq, count, b.word(uint32(n))), why{trace.ReasonValue, SubjectNone, "the same number of arguments as before"})
		values := make([]*value, n)
		for i := range values {
			values[i] = item(int32(i), proof)
		}
		known(values)
	default:
		b.unpack(a, pack)
	}
}

// unpack copies a whole pack to the Lua stack, as an open list.
func (b *builder) unpack(a int32, pack *value) {
	count := b.read(runtime(b.ref(pack), heap.PackCount))
	b.orElse(func() {
		if b.Tier == 1 {
			b.require(b.recorded(vm.OffsetSeenC, b.choose(b.test(ir.Below, count, b.word(vm.MaxCountedResults)), count, b.word(vm.MaxCountedResults))), why{})
		}
		limit := b.read(runtime(b.emit(ir.CurrentThread, ir.I32), heap.ThreadLimit))
		room := b.op(ir.Shr, b.op(ir.Sub, limit, b.slotAddress(a)), b.word(4))
		b.require(b.test(ir.BelowEq, count, room), why{})
		b.helper(vm.HelperUnpack, ir.Stack, b.wide(b.slotAddress(a)), pack.bits)
	}, func() {
		// A state with an open list keeps no object above the frame, where the values will go.
		b.env.open = openList{pending: true, start: a, dynamic: count}
		b.slowClobbering(ir.Stack)
		b.env.open = openList{}
	})
	b.forget(a)
	b.env.open = openList{pending: true, start: a, dynamic: count}
}

// pack makes a pack of extra arguments, which escape analysis can usually remove.
func (b *builder) pack(first, count int32) *value {
	contents := make([]*value, count)
	for i := range contents {
		contents[i] = b.get(first + int32(i))
	}
	var ref ir.Value
	if size := heap.PackSize(int(count)); size <= heap.MaxInlineSize {
		ref = b.allocate(size)
		b.write(fixed(ref, heap.PackCount, "count"), b.word(uint32(count)))
		for i, v := range contents {
			b.store(fixed(ref, heap.PackSize(i), "argument"), v)
		}
	} else {
		for i := range count {
			b.spill(first + i)
		}
		ref = b.narrow(b.helper(vm.HelperPack, 0, b.wide(b.slotAddress(first)), b.long(int64(count))))
	}
	pack := b.object(heap.TagPack, ref)
	pack.made = &made{contents: contents}
	return pack
}
