// Loads and stores, and the hints that make them cheap on wazero.
//
// A browser catches a bad address with guard pages. Wazero tests every access
// against the memory's size, with a dozen machine instructions that cost more to
// compile, and to run, than the access does. It leaves the test out only if it
// has already tested the very same value with an offset at least as large. So:
//
//   - Constant addresses are all offsets from one local, $zero.
//   - Before the first of several accesses through an address, we load the
//     furthest byte that any of them touches, and drop it. Wazero keeps that one
//     test, and removes the load and the other tests. The byte may be beyond the
//     object, if a guard is about to fail, which is why Slack exists.
//
// Wazero copies its list of tested addresses at every branch, and finds a
// local's value by walking back through every branch since the last join. Both
// are quadratic in a long run of checks. An empty "if" is a join that also
// empties the list, so we put one in every so often.

package wasmtarget

import "github.com/moonglass/moonglass/jit/ir"

// Slack is how many bytes at the end of the Memory must hold no object and no
// frame. Compiled code may read, and ignore, that far past an address it is given.
const Slack = pageSize

// checksPerJoin is how many checks may follow each other with no join between.
const checksPerJoin = 32

// hints is the emitter's idea of what wazero knows. If it is wrong the code is
// only slower.
type hints struct {
	joins    int32 // so far; a value's proved is the last after which it was tested
	unjoined int   // since the last join
}

// width returns how many bytes in loads or stores, or 0.
func (e *emitter) width(in *ir.Instr) uint8 {
	switch in.Op {
	case ir.Load8, ir.Store8:
		return 1
	case ir.Load16, ir.Store16:
		return 2
	case ir.Load:
		return types[in.Type].size
	case ir.Store:
		return types[e.f.At(in.Args[1]).Type].size
	}
	return 0
}

func (e *emitter) pointer(v ir.Value) *value {
	if e.f.At(v).Op == ir.Base {
		return &e.base
	}
	return &e.values[v]
}

func (val *value) extend(offset int64, width uint8) {
	if end := offset + int64(width); offset >= 0 && end <= Slack {
		val.reach = max(val.reach, int32(end))
	}
}

// noteReach records how far past its address v touches memory.
func (e *emitter) noteReach(v ir.Value) {
	in := e.f.At(v)
	if width := e.width(in); width > 0 {
		e.pointer(in.Args[0]).extend(in.Aux, width)
	} else if in.Op == ir.Spill && len(in.Args) > 0 {
		for _, put := range e.f.Stores[in.Info] {
			e.base.extend(int64(put.Offset), put.Width)
		}
	}
}

// address pushes the address for an access at v plus aux, and returns the offset
// that goes with it.
func (e *emitter) address(v ir.Value, aux int64, width uint8) int64 {
	if at, ok := e.f.ConstOf(v); ok {
		e.add(opLocalGet, localZero)
		return int64(e.heapBase + uint32(at+aux))
	}
	if !e.isTree(v) && aux >= 0 {
		e.prove(e.pointer(v), e.fetch(v).imm, aux+int64(width))
	}
	e.push(v)
	return e.offset(aux)
}

// offset returns the immediate that adds aux to the address on the stack. An
// immediate cannot be negative, so for that it emits an addition.
func (e *emitter) offset(aux int64) int64 {
	if aux < 0 {
		e.add(opI32Const, int64(int32(aux)))
		e.add(opI32Add, 0)
		aux = 0
	}
	return int64(e.heapBase + uint32(aux))
}

// prove has wazero test all that a pointer reaches, unless the access that
// follows, which ends at end, will do so itself.
func (e *emitter) prove(ptr *value, local, end int64) {
	if !e.wazero || ptr.proved == e.joins {
		return
	}
	ptr.proved = e.joins
	if end < int64(ptr.reach) {
		e.add(opLocalGet, local)
		e.add(opLocalTee, local) // for the reason that afterJoin gives
		e.add(opI32Load8, int64(ptr.reach-1))
		e.add(opDrop, 0)
	}
}

// enter notes that n's code begins.
func (e *emitter) enter(n *node) {
	if n.pos == 0 || n.first >= 0 || n.last >= 0 {
		e.joins++
	}
	if n.joins > 1 {
		e.unjoined = 0
		e.afterJoin()
	}
}

// afterJoin helps wazero see that $base is still the value that it has tested.
// Only the first read after a join tells it so, unless we write that back.
func (e *emitter) afterJoin() {
	if e.wazero {
		e.add(opLocalGet, localBase)
		e.add(opLocalSet, localBase)
	}
}

// beforeCheck breaks up a long run of checks.
func (e *emitter) beforeCheck() {
	if e.unjoined++; e.wazero && e.unjoined > checksPerJoin {
		e.add(opLocalGet, localBase)
		e.add(opIf, labelNone)
		e.add(opEnd, 0)
		e.hints = hints{joins: e.joins + 1}
		e.afterJoin()
	}
}

func (e *emitter) load(op opcode, in *ir.Instr) {
	e.add(op, e.address(in.Args[0], in.Aux, e.width(in)))
}

// store stores the low bytes of the value on the stack, with zeros above an I32.
func (e *emitter) store(t ir.Type, width uint8, offset int64) {
	if types[t].store[width] == 0 {
		if t == ir.I32 {
			e.add(opExtend, 0)
		} else {
			e.add(opFloatBits, 0)
		}
		t = ir.I64
	}
	e.add(types[t].store[width], offset)
}
