// Returns and tail calls: moving values down to where a frame began.

package build

import (
	"github.com/moonglass/moonglass/jit/internal/bytecode"
	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/vm"
	"github.com/moonglass/moonglass/jit/ir"
)

// moveDown moves a list of values to lower slots, on the Lua stack.
func (b *builder) moveDown(to, from int32, l list) {
	for i := range l.count {
		b.writeStack(to+i, b.get(from+i))
	}
	if l.more == ir.None {
		return
	}
	b.either(b.test(ir.Eq, l.more, b.word(1)), func() { b.writeStack(to+l.count, b.stackValue(from+l.count)) }, func() {
		address := func(slot int32) ir.Value { return b.wide(b.slotAddress(slot + l.count)) }
		b.helper(vm.HelperMove, ir.Stack, address(to), address(from), b.wide(l.more))
	})
}

// tailCall replaces the current frame by a real call.
func (b *builder) tailCall(c call, entry ir.Value) {
	if b.Kernel {
		b.kernelCall(c)
		return
	}
	fr, args := b.frame, list{c.args, c.more}
	if fr.root {
		b.moveDown(-1, c.slot, list{c.args + 1, c.more})
		b.markTailCall()
		b.emit(ir.TailCall, ir.Void, entry, b.total(args))
		b.block, b.env = ir.NoBlock, env{}
		return
	}
	b.shiftDown(fr.base-1, c.slot, list{c.args + 1, c.more})
	b.emitCall(fr.base-1, args, entry, fr.continuation, ir.CallInfo{Clobbers: ir.Mutable, Tail: true})
	b.jump(fr.returns)
}

func (b *builder) markTailCall() {
	at := runtime(b.slotAddress(-1), heap.StackCaller)
	b.write(at, b.op(ir.Or, b.read(at), b.word(1)))
}

// shiftDown is moveDown for the values of an inlined frame, most of which are not on the stack.
func (b *builder) shiftDown(to, from int32, l list) {
	for i := range l.count {
		b.set(to+i, b.get(from+i))
	}
	b.moveDown(to+l.count, from+l.count, list{0, l.more})
	b.env.open = openList{}
	b.forget(to + l.count)
}

// returnValues ends the current frame.
func (b *builder) returnValues(first int32, l list) {
	fr := b.frame
	if fr.root {
		b.moveDown(-1, first, l)
		b.emit(ir.Return, ir.Void, b.total(l))
		b.block, b.env = ir.NoBlock, env{}
		return
	}
	b.deliver(fr.base-1, first, l, fr.want)
	b.jump(fr.returns)
}

// deliver makes a list into the results that a caller wants in the slots from to on.
func (b *builder) deliver(to, first int32, l list, want int32) {
	if want == bytecode.Multi {
		b.shiftDown(to, first, l)
		b.env.open = openList{pending: true, start: to, count: l.count}
		if l.more != ir.None {
			b.spillOpen()
			b.env.open.dynamic = b.total(l)
			b.forget(to)
		}
		return
	}
	for i := range want {
		switch {
		case i < l.count:
			b.set(to+i, b.get(first+i))
		case l.more == ir.None:
			b.set(to+i, b.nilValue())
		default:
			b.either(b.test(ir.Below, b.word(uint32(i-l.count)), l.more),
				func() { b.set(to+i, b.stackValue(first+i)) }, func() { b.set(to+i, b.nilValue()) })
		}
	}
	b.env.open = openList{}
	b.forget(to + want)
}
