package opt

// Dead code elimination.
//
// An instruction is live if it has an effect, or if a live one uses it. Marking
// from the effects, rather than counting uses, also finds the cycles that only
// feed themselves, such as a counter that nothing reads:
//
//	v1 = Phi 0L, v2
//	v2 = Add v1, 1L      =>
//
// A state is a use like any other: the interpreter may need the value. But it
// takes a payload in any type, so it need not keep a conversion alive.

import "github.com/moonglass/moonglass/jit/ir"

func removeDeadCode(g *graph) {
	m := marker{g: g, live: newTable[bool](g)}
	for _, block := range g.Blocks {
		for _, v := range block.Instrs {
			if !g.op(v).Is(ir.Pure | ir.Droppable) {
				m.mark(v)
			}
		}
	}
	m.drain()
	for _, u := range m.described {
		v := g.arg(u.user, u.index)
		for !m.live[v] && keepsBits(g.op(v)) {
			v = g.arg(v, 0)
		}
		g.setArg(u.user, u.index, v)
		m.mark(v)
		m.drain()
	}
	for _, block := range g.Blocks {
		for _, v := range block.Instrs {
			if !m.live[v] {
				g.remove(v)
			}
		}
	}
}

// use is one argument of one instruction.
type use struct {
	user  ir.Value
	index int
}

type marker struct {
	g         *graph
	live      perValue[bool]
	work      []ir.Value
	described []use // conversions in descriptions, left until the real uses are known
}

func (m *marker) mark(v ir.Value) {
	if !m.live[v] {
		m.live[v] = true
		m.work = append(m.work, v)
	}
}

func (m *marker) drain() {
	for len(m.work) > 0 {
		v := m.work[len(m.work)-1]
		m.work = m.work[:len(m.work)-1]
		in := m.g.At(v)
		describes := in.Op.Is(ir.Describes)
		for i, arg := range in.Args {
			switch {
			case m.live[arg]:
			case describes && keepsBits(m.g.op(arg)) && m.g.describesPayload(in, i):
				m.described = append(m.described, use{v, i})
			default:
				m.mark(arg)
			}
		}
	}
}

// keepsBits reports whether op's result makes the same payload as its argument.
func keepsBits(op ir.Op) bool {
	return op == ir.FloatBits || op == ir.BitsFloat || op == ir.Extend || op == ir.AsRef
}

// describesPayload reports whether a description's argument i is a payload.
func (g *graph) describesPayload(in *ir.Instr, i int) bool {
	if in.Op == ir.State {
		return i > 2 && i%2 == 1
	}
	return g.Stores[in.Info][i].Width == payloadWidth
}
