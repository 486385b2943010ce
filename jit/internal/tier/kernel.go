package tier

import (
	"github.com/moonglass/moonglass/jit/internal/vm"
	"github.com/moonglass/moonglass/jit/trace"
)

const (
	// maxKernelCompiles bounds how often one function is compiled, or fails to be, as a kernel.
	maxKernelCompiles = 8
	// kernelPatience is how many items may leave a kernel by one guard before it is compiled again.
	kernelPatience = 16

	triggerOffload = "offload"
)

// kernel is what the policy remembers of a function that has been offloaded.
type kernel struct {
	code     *vm.Code
	compiles int
	exits    map[*vm.Guard]int
}

func (j job) isKernel() bool { return j.trigger == triggerOffload }

// Kernel implements vm.Tiers.
func (p *Policy) Kernel(fn *vm.Function, items int) *vm.Code {
	k := &state(fn).kernel
	if k.code != nil && k.code.Discarded() {
		k.code = nil
	}
	if k.code == nil && k.compiles < maxKernelCompiles && p.maxTier == MaxTier {
		k.compiles, k.exits = k.compiles+1, map[*vm.Guard]int{}
		k.code = p.compile(job{fn, wholeFunction, 2, triggerOffload, items, wholeFunction})
	}
	return k.code
}

// leaveKernel counts an item that goes to the interpreter, and reports whether
// the kernel is to be kept. It is, unless new feedback would give a better one.
func (p *Policy) leaveKernel(code *vm.Code, g *vm.Guard) (keep bool) {
	k := &state(code.Fn).kernel
	code.KernelExits++
	k.exits[g]++
	return k.exits[g] < kernelPatience || k.compiles == maxKernelCompiles || g.Reason == trace.ReasonNotInlined ||
		g.Reason == trace.ReasonSlowPath || g.Reason == trace.ReasonForced || g.Reason == trace.ReasonUnloaded
}
