// Kernels.
//
// A kernel is compiled for a target that cannot make calls, as a GPU's compiler
// once could not. Every Lua call on a path that is compiled has to be inlined, or
// there is no kernel. What only the interpreter or a Go function can do becomes
// a guard that always fails.

package build

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moonglass/moonglass/jit/internal/bytecode"
	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/trace"
)

// trap stands in for something that a kernel cannot do, and returns a status for
// it. Building goes on: what follows is as much a part of the path as ever.
func (b *builder) trap(reason, expected string) ir.Value {
	b.guard(ir.Guard, 0, why{reason, SubjectNone, expected}, b.truth(false))
	return b.word(0)
}

// kernelCall stands in for a call that has not been inlined.
func (b *builder) kernelCall(c call) {
	if b.dead() {
		return
	}
	callee, name := b.get(c.slot), b.subjectName()
	if k, ok := b.known(callee); ok && k.IsFunction() {
		name = strings.TrimPrefix(b.m.Show(k), "function ")
	}
	switch {
	case callee.is(heap.TagNative):
		b.trap(trace.ReasonSlowPath, "never to call the Go function "+name)
	case b.Inline.Mode == InlineOrDeopt:
		b.deopt(why{trace.ReasonNotInlined, SubjectNone, "never to reach the call of " + name})
		return
	default:
		b.trap(trace.ReasonNotInlined, "")
		b.callsLeft = append(b.callsLeft, fmt.Sprintf("%s (line %d)", name, b.frame.fn.Lines[b.pc]))
	}
	// Nothing is known of the results, of which there may as well be one.
	count := c.want
	if count == bytecode.Multi {
		count = 1
	}
	for i := range count {
		b.reload(c.slot + i)
	}
	b.deliver(c.slot, c.slot, list{count: count}, c.want)
	b.finishCall(c)
}

// refuseCalls abandons a kernel in which a call is left.
func (b *builder) refuseCalls() {
	const most = 4
	var names []string
	for _, name := range b.callsLeft {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > most {
		names = append(names[:most], "more")
	}
	if len(names) > 0 {
		b.bailOut("call-left", "a kernel cannot make calls, and these were not inlined: "+strings.Join(names, ", "))
	}
}
