package wasmtarget

import (
	"testing"

	"github.com/moonglass/moonglass/jit/target"
	"github.com/moonglass/moonglass/jit/target/targettest"
	"github.com/moonglass/moonglass/wasmtarget/nodetest"
)

func mustNew(mem target.Memory, host target.Host) target.Target {
	t, err := New(mem, host)
	if err != nil {
		panic(err)
	}
	return t
}

func TestConformance(t *testing.T) { targettest.Run(t, mustNew) }

func TestUnderNode(t *testing.T) { nodetest.Run(t, ".") }
