package amd64

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/target"
	"github.com/moonglass/moonglass/jit/target/targettest"
)

var update = flag.Bool("update", false, "rewrite the listings in testdata")

func parse(t testing.TB, text string) *ir.Func {
	t.Helper()
	f, err := ir.Parse(text)
	if err == nil {
		err = ir.Verify(f, ir.MachineLevel, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func text(lines []target.Line) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(line.Text + "\n")
	}
	return b.String()
}

// Each file of testdata has IR, and then the code that it should become.
func TestListings(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil {
				t.Fatal(err)
			}
			source, want := archive.Files[0].Data, &archive.Files[1].Data
			got := text(Listing([]*ir.Func{parse(t, string(source))}))
			if *update {
				*want = []byte(got)
				if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			if got != string(*want) {
				t.Errorf("got:\n%s\nwant:\n%s", got, *want)
			}
		})
	}
}

func TestEveryInstructionDecodesAndEveryAddressHasAName(t *testing.T) {
	for seed := range uint64(50) {
		listing := text(Listing(targettest.Generate(seed, 2, 10)))
		for _, bad := range []string{"    db ", "[]", " \n", "jz   ", "jmp   ", "amd64:"} {
			if strings.Contains(listing, bad) {
				t.Fatalf("seed %d has %q in:\n%s", seed, bad, listing)
			}
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	for _, blocks := range []int{8, 100, 2000} {
		var funcs []*ir.Func
		for seed := range uint64(8) {
			funcs = append(funcs, targettest.Generate(seed, 1, blocks)...)
		}
		instrs := 0
		for _, f := range funcs {
			for _, block := range f.Blocks {
				instrs += len(block.Instrs)
			}
		}
		b.Run(fmt.Sprint(instrs/len(funcs), " instructions"), func(b *testing.B) {
			var c compiler
			entries := make([]target.Entry, len(funcs))
			for b.Loop() {
				if _, err := c.compile(funcs, entries); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*instrs), "ns/instr")
		})
	}
}
