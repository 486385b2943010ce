package opt

// Phi unboxing.
//
// The builder makes a loop's phis before it knows what the loop will put in
// them, so every payload phi is an I64. A float would then cross between the
// integer and the float registers twice on every iteration:
//
//	v1:i64 = Phi 0L, v4            v1:f64 = Phi 0.0, v3
//	v2 = BitsFloat v1        =>    v3 = FAdd v1, 1.5
//	v3 = FAdd v2, 1.5
//	v4 = FloatBits v3
//
// This pass changes the phi's type and converts at its inputs and its uses. The
// new conversions meet the old ones, and folding cancels them. Any phi may be
// made an F64, since no bits are lost, so that is only a matter of profit. An I32
// is right only if every input fits.

import (
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

// evidence is what the neighbours of a phi suggest about it.
type evidence uint8

const (
	floatInput evidence = 1 << iota
	wordInput
	wideInput    // may not fit in an I32
	integerInput // computed as an integer
	floatUse
	integerUse
)

func unboxPhis(g *graph) {
	var phis []ir.Value
	for b := range ir.BlockID(len(g.Blocks)) {
		for _, v := range g.phis(b) {
			if g.Instrs[v].Type == ir.I64 {
				phis = append(phis, v)
			}
		}
	}
	if len(phis) == 0 {
		return
	}
	seen, retyped := gatherEvidence(g, phis), newTable[bool](g)
	for _, phi := range phis {
		if t := seen[phi].bestType(); t != ir.I64 {
			g.At(phi).Type, retyped[phi] = t, true
			g.edits++
		}
	}
	for _, b := range g.loops().Dom.Order {
		for v, in := range g.instrs(b) {
			for i, arg := range in.Args {
				switch {
				case in.Op == ir.Phi && (retyped[v] || retyped.get(arg)):
					g.setArg(v, i, g.convert(g.end(g.Blocks[b].Preds[i]), arg, in.Type))
				case retyped.get(arg) && !in.Op.Is(ir.Describes):
					g.setArg(v, i, g.convert(v, arg, ir.I64))
				}
			}
		}
	}
}

func (e evidence) bestType() ir.Type {
	switch {
	case e&(wordInput|wideInput) == wordInput:
		return ir.I32
	case e&(wordInput|integerInput) != 0:
		return ir.I64
	case e&floatInput != 0 && e&(floatUse|integerUse) != integerUse, e&(floatUse|integerUse) == floatUse:
		return ir.F64
	}
	return ir.I64
}

func gatherEvidence(g *graph, phis []ir.Value) perValue[evidence] {
	seen := newTable[evidence](g)
	for _, block := range g.Blocks {
		for _, v := range block.Instrs {
			in := g.At(v)
			for _, arg := range in.Args {
				switch in.Op {
				case ir.Phi:
					seen[v] |= inputEvidence(g.At(arg))
				case ir.BitsFloat:
					seen[arg] |= floatUse
				case ir.State, ir.Virtual, ir.WriteSlot, ir.WriteStack:
				default:
					seen[arg] |= integerUse
				}
			}
		}
	}
	// What is known of inputs flows forward through phis, and a float use flows back.
	for again := true; again; {
		again = false
		for _, phi := range phis {
			for _, input := range g.Instrs[phi].Args {
				if g.op(input) != ir.Phi {
					continue
				}
				before := [...]evidence{seen[phi], seen[input]}
				seen[phi] |= seen[input] &^ (floatUse | integerUse)
				seen[input] |= seen[phi] & floatUse
				again = again || before != [...]evidence{seen[phi], seen[input]}
			}
		}
	}
	return seen
}

func inputEvidence(in *ir.Instr) evidence {
	switch {
	case in.Op == ir.Phi, in.Op == ir.Const && in.Aux>>32 == 0:
		return 0
	case in.Op == ir.Extend:
		return wordInput
	case in.Op == ir.FloatBits:
		return wideInput | floatInput
	case slices.Contains([]ir.Op{ir.Const, ir.ReadPayload, ir.StackPayload, ir.Helper, ir.Select}, in.Op):
		return wideInput
	}
	return wideInput | integerInput
}

// convert returns a payload as type t, whatever type it is held in.
func (g *graph) convert(before, v ir.Value, t ir.Type) ir.Value {
	switch in := g.At(v); {
	case in.Type == t:
		return v
	case in.Op == ir.Const:
		return g.Const(t, in.Aux)
	case in.Type == ir.F64:
		return g.convert(before, g.compute(before, ir.FloatBits, ir.I64, v), t)
	case in.Type == ir.I32:
		return g.convert(before, g.compute(before, ir.Extend, ir.I64, v), t)
	case t == ir.F64:
		return g.compute(before, ir.BitsFloat, t, v)
	}
	return g.compute(before, ir.Wrap, t, v)
}
