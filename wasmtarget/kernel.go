package wasmtarget

import (
	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/target"
)

// kernel is wasm without calls. It stands in for an accelerator's restrictions, not its speed.
type kernel struct {
	target.Target
}

// NewKernel returns a target whose code can ask the host for things, but cannot call other code.
func NewKernel(mem target.Memory, host target.Host) (target.Target, error) {
	t, err := New(mem, host)
	if err != nil {
		return nil, err
	}
	return kernel{t}, nil
}

// Supports implements target.Target.
func (k kernel) Supports(op ir.Op) bool {
	return op != ir.CallCode && op != ir.TailCall && k.Target.Supports(op)
}
