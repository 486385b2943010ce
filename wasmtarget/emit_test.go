package wasmtarget

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/moonglass/moonglass/jit/ir"
)

// textOf returns f's instructions, without the hints for wazero.
func textOf(f *ir.Func) []string {
	var text []string
	for _, line := range listing([]function{dialect{}.emit(f)})[2:] {
		text = append(text, strings.TrimSpace(line.Text))
	}
	return text[:len(text)-1]
}

func countOf(text []string, prefix string) (n int) {
	for _, line := range text {
		if strings.HasPrefix(line, prefix) {
			n++
		}
	}
	return n
}

func TestTrees(t *testing.T) {
	f := parse(t, `b0:
		v1 = Base
		v2:i64 = Load v1 offset=8
		v3 = BitsFloat v2
		v4 = FMul v3, 0.5
		v5 = FloatBits v4
		v6:i32 = Load v1 offset=32
		v7 = Add v6, 1
		Store v1, v5 offset=-16
		Return 0`)
	want := "local.get $base; i32.const -16; i32.add; " +
		"local.get $base; f64.load offset=8; f64.const 0.5; f64.mul; f64.store; i32.const 0; return"
	expect(t, "code", strings.Join(textOf(f), "; "), want)
}

func TestListingIsTheInstalledCode(t *testing.T) {
	f := guardHeavy(100)
	tg, _ := withObjects(t, noHost(t))
	installed, listed := install(t, tg, 1, f).Listing(), Listing([]*ir.Func{f})
	if base := tg.(*wasmTarget).engine.heapBase; base != 0 {
		expect(t, "lines", len(listed), len(installed)) // the offsets differ
	} else {
		expect(t, "the listings are equal", slices.Equal(listed, installed), true)
	}
}

// This is how tier 1 enters three nested loops, whose heads are b6, b5 and b4.
func TestEntriesLeaveInnerLoopsAlone(t *testing.T) {
	text := textOf(parse(t, `
		b0:
			v1 = ArgCount
			Branch v1 -> b4, b1
		b1:
			Branch v1 -> b5, b2
		b2:
			Branch v1 -> b6, b3
		b3:
			Jump -> b6
		b6:
			Branch v1 -> b5, b9
		b5:
			Branch v1 -> b4, b8
		b4:
			Branch v1 -> b4, b7
		b7:
			Jump -> b5
		b8:
			Jump -> b6
		b9:
			Return 0`))
	expect(t, "loops", countOf(text, "loop"), 3)
	inner := text[slices.Index(text, "loop $loop4"):slices.Index(text, "end $loop4")]
	if all := strings.Join(inner, "; "); strings.Contains(all, "$target") {
		t.Errorf("the innermost loop dispatches: %s", all)
	}
}

// A random graph is walked until its steps run out. Each block mixes its number
// into a hash, which is carried by phis and chooses the next edge.
func TestAnyGraph(t *testing.T) {
	tg, _ := withObjects(t, noHost(t))
	for seed := range uint64(150) {
		rng := rand.New(rand.NewPCG(seed, 0))
		succs := make([][2]int, 2+rng.IntN(30))
		for i := range succs {
			succs[i] = [2]int{rng.IntN(len(succs)), min(i+rng.IntN(4), len(succs)-1)}
		}
		code := install(t, tg, 1, walker(succs, rng))
		for range 5 {
			start := rng.Uint32()
			hash, at := start, 0
			for range 200 {
				hash = hash*0x9e3779b1 + uint32(at)
				at = succs[at][1-hash>>31]
			}
			expect(t, fmt.Sprint("hash for seed ", seed), uint32(tg.Run(1, testBase, 200, start)), hash)
		}
		code.Release()
	}
}

// walker makes three blocks of node i: a test of the steps, a return, and a step.
func walker(succs [][2]int, rng *rand.Rand) *ir.Func {
	f := ir.NewFunc("walk")
	op := func(b ir.BlockID, op ir.Op, args ...ir.Value) ir.Value {
		in := ir.Instr{Op: op, Type: ir.I32}
		if op.Is(ir.Terminates) {
			in.Type = ir.Void
		}
		return f.Append(b, in, args...)
	}
	heads, phis := make([]ir.BlockID, len(succs)), make([][2]ir.Value, len(succs))
	for i := range heads {
		heads[i] = f.NewBlock()
		f.Blocks[heads[i]].Cold = rng.IntN(4) == 0
		phis[i] = [2]ir.Value{op(heads[i], ir.Phi), op(heads[i], ir.Phi)}
	}
	enter := func(from ir.BlockID, to int, values ...ir.Value) {
		f.AddEdge(from, heads[to])
		for i, v := range values {
			f.At(phis[to][i]).Args = append(f.At(phis[to][i]).Args, v)
		}
	}
	enter(0, 0, op(0, ir.ArgCount), op(0, ir.CurrentThread))
	op(0, ir.Jump)
	for i, head := range heads {
		steps, hash := phis[i][0], phis[i][1]
		step, done := f.NewBlock(), f.NewBlock()
		op(head, ir.Branch, steps)
		f.AddEdge(head, step)
		f.AddEdge(head, done)
		op(done, ir.Return, hash)
		steps = op(step, ir.Sub, steps, f.Const(ir.I32, 1))
		hash = op(step, ir.Add, op(step, ir.Mul, hash, f.Const(ir.I32, 0x9e3779b1)), f.Const(ir.I32, int64(i)))
		op(step, ir.Branch, op(step, ir.Lt, hash, f.Const(ir.I32, 0)))
		enter(step, succs[i][0], steps, hash)
		enter(step, succs[i][1], steps, hash)
	}
	return f
}

// Each of many checks changes a slot or two of a wide frame, and each is made to
// fail in turn.
func TestSharedExits(t *testing.T) {
	const checks, slots = 150, 40
	f, rng := ir.NewFunc("exits"), rand.New(rand.NewPCG(3, 4))
	count := f.Append(0, ir.Instr{Op: ir.ArgCount, Type: ir.I32})
	var values [slots]ir.Value
	var frame [slots]byte // what each slot adds to count, or 0 if it is not stored
	var frames [checks][slots]byte
	var spill ir.Value
	total := 0
	for i := range checks {
		if i == 0 || rng.IntN(3) > 0 {
			for range 1 + rng.IntN(2) + slots*max(1-i, 0) {
				slot := rng.IntN(slots)
				frame[slot] = byte(rng.IntN(20))
				values[slot] = f.Append(0, ir.Instr{Op: ir.Add, Type: ir.I32}, count, f.Const(ir.I32, int64(frame[slot])))
			}
			var puts []ir.Put
			var args []ir.Value
			for _, slot := range rng.Perm(slots) {
				if frame[slot] != 0 {
					puts, args = append(puts, ir.Put{Offset: int32(slot - 4), Width: 1}), append(args, values[slot])
				}
			}
			f.Stores, total = append(f.Stores, puts), total+len(puts)
			spill = f.Append(0, ir.Instr{Op: ir.Spill, Info: int32(len(f.Stores) - 1)}, args...)
		}
		frames[i] = frame
		passes := f.Append(0, ir.Instr{Op: ir.Ne, Type: ir.I32}, count, f.Const(ir.I32, int64(i)))
		f.Append(0, ir.Instr{Op: ir.Check, Aux: int64(1000 + i)}, passes, spill)
	}
	f.Append(0, ir.Instr{Op: ir.Return}, count)

	tg, mem := withObjects(t, func(request, _ uint32, _ int32) int32 { return int32(request) })
	install(t, tg, 1, f)
	for i, want := range frames {
		for slot := range want {
			if want[slot] != 0 {
				want[slot] += byte(i)
			}
		}
		got := mem[testBase-4:][:slots]
		clear(got)
		expect(t, "request", tg.Run(1, testBase, int32(i), 0), int32(1000+i))
		expect(t, fmt.Sprint("frame at check ", i), [slots]byte(got), want)
	}
	text := textOf(f)
	expect(t, "host calls", countOf(text, "call $host"), 1)
	if stores := countOf(text, "i32.store8"); stores > total/3 {
		t.Errorf("%d stores were emitted for the Spills' %d", stores, total)
	}
}

func TestLocalsAreShared(t *testing.T) {
	if n := len(dialect{}.emit(guardHeavy(5000)).locals); n > 30 {
		t.Errorf("%d locals for about a dozen live values", n)
	}
}

func TestZeroIsOrderedAgainstAMask(t *testing.T) {
	tg, _ := withObjects(t, noHost(t))
	for _, c := range []struct {
		compare string
		want    int32
	}{{"Lt 0, v2", 1}, {"Le v2, 0", 0}, {"Below 0, v2", 1}, {"Below v2, 0", 0}, {"BelowEq 0, v2", 1}} {
		text := "b0:\n v1 = ArgCount\n v2 = And v1, 6\n v3 = " + c.compare + "\n Branch v3 -> b1, b2\n b1:\n Return 1\n b2:\n Return 0"
		code := install(t, tg, 1, parse(t, text))
		expect(t, c.compare, tg.Run(1, testBase, 2, 0), c.want)
		code.Release()
	}
}
