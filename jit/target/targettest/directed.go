package targettest

import (
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/target"
)

func expect(t *testing.T, what string, got, want int32) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %d, want %d", what, got, want)
	}
}

// countdown builds: if count == 0 then return 7, else what step makes of count.
func countdown(step func(b *builder, count, less ir.Value)) *ir.Func {
	b := newBuilder("countdown")
	count := b.op(ir.ArgCount, ir.I32)
	more, done := b.branch(count)
	b.block = done
	b.op(ir.Return, ir.Void, b.i32(7))
	b.block = more
	step(&b, count, b.op(ir.Sub, ir.I32, count, b.i32(1)))
	return b.f
}

func (b *builder) returnSum(x, y ir.Value) { b.op(ir.Return, ir.Void, b.op(ir.Add, ir.I32, x, y)) }

func testHostEntry(t *testing.T, r *rig) {
	r.host = func(request, base uint32, arg int32) int32 { return int32(request+base) * arg }
	expect(t, "status", r.Run(target.HostEntry, 100, -3, 0), -300)
}

func testLocations(t *testing.T, r *rig) {
	b := newBuilder("check")
	count := b.op(ir.ArgCount, ir.I32)
	spill := b.newSpill([]ir.Put{{Offset: 0, Width: 4}, {Offset: 4, Width: 1}}, count, b.i32(5))
	b.aux(ir.Check, ir.Void, 42, b.op(ir.Lt, ir.I32, count, b.i32(10)), spill)
	b.op(ir.Return, ir.Void, count)
	code := r.install(1, b.f)
	r.host = func(request, base uint32, _ int32) int32 {
		expect(t, "first store", int32(load(r.mem, int64(base), 4)), 11)
		expect(t, "second store", int32(load(r.mem, int64(base)+4, 1)), 5)
		return -int32(request)
	}
	expect(t, "status when the check passes", r.Run(1, stackStart, 9, 0), 9)
	expect(t, "status when it fails", r.Run(1, stackStart, 11, 0), -42)
	if got := code.Locations(42); len(got) != 2 || slices.Contains(got, "") {
		t.Errorf("Locations = %q, want two names", got)
	}
	if code.Size() == 0 || !slices.ContainsFunc(code.Listing(), func(l target.Line) bool { return l.Value != ir.None }) {
		t.Errorf("%d bytes, with no line that names its instruction:\n%s", code.Size(), listingText(code))
	}
}

func testMaxDepth(t *testing.T, r *rig) {
	r.install(1, countdown(func(b *builder, count, less ir.Value) {
		b.returnSum(count, b.aux(ir.CallCode, ir.I32, 16, b.i32(1), less))
	}))
	const n = target.MaxDepth - 1
	expect(t, "sum", r.Run(1, stackStart, n, 0), 7+n*(n+1)/2)
}

func testMaxNesting(t *testing.T, r *rig) {
	r.install(1, countdown(func(b *builder, count, less ir.Value) {
		inner := b.aux(ir.CallHost, ir.I32, reenter, less)
		b.returnSum(inner, b.op(ir.Mul, ir.I32, count, b.op(ir.CurrentThread, ir.I32)))
	}))
	r.host = func(_, base uint32, arg int32) int32 { return r.Run(1, base+16, arg, uint32(arg)) }
	const n = target.MaxNesting - 1
	expect(t, "sum of squares", r.Run(1, stackStart, n, n), 7+n*(n+1)*(2*n+1)/6)
}

func testTailCalls(t *testing.T, r *rig) {
	for entry := range target.Entry(2) {
		r.install(1+entry, countdown(func(b *builder, _, less ir.Value) {
			b.op(ir.TailCall, ir.Void, b.i32(int64(2-entry)), less)
		}))
	}
	expect(t, "status", r.Run(1, stackStart, 1_000_000, 0), 7)
}

// The running loop asks Go for new code at entry 2, and then calls it.
func testInstallWhileRunning(t *testing.T, r *rig) {
	r.install(1, countdown(func(b *builder, _, less ir.Value) {
		b.aux(ir.CallHost, ir.I32, observe, less)
		fresh := b.aux(ir.CallCode, ir.I32, 16, b.i32(2), less)
		b.returnSum(fresh, b.aux(ir.CallCode, ir.I32, 16, b.i32(1), less))
	}))
	var code target.Code
	r.host = func(_, _ uint32, arg int32) int32 {
		if code != nil {
			code.Release()
		}
		b := newBuilder("fresh")
		b.returnSum(b.op(ir.ArgCount, ir.I32), b.i32(int64(arg)))
		code = r.install(2, b.f)
		return 0
	}
	const n = 100
	expect(t, "sum", r.Run(1, stackStart, n, 0), 7+n*(n-1))
}

// The loop ends only after Go's collector has run, which needs it to stop at polls.
func testEndlessLoop(t *testing.T, r *rig) {
	b := newBuilder("spin")
	loop := b.f.NewBlock()
	b.jump(loop)
	b.block = loop
	poll, again := b.branch(b.op(ir.Tick, ir.I32))
	b.block = again
	b.jump(loop)
	b.block, b.f.Blocks[poll].Cold = poll, true
	done, resume := b.branch(b.aux(ir.CallHost, ir.I32, refuel, b.i32(0)))
	b.block = resume
	b.jump(loop)
	b.block = done
	b.op(ir.Return, ir.Void, b.i32(7))
	r.install(1, b.f)

	var collected atomic.Int32
	go func() {
		for range 5 {
			runtime.GC()
		}
		collected.Store(1)
	}()
	r.host = func(uint32, uint32, int32) int32 {
		if runtime.GOARCH == "wasm" {
			runtime.Gosched() // there is one thread, and no preemption
		}
		setFuel(r.mem, 10_000)
		return collected.Load()
	}
	expect(t, "status", r.Run(1, stackStart, 0, 0), 7)
}
