package luagen

import (
	"testing"

	"github.com/moonglass/moonglass/jit/internal/bytecode"
)

func TestProgramsCompile(t *testing.T) {
	for seed := range uint64(500) {
		if _, err := bytecode.Compile("=generated", Program(seed)); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestSeedDecidesProgram(t *testing.T) {
	for seed := range uint64(50) {
		if first, second := Program(seed), Program(seed); first != second {
			t.Fatalf("seed %d gave two programs", seed)
		}
	}
}
