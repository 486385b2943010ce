// Calls and returns.
//
// Every tier calls alike. The function and its arguments go in consecutive stack
// slots, the callee's frame begins at the first argument, its results replace the
// function, and it returns how many there are. An inlined call uses the very same
// slots in the builder's mind, which is what makes its frame easy to rebuild.

package build

import (
	"github.com/moonglass/moonglass/jit/internal/bytecode"
	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/vm"
	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/target"
	"github.com/moonglass/moonglass/jit/trace"
)

// list is some values in consecutive slots: a number that the builder has, and
// then perhaps more that are on the Lua stack.
type list struct {
	count int32
	more  ir.Value
}

// call is a call that is about to be made.
type call struct {
	slot    int32 // of the function
	args    int32
	more    ir.Value // further arguments, on the Lua stack
	want    int32    // or bytecode.Multi
	tail    bool
	subject int32
	pcall   *handler // set if an inlined pcall makes the call
}

// takeList returns the values from slot first on that an instruction consumes.
func (b *builder) takeList(in bytecode.Instr, first int32) list {
	if in.B != bytecode.Multi {
		return list{count: in.B}
	}
	open := b.env.open
	return list{open.start + open.count - first, open.dynamic}
}

func (b *builder) total(l list) ir.Value {
	if l.more == ir.None {
		return b.word(uint32(l.count))
	}
	return b.op(ir.Add, l.more, b.word(uint32(l.count)))
}

func (b *builder) call(in bytecode.Instr) {
	a := b.slot(int32(in.A))
	args := b.takeList(in, a+1)
	c := call{slot: a, args: args.count, more: args.more, want: in.C, subject: int32(in.A)}
	if in.Op == bytecode.TailCall {
		c.want, c.tail = bytecode.Multi, true
	}
	fb, _ := b.feedback()
	if fb.SeenB == 0 && b.Prune && b.speculating() {
		b.unreached()
		return
	}
	b.attempt(func() { b.callSeen(c) }, func() { b.callAny(c) })
}

// requireIdentity returns v as the constant k, which it is required to be.
func (b *builder) requireIdentity(v *value, k heap.Value, subject int32) *value {
	w := why{trace.ReasonCallTarget, subject, ""}
	if b.Describe {
		w.expected = "to be " + b.m.Show(k)
	}
	known := b.constant(k)
	b.require(b.hasTag(v, k.Tag.Set()), w)
	b.require(b.test(ir.Eq, v.bits, known.bits), w)
	if v.bits == known.bits {
		return v
	}
	return b.replace(v, known)
}

// callSeen makes a call, with a case for each callee that is known or has been seen.
func (b *builder) callSeen(c call) {
	fb, profile := b.feedback()
	callee := b.get(c.slot)
	if b.Tier == 1 {
		b.profileCall(c, callee)
		return
	} else if fb.SeenB == 0 && callee.guess.IsFunction() && b.speculating() {
		callee = b.requireIdentity(callee, callee.guess, c.subject)
	}
	if b.callKnown(c, callee) {
		return
	}
	var ways cases
	for _, seen := range profile.Callees {
		fn := b.m.FunctionAt(seen.Object)
		ways.when(fb.Flags&vm.Megamorphic == 0 && callee.tags&heap.Functions != 0, func() {
			if native := heap.Object(heap.TagNative, seen.Object); fn == nil && !b.m.NativeOf(native).Standard {
				b.requireTags(callee, heap.TagNative.Set(), c.subject)
				b.callCode(c, b.word(target.HostEntry), ir.Mutable)
			} else if fn == nil {
				b.callNative(c, b.requireIdentity(callee, native, c.subject))
			} else {
				b.callClosure(c, b.requireCallee(callee, seen, c.subject), fn)
			}
		})
	}
	covered := heap.Functions
	if fb.SeenB.Has(heap.TagTable) && fb.Flags&vm.Megamorphic == 0 && b.callableCases(&ways, c, profile.Shapes) {
		covered |= tables
	}
	ways.when(len(ways) == 0 || !fb.SeenB.Within(covered) && b.miss == nil, func() {
		b.inliner.refuse(b, "unknown callee", fb.Flags&vm.Megamorphic != 0)
		b.callAny(c)
	})
	b.try(ways)
}

// callableCases adds a case for each shape whose __call is a known Lua function,
// and reports whether that is all of them.
func (b *builder) callableCases(ways *cases, c call, shapes []*heap.Shape) (all bool) {
	// Once the arguments have moved up, there is no state that a trap could go back to.
	if c.more != ir.None || b.Kernel || b.Inline.Mode == InlineOrDeopt {
		return false
	}
	all = len(shapes) > 0
	for _, s := range shapes {
		var needs []*heap.Property
		handler, known := b.m.KnownMetamethod(s, heap.NameCall, &needs)
		all = all && known && handler.Tag == heap.TagClosure
		ways.when(known && handler.Tag == heap.TagClosure, func() {
			table := b.requireTags(b.get(c.slot), tables, c.subject)
			b.requireShape(b.read(header(b.ref(table), heap.TableShape)), s, c.subject)
			b.assume(needs)
			for slot := c.slot + c.args; slot >= c.slot; slot-- {
				b.set(slot+1, b.get(slot))
			}
			shifted := c
			shifted.args++
			b.callClosure(shifted, b.constant(handler), b.m.FunctionOf(handler.Ref()))
		})
	}
	return all
}

// requireCallee returns v, required to be a closure that has been seen, or another of its function.
func (b *builder) requireCallee(v *value, seen vm.Callee, subject int32) *value {
	if seen.Closure != 0 && b.failures() == 0 {
		return b.requireIdentity(v, heap.Object(heap.TagClosure, seen.Closure), subject)
	}
	closure := b.requireTags(v, heap.TagClosure.Set(), subject)
	b.Objects = append(b.Objects, seen.Object)
	same := b.test(ir.Eq, b.functionOf(closure), b.word(seen.Object))
	b.require(same, why{trace.ReasonCallTarget, subject, "to be function " + b.m.CalleeName(seen.Object)})
	return closure
}

func (b *builder) isKnown(callee *value) bool {
	_, constant := b.known(callee)
	return constant || callee.made != nil
}

// callKnown makes a call if the builder knows the callee for sure.
func (b *builder) callKnown(c call, callee *value) bool {
	switch k, ok := b.known(callee); {
	case ok && k.Tag == heap.TagNative:
		b.callNative(c, callee)
	case ok && k.Tag == heap.TagClosure:
		b.callClosure(c, callee, b.m.FunctionOf(k.Ref()))
	case callee.made != nil && callee.made.fn != nil:
		b.callClosure(c, callee, callee.made.fn)
	default:
		return false
	}
	return true
}

func (b *builder) functionOf(closure *value) ir.Value {
	return b.read(fixed(b.ref(closure), heap.ClosureFunction, "function"))
}

// profileCall is a call in tier 1, which tells the VM of any callee that it has not just seen.
func (b *builder) profileCall(c call, callee *value) {
	var known label
	fb, _ := b.feedback()
	if fb.Flags&vm.Megamorphic == 0 {
		last := b.read(b.record(vm.OffsetY))
		other := b.split(b.test(ir.Eq, callee.bits, b.wide(last)))
		b.jump(&known)
		b.resume(other)
		b.rarely()
		var unknown label
		b.unless(b.hasTag(callee, heap.TagClosure.Set()), &unknown)
		b.unless(b.not(last), &unknown)
		b.unless(b.test(ir.Eq, b.functionOf(callee), b.read(b.record(vm.OffsetX))), &unknown)
		b.jump(&known)
		b.bind(&unknown)
		b.ask(vm.SiteOperands, 0, b.total(list{0, c.more}))
	}
	b.jump(&known)
	b.bind(&known)
	b.count(vm.OffsetZ)
	b.callAny(c)
}

// callAny makes a call of whatever is in the slot.
func (b *builder) callAny(c call) {
	callee := b.get(c.slot)
	if b.Kernel {
		b.kernelCall(c)
		return
	} else if c.tail {
		// Unless Lua is called, the caller stays on the stack, so that an error can name its line.
		var leaves, stays label
		b.unless(b.hasTag(callee, heap.AnyTag&^heap.TagClosure.Set()), &leaves)
		b.unless(b.hasTag(callee, heap.AnyTag&^heap.TagNative.Set()), &stays)
		if !b.dead() {
			b.rarely()
			b.unless(b.narrow(b.helper(vm.HelperCallsLua, 0, b.wide(callee.tag), callee.bits)), &stays)
		}
		b.jump(&leaves)
		if b.bind(&leaves); !b.dead() {
			b.tailCall(c, b.entryOf(b.get(c.slot)))
		}
		if b.bind(&stays); !b.dead() {
			b.callCode(c, b.word(target.HostEntry), ir.Mutable)
		}
		return
	}
	b.callCode(c, b.entryOf(callee), ir.Mutable)
}

// entryOf returns the entry of the best code for a callee. For anything but a closure that is Go's.
func (b *builder) entryOf(callee *value) ir.Value {
	var done label
	other := b.split(b.hasTag(callee, heap.TagClosure.Set()))
	closure := b.object(heap.TagClosure, b.refAfter(callee, b.pin()))
	b.jump(&done, b.read(runtime(b.functionOf(closure), heap.FunctionEntry)))
	b.resume(other)
	b.jump(&done, b.word(target.HostEntry))
	if carried := b.bind(&done); carried != nil {
		return carried[0]
	}
	return b.word(target.HostEntry)
}

// callClosure calls a closure of a known function, inline if that is allowed.
func (b *builder) callClosure(c call, closure *value, fn *vm.Function) {
	if b.dead() {
		return
	}
	b.set(c.slot, closure)
	if site := b.inliner.decide(b, fn, c.more == ir.None); site != nil {
		b.inline(c, fn, site)
		return
	} else if b.Inline.Mode == InlineOrDeopt && b.speculating() && c.pcall == nil {
		b.deopt(why{trace.ReasonNotInlined, SubjectNone, "never to reach the call of " + fn.Name})
		return
	}
	b.Objects = append(b.Objects, fn.Ref)
	if entry := b.read(runtime(b.word(fn.Ref), heap.FunctionEntry)); c.tail {
		b.tailCall(c, entry)
	} else {
		b.callCode(c, entry, ir.Mutable)
	}
}

// continuationOf returns where a call's results go, and the state of its caller meanwhile.
func (b *builder) continuationOf(c call) continuation {
	k := continuation{caller: b.frame, callerPC: b.pc, want: c.want, handler: b.frame.handler}
	if c.pcall != nil {
		k.callerState, k.handler = c.pcall.state, c.pcall
	} else {
		k.callerState = b.stateBelow(c.slot - b.frame.base)
	}
	return k
}

// callCode makes a real call. If it is the tail call of a Go function, it then returns the results.
func (b *builder) callCode(c call, entry ir.Value, clobbers ir.Region) {
	if b.Kernel {
		b.kernelCall(c)
		return
	}
	k := b.continuationOf(c)
	count := b.emitCall(c.slot, list{c.args, c.more}, entry, k, ir.CallInfo{Clobbers: clobbers})
	if c.pcall == nil && b.frame.fn.Code[b.pc].Op != bytecode.ForInCall && c.slot < b.slot(int32(b.frame.fn.NumRegs)) {
		b.checkResults(c, count)
	}
	b.finishCall(c)
}

// finishCall returns from the current frame if the call that has just been built was its last act.
func (b *builder) finishCall(c call) {
	if open := b.env.open; c.tail && !b.dead() {
		b.returnValues(c.slot, list{open.count, open.dynamic})
	}
}

func (b *builder) emitCall(slot int32, args list, entry ir.Value, k continuation, info ir.CallInfo) (count ir.Value) {
	for i := range args.count + 1 {
		b.spill(slot + i)
	}
	b.env.open = openList{}
	info.Clobbers, info.Base, info.Want = info.Clobbers|ir.Runtime, slot+1, max(k.want, 0)
	info.Catches = k.handler != nil && b.threw(k.caller.fn, k.callerPC)
	count = b.add(ir.Instr{Op: ir.Call, Type: ir.I32, Aux: info.Aux()}, entry, b.total(args), k.callerState)
	b.forget(slot)
	b.Slots = max(b.Slots, int(slot+info.Want))
	if info.Catches {
		b.catchEdge(count, k.handler)
	}
	for i := range k.want {
		b.reload(slot + i)
	}
	if k.want == bytecode.Multi && !b.dead() {
		b.env.open = openList{pending: true, start: slot, dynamic: count}
	}
	return count
}

// checkResults profiles a call's results in tier 1, and in tier 2 bets on their
// number and on the tag of the first. Those guards resume after the call.
func (b *builder) checkResults(c call, count ir.Value) {
	fb, _ := b.feedback()
	switch {
	case b.dead() || c.want == 0:
	case b.Tier == 1:
		b.orElse(func() {
			if c.want == bytecode.Multi {
				b.require(b.test(ir.Below, count, b.word(vm.MaxCountedResults)), why{})
				b.require(b.recorded(vm.OffsetSeenC, count), why{})
			}
			b.either(count, func() { b.requireRecorded(vm.OffsetResult, b.get(c.slot)) }, func() {})
		}, func() { b.ask(vm.SiteResults, 0, count) })
	case b.speculating() && !c.tail:
		if c.want == bytecode.Multi {
			n, one := fb.SeenC.Only()
			if !one || n == vm.MaxCountedResults {
				return
			}
			w := why{trace.ReasonValue, SubjectCount, "the same number of results as before"}
			b.guardAt(b.pc+1, ir.Guard, w, b.test(ir.Eq, count, b.word(uint32(n))))
			b.env.open.count, b.env.open.dynamic = int32(n), ir.None
			for i := range int32(n) {
				b.reload(c.slot + i)
			}
			if n == 0 {
				return
			}
		}
		if _, one := fb.SeenResult.Only(); one && fb.SeenResult&(heap.Falsy|heap.Booleans) == 0 {
			w := why{trace.ReasonType, SubjectResult, "to be " + vm.DescribeTags(fb.SeenResult)}
			first := b.get(c.slot)
			guard := b.guardAt(b.pc+1, ir.GuardTag, w, first.tag)
			b.f.At(guard).Aux = int64(fb.SeenResult)
			b.refine(first, fb.SeenResult, guard)
		}
	}
}

// callMetamethod calls a known function above the frame, and ends the current instruction with its result.
func (b *builder) callMetamethod(in bytecode.Instr, handler heap.Value, args ...*value) {
	c := call{slot: b.slot(int32(b.frame.fn.NumRegs)), args: int32(len(args)), subject: SubjectNone}
	if bytecode.Ops[in.Op].A == bytecode.Out {
		c.want = 1
	}
	b.set(c.slot, b.constant(handler))
	for i, arg := range args {
		b.set(c.slot+1+int32(i), arg)
	}
	if handler.Tag == heap.TagNative {
		b.callCode(c, b.word(target.HostEntry), ir.Mutable)
	} else {
		b.callKnown(c, b.get(c.slot))
	}
	switch {
	case c.want == 0 || b.dead():
	case in.Op == bytecode.Ne:
		b.result(in, b.tagTest(b.get(c.slot), heap.Falsy))
	case in.Op >= bytecode.Eq && in.Op <= bytecode.Le:
		b.result(in, b.tagTest(b.get(c.slot), heap.AnyTag&^heap.Falsy))
	default:
		b.result(in, b.get(c.slot))
	}
	b.forget(c.slot)
}
