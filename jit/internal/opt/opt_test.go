package opt

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/moonglass/moonglass/jit/ir"
)

var (
	update   = flag.Bool("update", false, "rewrite the expected IR in testdata")
	programs = flag.Uint64("programs", 300, "how many random programs to try")
)

// TestExamples runs the passes named on the last line of each archive's comment.
func TestExamples(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no examples", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			f, err := ir.Parse(string(archive.Files[0].Data))
			if err != nil {
				t.Fatal(err)
			}
			_, names, _ := strings.Cut(string(archive.Comment), "passes:")
			if err := run(f, Config{Verify: true}, stepsNamed(names)); err != nil {
				t.Fatalf("%v\n%v", err, f)
			}
			got := []byte(f.String())
			if *update {
				archive.Files = append(archive.Files[:1], txtar.File{Name: "after", Data: got})
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if want := archive.Files[1].Data; !bytes.Equal(got, want) {
				t.Errorf("got\n%s\nwant\n%s", got, want)
			}
		})
	}
}

func stepsNamed(names string) (steps []passID) {
	for name := range strings.FieldsSeq(names) {
		if name == "all" {
			return pipeline[:]
		}
		steps = append(steps, passID(slices.IndexFunc(Passes(), func(p Pass) bool { return p.Name == name })))
	}
	return steps
}

// compare runs two functions, and checks that the second is seen to do the same.
// It may stop early, if it does so in a state that the first was in.
func compare(original, optimized *ir.Func, input int) error {
	want, got := newMachine(original, input), newMachine(optimized, input)
	if err := errors.Join(want.run(), got.run()); err != nil {
		return err
	}
	if got.lostBet != "" {
		if !want.entries[got.lostBet] {
			return fmt.Errorf("a moved guard left in a state that never was: %s", got.lostBet)
		}
		want.trace = want.trace[:len(got.trace)]
	}
	if !slices.Equal(got.trace, want.trace) {
		return fmt.Errorf("got\n%s\nwant\n%s", strings.Join(got.trace, "\n"), strings.Join(want.trace, "\n"))
	}
	return nil
}

func TestRandomProgramsKeepTheirMeaning(t *testing.T) {
	for seed := range *programs {
		original, random := generate(seed, 2+int(seed%7)), rand.New(rand.NewPCG(seed, 1))
		for _, off := range []int{0, random.Int() & random.Int(), random.Int()} {
			f := original.Clone()
			err := Run(f, Config{Verify: true, Disabled: func(name string) bool { return off>>stepsNamed(name)[0]&1 == 1 }})
			for _, input := range []int{0, 1 + random.IntN(6), 7} {
				if err == nil {
					err = compare(original, f, input)
				}
			}
			if err != nil {
				t.Fatalf("seed %d, passes off %010b: %v\n%v\n%v", seed, off&(1<<numPasses-1), err, original, f)
			}
		}
	}
}

// TestFoldingIsExact builds chains of pure ops on awkward numbers, some of them
// constant and some read from the stack.
func TestFoldingIsExact(t *testing.T) {
	integers := []int64{0, 1, -1, 2, -2, 3, 8, 31, 32, 64, -7, 1 << 31, 1 << 32, 1<<53 + 1, math.MinInt64, math.MaxInt64}
	floats := []float64{0, math.Copysign(0, -1), 1, -2, 0.5, 3, -2.5, 0x1p63, 0x1p-1074, 0x1p1023, math.Inf(1), math.NaN()}
	ops := []ir.Op{ir.FloorDiv, ir.FloorMod, ir.Eq, ir.Ne, ir.Extend, ir.Add}
	for op := ir.Add; op <= ir.Select; op++ {
		if op.Is(ir.LuaLevel) {
			ops = append(ops, op)
		}
	}
	for seed := range 10 * *programs {
		g := &generator{Func: ir.NewFunc("chain"), random: rand.New(rand.NewPCG(seed, 2))}
		var made [ir.F64 + 1][]ir.Value
		operand := func(t ir.Type) ir.Value {
			n := pick(g, integers...)
			if t == ir.F64 {
				n = int64(math.Float64bits(pick(g, floats...)))
			}
			if len(made[t]) > 0 && g.oneIn(2) {
				return pick(g, made[t]...)
			} else if g.oneIn(2) {
				return g.Const(t, n)
			}
			g.emit(ir.WriteStack, ir.Void, 0, g.word(0), g.long(n))
			v := g.emit(ir.StackPayload, ir.I64, 0)
			if t != ir.I64 {
				v = g.emit([...]ir.Op{ir.I32: ir.Wrap, ir.F64: ir.BitsFloat}[t], t, 0, v)
			}
			return v
		}
		for slot := range int64(numVariables - 1) {
			op, integer := pick(g, ops...), pick(g, ir.I32, ir.I64)
			types := map[byte]ir.Type{'w': ir.I32, 'l': ir.I64, 'f': ir.F64, 'i': integer, 't': integer}
			var args []ir.Value
			for i := 0; types[op.Operand(i)] != ir.Void; i++ {
				args = append(args, operand(types[op.Operand(i)]))
			}
			if op == ir.FloorDiv || op == ir.FloorMod {
				args = append(args[:1], g.long(pick(g, integers[1:]...)), ir.None)
			}
			sig := ir.Ops[op].Sig
			t := types[sig[len(sig)-1]]
			v := g.emit(op, t, 0, args...)
			made[t] = append(made[t], v)
			if t == ir.F64 {
				// Adding -0.0 changes nothing, except that all NaNs become one.
				v = g.emit(ir.FAdd, t, 0, v, g.ConstFloat(floats[1]))
			}
			g.emit(ir.WriteStack, ir.Void, slot+1, g.word(0), g.box(0, v).payload)
		}
		g.emit(ir.Return, ir.Void, 0, g.word(0))
		f := g.Clone()
		if err := errors.Join(Run(f, Config{Verify: true}), compare(g.Func, f, 0)); err != nil {
			t.Fatalf("seed %d: %v\n%v\n%v", seed, err, g.Func, f)
		}
	}
}

func TestEveryPassThatIsOnReports(t *testing.T) {
	ran := map[string]bool{}
	err := Run(generate(1, 10), Config{
		Disabled: func(name string) bool { return name == "licm" },
		After:    func(name string, _ *ir.Func) { ran[name] = true },
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range Passes() {
		if ran[p.Name] == (p.Name == "licm") {
			t.Errorf("%s: ran is %v", p.Name, ran[p.Name])
		}
	}
}

func TestIrreducibleGraphIsRefused(t *testing.T) {
	f, err := ir.Parse("b0:\nv1 = ArgCount\nBranch v1 -> b1, b2\nb1:\nJump -> b2\nb2:\nJump -> b1")
	if err != nil {
		t.Fatal(err)
	}
	if err := Run(f, Config{}); err == nil || !strings.Contains(err.Error(), "more than one entry") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkRun(b *testing.B) {
	for _, statements := range []int{12, 120} {
		original := generate(3, statements)
		b.Run(fmt.Sprint(original.Size(), "-instructions"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				b.StopTimer()
				f := original.Clone()
				b.StartTimer()
				if err := Run(f, Config{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
