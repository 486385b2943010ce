package wasmtarget

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/target"
)

const (
	testBase    = 4096
	testObjects = 32768
	objectSize  = 128
	objectCount = 16
	testShape   = 77
	integerTag  = 3
)

// guardHeavy builds a loop of about size instructions that looks like tier 2's
// work: it follows references between objects, checks their shapes and tags, adds
// up their fields, and now and then branches or calls.
func guardHeavy(size int) *ir.Func {
	f, rng, block := ir.NewFunc("guards"), rand.New(rand.NewPCG(1, 2)), ir.BlockID(0)
	count := 0
	op := func(op ir.Op, t ir.Type, aux int64, args ...ir.Value) ir.Value {
		count++
		return f.Append(block, ir.Instr{Op: op, Type: t, Aux: aux}, args...)
	}
	i32 := func(n int64) ir.Value { return f.Const(ir.I32, n) }
	jump := func(to ir.BlockID) {
		op(ir.Jump, ir.Void, 0)
		f.AddEdge(block, to)
	}
	branch := func(condition ir.Value) (yes, no ir.BlockID) {
		op(ir.Branch, ir.Void, 0, condition)
		yes, no = f.NewBlock(), f.NewBlock()
		f.AddEdge(block, yes)
		f.AddEdge(block, no)
		return yes, no
	}

	turns, base := op(ir.ArgCount, ir.I32, 0), op(ir.Base, ir.I32, 0)
	slots := make([]ir.Value, 10)
	var puts []ir.Put
	for i := range slots {
		slots[i] = op(ir.Load, ir.I64, int64(16*i), base)
		puts = append(puts, ir.Put{Offset: int32(16 * i), Width: 8}, ir.Put{Offset: int32(16*i + 8), Width: 1})
	}
	f.Stores = append(f.Stores, puts)
	first := op(ir.Load, ir.I32, testObjects+4, i32(0))
	head := f.NewBlock()
	jump(head)
	block = head
	left := op(ir.Phi, ir.I32, 0, turns, ir.None)
	for object := first; count < size; {
		var args []ir.Value
		for _, v := range slots {
			args = append(args, v, i32(integerTag))
		}
		spill := op(ir.Spill, ir.Void, 0, args...)
		check := func(v ir.Value, want int64) {
			op(ir.Check, ir.Void, int64(count), op(ir.Eq, ir.I32, 0, v, i32(want)), spill)
		}
		field, slot := 16*int64(1+rng.IntN(6)), 3+rng.IntN(7)
		if rng.IntN(2) == 0 {
			object = op(ir.Load, ir.I32, 4, object)
			check(op(ir.Load, ir.I32, 0, object), testShape)
		}
		check(op(ir.Load8, ir.I32, field+8, object), integerTag)
		sum := op(ir.Add, ir.I64, 0, op(ir.Load, ir.I64, field, object), slots[rng.IntN(10)])
		switch rng.IntN(12) {
		case 0, 1, 2:
			op(ir.Store, ir.Void, field, object, sum)
		case 3:
			op(ir.Store, ir.Void, 176, base, sum)
			check(op(ir.CallCode, ir.I32, 176, i32(2), i32(1)), 1)
		case 4, 5:
			yes, no := branch(op(ir.Lt, ir.I32, 0, sum, f.Const(ir.I64, 0)))
			join := f.NewBlock()
			block = yes
			other := op(ir.Sub, ir.I64, 0, sum, slots[0])
			jump(join)
			block = no
			jump(join)
			block = join
			sum = op(ir.Phi, ir.I64, 0, other, sum)
		}
		slots[slot] = sum
	}
	less := op(ir.Sub, ir.I32, 0, left, i32(1))
	more, done := branch(less)
	block = more
	poll, again := branch(op(ir.Tick, ir.I32, 0))
	block, f.Blocks[poll].Cold = poll, true
	op(ir.CallHost, ir.I32, 1, i32(0))
	jump(again)
	block = again
	jump(head)
	f.At(left).Args[1] = less
	block = done
	op(ir.Return, ir.Void, 0, op(ir.Wrap, ir.I32, 0, slots[9]))
	return f
}

// withObjects returns a target whose memory holds what guardHeavy expects, and
// whose entry 2 returns its argument count.
func withObjects(t testing.TB, host target.Host) (target.Target, target.Memory) {
	mem := make([]byte, 4*pageSize)
	binary.LittleEndian.PutUint32(mem[target.FuelAddress:], math.MaxInt32)
	for i := range objectCount {
		object := mem[testObjects+i*objectSize:]
		binary.LittleEndian.PutUint32(object, testShape)
		binary.LittleEndian.PutUint32(object[4:], uint32(testObjects+(i+1)%objectCount*objectSize))
		for field := 16; field < objectSize; field += 16 {
			object[field+8] = integerTag
		}
	}
	tg := mustNew(mem, host)
	t.Cleanup(func() {
		if err := tg.Close(); err != nil {
			t.Error(err)
		}
	})
	install(t, tg, 2, adder(0))
	return tg, mem
}

// adder returns a function that adds n to its argument count.
func adder(n int64) *ir.Func {
	f := ir.NewFunc("add")
	count := f.Append(0, ir.Instr{Op: ir.ArgCount, Type: ir.I32})
	f.Append(0, ir.Instr{Op: ir.Return}, f.Append(0, ir.Instr{Op: ir.Add, Type: ir.I32}, count, f.Const(ir.I32, n)))
	return f
}

func install(t testing.TB, tg target.Target, entry target.Entry, f *ir.Func) target.Code {
	t.Helper()
	code, err := tg.Install([]*ir.Func{f}, []target.Entry{entry})
	if err != nil {
		t.Fatal(err)
	}
	return code
}

func noHost(t testing.TB) target.Host {
	return func(request, _ uint32, _ int32) int32 {
		t.Errorf("unexpected request %d", request)
		return 0
	}
}

func eachSize(b *testing.B, run func(*testing.B, *ir.Func)) {
	for _, size := range []int{20, 200, 2000, 5000, 20000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) { run(b, guardHeavy(size)) })
	}
}

func BenchmarkEncode(b *testing.B) {
	eachSize(b, func(b *testing.B, f *ir.Func) {
		for b.Loop() {
			encodeModule([]function{dialectAt(0).emit(f)}, []target.Entry{1})
		}
	})
}

func BenchmarkInstall(b *testing.B) {
	eachSize(b, func(b *testing.B, f *ir.Func) {
		tg, _ := withObjects(b, noHost(b))
		for b.Loop() {
			install(b, tg, 1, f).Release()
		}
	})
}

func BenchmarkLoopTurn(b *testing.B) {
	eachSize(b, func(b *testing.B, f *ir.Func) {
		tg, _ := withObjects(b, noHost(b))
		install(b, tg, 1, f)
		b.ResetTimer()
		tg.Run(1, testBase, int32(b.N), 0)
	})
}

func BenchmarkRun(b *testing.B) {
	tg, _ := withObjects(b, noHost(b))
	b.ReportAllocs()
	for b.Loop() {
		tg.Run(2, testBase, 0, 0)
	}
}

func BenchmarkRunAndCallHost(b *testing.B) {
	tg, _ := withObjects(b, func(uint32, uint32, int32) int32 { return 0 })
	b.ReportAllocs()
	for b.Loop() {
		tg.Run(target.HostEntry, testBase, 0, 0)
	}
}

func BenchmarkFirstInstall(b *testing.B) {
	mem := make([]byte, pageSize)
	for b.Loop() {
		tg := mustNew(mem, noHost(b))
		install(b, tg, 1, adder(0))
		if err := tg.Close(); err != nil {
			b.Fatal(err)
		}
	}
}
