package wasmtarget

import (
	"fmt"
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

// dialect is what the emitter needs to know about the engine that runs its code.
type dialect struct {
	heapBase uint32 // where the guest's Memory begins in the wasm memory
	wazero   bool   // add hints and detours that only wazero needs
}

// function is one function of a module.
type function struct {
	name      string // as it heads the text
	params    int
	names     []string // of the parameters and the first locals
	locals    []ir.Type
	code      []instr
	tailCalls bool
	checks    []check
	held      []instr // for each argument of each Spill, the instruction that fetches it
}

// emitter turns one IR function into wasm.
type emitter struct {
	dialect
	function
	f      *ir.Func
	flow   *flow
	values []value
	named  []ir.Value // the values that have locals, in order of first mention
	loops  []*scope   // those that are open
	spills []spill
	at     ir.Value // the instruction being emitted
	base   value    // stands for every Base
	hints
}

func supports(op ir.Op) bool { return op < ir.NumOps && op.Is(ir.MachineLevel) }

func (d dialect) emitAll(funcs []*ir.Func) ([]function, error) {
	out := make([]function, len(funcs))
	for i, f := range funcs {
		for _, b := range f.Blocks {
			for _, v := range b.Instrs {
				if op := f.At(v).Op; !supports(op) {
					return nil, fmt.Errorf("wasm: %s: v%d is %v, which is not a machine-level op; lower the function first", f.Name, v, op)
				}
			}
		}
		out[i] = d.emit(f)
	}
	return out, nil
}

func (d dialect) emit(f *ir.Func) function {
	e := &emitter{dialect: d, f: f, flow: newFlow(f)}
	e.name, e.params, e.names = commentOf(f.Name), parameters, localNames[:]
	e.values = make([]value, len(f.Instrs))
	e.code = make([]instr, 0, 4*len(f.Instrs))
	e.countUses()
	e.chooseTrees()
	exits := e.planExits()

	for i := range slices.Backward(exits) {
		e.add(opBlock, exits[i].label)
	}
	for _, n := range e.flow.line {
		e.node(n)
	}
	e.emitExits(exits)
	if e.code[len(e.code)-1].op == opEnd {
		e.add(opUnreachable, 0) // validation does not see that the last loop never falls through
	}
	e.locals = e.shareLocals()
	return e.function
}

func (e *emitter) add(op opcode, imm int64) {
	e.code = append(e.code, instr{op: op, value: e.at, imm: imm})
}

func (e *emitter) instrsOf(n *node) []ir.Value {
	if n.test {
		return nil
	}
	return e.f.Blocks[n.id].Instrs
}

// node emits n, and the edges of the scopes around it.
func (e *emitter) node(n *node) {
	if n.first >= 0 {
		e.add(opEnd, 0)
	}
	for _, open := range slices.Backward(n.opens) {
		e.add(open.op, open.imm)
		if open.op == opLoop {
			e.loops = append(e.loops, &scope{head: n, first: int32(len(e.code))})
		}
	}
	e.enter(n)
	for _, v := range e.instrsOf(n) {
		e.at = v
		e.statement(v)
	}
	if len(n.out) == 2 {
		e.branch(n)
	} else if len(n.out) == 1 {
		e.follow(&n.out[0])
	}
	e.at = ir.None
	for len(e.loops) > 0 && e.loops[len(e.loops)-1].head.last == n.pos {
		e.add(opEnd, 0)
		e.loops[len(e.loops)-1].last = int32(len(e.code))
		e.loops = e.loops[:len(e.loops)-1]
	}
}

// branch ends a node that has two edges.
func (e *emitter) branch(n *node) {
	side := n.side()
	away := &n.out[side]
	condition := func(want bool) {
		if n.test {
			e.add(opLocalGet, localTarget)
			e.add(opI32Const, int64(n.out[0].wants.id))
			e.add(comparison(ir.Eq, ir.I32, want), 0)
		} else {
			e.condition(e.f.At(e.at).Args[0], want)
		}
	}
	// Wazero does not fuse a comparison with a br_if that leads to a join.
	if away.to.joins == 1 && e.isBare(away) && (side == 0 || n.test || !e.isFloatOrder(e.f.At(e.at).Args[0])) {
		condition(side == 0)
		e.add(opBrIf, labelOf(away))
	} else {
		// Always with an else: after an if that has none, wazero forgets which
		// addresses it has checked.
		condition(side != 0)
		e.add(opIf, labelNone)
		e.add(opElse, 0)
		e.cross(away)
		e.add(opBr, labelOf(away))
		e.add(opEnd, 0)
	}
	e.follow(&n.out[1-side])
}

// isFloatOrder reports whether v is a comparison that, because of NaN, no other
// comparison is the opposite of.
func (e *emitter) isFloatOrder(v ir.Value) bool {
	op := e.f.At(v).Op
	return op == ir.FLt || op == ir.FLe
}

func labelOf(ed *edge) int64 {
	if ed.to.pos <= ed.from.pos {
		return label(labelLoop, ed.to.id)
	}
	return label(labelBlock, ed.to.id)
}

func (e *emitter) follow(ed *edge) {
	e.cross(ed)
	if ed.to.pos != ed.from.pos+1 {
		e.add(opBr, labelOf(ed))
	}
}

// phis returns the phis at the far end of an edge.
func (e *emitter) phis(ed *edge) []ir.Value {
	if ed.pred < 0 {
		return nil
	}
	instrs := e.instrsOf(ed.wants)
	return instrs[:slices.IndexFunc(instrs, func(v ir.Value) bool { return e.f.At(v).Op != ir.Phi })]
}

func (e *emitter) isLive(v ir.Value) bool { return e.values[v].uses > 0 }

// isBare reports whether cross has nothing to do.
func (e *emitter) isBare(ed *edge) bool {
	return ed.pred < 0 || ed.to == ed.wants && !slices.ContainsFunc(e.phis(ed), e.isLive)
}

// cross does what must happen on an edge. Phis all change at once, so every
// argument is on the stack before the first is set.
func (e *emitter) cross(ed *edge) {
	if ed.pred >= 0 && ed.to != ed.wants {
		e.add(opI32Const, int64(ed.wants.id))
		e.add(opLocalSet, localTarget)
	}
	phis := e.phis(ed)
	for _, phi := range phis {
		if e.isLive(phi) {
			e.push(e.f.At(phi).Args[ed.pred])
		}
	}
	for _, phi := range slices.Backward(phis) {
		if e.isLive(phi) {
			e.set(phi)
		}
	}
}
