// Tier 1.
//
// Tier 1 profiles without recording anything itself, except counts. Its fast
// paths cover only cases that the instruction's feedback already has, so a new
// case goes to the slow path, which records it. Most of that is decided when the
// code is built. Only where an instruction has not yet run, or a result's tag is
// concerned, does the code look at the feedback as it goes.

package build

import (
	"github.com/moonglass/moonglass/jit/internal/bytecode"
	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/vm"
	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/target"
)

// regionSize is roughly how many instructions go into one tier 1 function.
// Compilers of wasm are slow on large functions, and since no value stays in a
// register, going from one region to the next is just a tail call.
const regionSize = 100

// region is a range of a function's instructions.
type region struct {
	start, end int
	entry      target.Entry
}

// Baseline builds tier 1 code.
func Baseline(r *Request) *Result {
	result := &Result{Tier: 1, LoopStarts: map[int]vm.LoopStart{}}
	flow := analyze(r.Fn)
	start, end := 0, len(r.Fn.Code)
	if r.Loop >= 0 {
		start, end = r.Loop, flow.loopEnd[r.Loop]+1
	}
	regions := splitRegions(r, flow, start, end)
	for i, reg := range regions {
		b := newBuilder(r, result)
		result.Frames = nil
		b.enterFrame(&frame{fn: r.Fn, root: true, start: reg.start, end: reg.end, regions: regions})
		b.dispatch(reg, i == 0 && r.Loop < 0)
		b.run()
		result.Funcs, result.Entries = append(result.Funcs, b.f), append(result.Entries, reg.entry)
	}
	return result
}

// splitRegions cuts between loops where it can, and never through an open list.
func splitRegions(r *Request, flow *flow, start, end int) (regions []region) {
	for start < end {
		cut := min(start+regionSize, end)
		for pc := cut; pc < min(start+2*regionSize, end) && flow.depth[cut] > 0; pc++ {
			if flow.depth[pc] < flow.depth[cut] {
				cut = pc
			}
		}
		for ; cut < end; cut++ {
			if _, open := r.Fn.OpenList(cut); !open {
				break
			}
		}
		regions, start = append(regions, region{start, cut, r.NewEntry()}), cut
	}
	return regions
}

// resumeAt is the argument count that enters tier 1 code at pc rather than calling it.
func resumeAt(pc int) int32 { return int32(^pc) }

// dispatch builds a region's entry, which goes where the argument count says.
func (b *builder) dispatch(reg region, callable bool) {
	fr := b.frame
	var entries []int
	for pc := reg.start; pc < reg.end; pc++ {
		isLoop := fr.fn.Code[pc].Op == bytecode.Loop
		if isLoop && (b.Loop < 0 && !b.DiscardLoops || pc == b.Loop) {
			b.LoopStarts[pc] = vm.LoopStart{Entry: reg.entry, Count: resumeAt(pc)}
		}
		if from := fr.flow.sources[pc]; isLoop || pc == reg.start && !callable || from.any && (from.first < reg.start || from.last >= reg.end) {
			entries = append(entries, pc)
		}
	}
	count := b.emit(ir.ArgCount, ir.I32)
	var search func(entries []int)
	search = func(entries []int) {
		if len(entries) == 1 {
			b.jump(fr.label(entries[0]))
			return
		}
		half := len(entries) / 2
		b.either(b.test(ir.Lt, b.word(uint32(resumeAt(entries[half]))), count), func() { search(entries[:half]) }, func() { search(entries[half:]) })
	}
	if !callable {
		search(entries)
		return
	}
	if len(entries) > 0 {
		b.either(b.test(ir.Lt, count, b.word(0)), func() { search(entries) }, func() {})
	}
	b.prologue(count)
	b.countDown(runtime(b.word(b.Fn.Ref), heap.FunctionCalls), 0)
}

// countDown counts a call or an iteration, and tells the tier policy when its counter runs out.
func (b *builder) countDown(counter location, arg uint32) {
	left := b.op(ir.Sub, b.read(counter), b.word(1))
	b.write(counter, left)
	b.either(b.test(ir.Lt, b.word(0), left), func() {}, func() {
		b.rarely()
		b.ask(vm.SiteHot, 0, b.word(arg))
	})
}

// profileLoop is the head of a loop in tier 1.
func (b *builder) profileLoop() {
	b.count(vm.OffsetY)
	b.countDown(b.record(vm.OffsetX), 1)
	b.either(b.test(ir.Ne, b.read(b.record(vm.OffsetZ)), b.word(2)), func() {}, func() {
		b.rarely()
		b.deopt(why{subject: SubjectNone}) // the interpreter enters the tier 2 code
	})
}

func (b *builder) feedback() (*vm.Instruction, *vm.SiteProfile) {
	return b.History.Feedback(b.frame.fn, b.pc)
}

// record returns a word of the current instruction's feedback.
func (b *builder) record(offset uint32) location {
	return runtime(b.word(b.frame.fn.Address(b.pc)), offset)
}

// count adds one to a counter of the current instruction, in tier 1.
func (b *builder) count(offset uint32) {
	if b.Tier == 1 {
		b.write(b.record(offset), b.op(ir.Add, b.read(b.record(offset)), b.word(1)))
	}
}

// recorded tests whether a tag set of the current instruction has bit number n.
func (b *builder) recorded(offset uint32, n ir.Value) ir.Value {
	return b.anyBits(b.op(ir.Shr, b.read(b.record(offset)), n), b.word(1))
}

func (b *builder) requireRecorded(offset uint32, v *value) {
	b.require(b.recorded(offset, v.tag), why{})
}

// requireFlag requires a flag that may have been set since the code was built.
func (b *builder) requireFlag(flag vm.Flags) {
	if fb, _ := b.feedback(); fb.Flags&flag == 0 {
		b.require(b.anyBits(b.read(b.record(vm.OffsetFlags)), b.word(uint32(flag))), why{})
	}
}

// guess makes up feedback for an instruction in a loop that has not run yet: a
// function may be compiled in its first loop, and have others to come. Tier 1
// then has to check that the interpreter has seen each guess come true.
func (b *builder) guess(in bytecode.Instr) (fb vm.Instruction, ok bool) {
	table, integer := heap.TagTable.Set(), heap.TagInt.Set()
	switch op := in.Op; {
	case b.frame.flow.depth[b.pc] == 0:
		return fb, false
	case vm.IsBitwise(op):
		fb.SeenB, fb.SeenC = integer, integer
	case op >= bytecode.Add && op <= bytecode.Neg, op == bytecode.Lt, op == bytecode.Le:
		fb.SeenB, fb.SeenC = heap.Numbers, heap.Numbers
	case op == bytecode.Eq || op == bytecode.Ne:
		fb.SeenB, fb.SeenC = heap.AnyTag&^vm.NeedsCareToCompare, heap.AnyTag&^vm.NeedsCareToCompare
	case op == bytecode.GetIndex || op == bytecode.SetIndex:
		fb.SeenB, fb.SeenC, fb.Flags = table, integer, vm.SawArray
		b.requireFlag(vm.SawArray)
		return fb, true
	case bytecode.Ops[op].C == bytecode.Key:
		fb.SeenB = table // a cache entry is proof enough
		return fb, true
	default:
		return fb, false
	}
	b.requireRecorded(vm.OffsetSeenB, b.operand(in.B))
	if bytecode.Ops[in.Op].C == bytecode.RK {
		b.requireRecorded(vm.OffsetSeenC, b.operand(in.C))
	}
	return fb, true
}
