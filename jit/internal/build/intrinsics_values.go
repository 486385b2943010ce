// Intrinsics of the math and string libraries.

package build

import (
	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/vm"
	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/trace"
)

func (b *builder) mathIntrinsic(name string, ic *intrinsicCall) bool {
	helpers := map[string]vm.Helper{"exp": vm.HelperExp, "log": vm.HelperLog, "sin": vm.HelperSin, "cos": vm.HelperCos, "tan": vm.HelperTan}
	if name == "min" || name == "max" {
		return b.extreme(name == "max", ic)
	} else if !ic.are(heap.Numbers) {
		return false
	}
	// byType builds a function that keeps integers as integers.
	byType := func(integer func(x ir.Value) ir.Value, float func(x ir.Value) *value) {
		v := ic.arg(0)
		b.either(b.hasTag(v, integers), func() { ic.returns(b.integer(integer(v.bits))) }, func() {
			ic.returns(float(b.convert(ir.BitsFloat, ir.FloatBits, ir.F64, v.bits)))
		})
	}
	rounded := func(op ir.Op) {
		byType(func(x ir.Value) ir.Value { return x }, func(x ir.Value) *value {
			b.require(b.test(ir.FLt, b.op(ir.FAbs, x), b.f.ConstFloat(1<<63)), why{trace.ReasonValue, ic.register(0), "to fit an integer"})
			return b.integer(b.emit(ir.FloatToInt, ir.I64, b.op(op, x)))
		})
	}
	switch name {
	case "floor":
		rounded(ir.FFloor)
	case "ceil":
		rounded(ir.FCeil)
	case "abs":
		byType(func(x ir.Value) ir.Value { return b.choose(b.test(ir.Lt, x, b.long(0)), b.op(ir.Sub, b.long(0), x), x) },
			func(x ir.Value) *value { return b.float(b.op(ir.FAbs, x)) })
	case "sqrt":
		ic.returns(b.float(b.op(ir.FSqrt, b.asFloat(ic.arg(0)))))
	default:
		if helpers[name] == 0 {
			return false
		}
		ic.returns(b.float(b.math(helpers[name], b.asFloat(ic.arg(0)), b.f.ConstFloat(0))))
	}
	return true
}

// extreme is math.min or math.max. The first of equals wins, and so does a first NaN.
func (b *builder) extreme(isMax bool, ic *intrinsicCall) bool {
	var all heap.TagSet
	for i := range ic.args {
		if all |= ic.seen(i); ic.seen(i) == 0 {
			return false
		}
	}
	if all == 0 || !all.Within(heap.Numbers) {
		return false
	}
	best := ic.arg(0)
	for i := 1; i < len(ic.args); i++ {
		v := ic.arg(i)
		x, y, less := v.bits, best.bits, ir.Lt
		if all != integers {
			x, y, less = b.comparable(v, ic.register(i)), b.comparable(best, ic.register(0)), ir.FLt
		}
		better := b.test(less, x, y)
		if isMax {
			better = b.test(less, y, x)
		}
		if all == floats {
			best = b.float(b.choose(better, x, y))
		} else {
			best = b.newValue(b.choose(better, v.tag, best.tag), b.choose(better, v.bits, best.bits), v.tags|best.tags)
		}
	}
	ic.returns(best)
	return true
}

func (b *builder) stringIntrinsic(name string, ic *intrinsicCall) bool {
	// text returns the first argument, whichever kind of string it is.
	text := func() ir.Value { return b.ref(b.requireTags(ic.args[0], heap.Strings, ic.register(0))) }
	byteAt := func(s, index ir.Value) ir.Value {
		proof := b.requireIndex(index, b.narrow(b.stringLength(s)), ic.register(len(ic.args)-1), "the string")
		return b.access(ir.ReadByte, ir.I32, fixed(b.op(ir.Add, s, b.narrow(index)), heap.StringBytes-1, "bytes"), proof)
	}
	character := func(code, proof ir.Value) *value {
		at := fixed(b.op(ir.Shl, code, b.word(2)), heap.Characters, "characters")
		at.after = proof
		return b.object(heap.TagString, b.read(at))
	}
	switch {
	case name == "len" && ic.are(heap.Strings):
		ic.returns(b.integer(b.stringLength(text())))
	case name == "byte" && ic.are(heap.Strings):
		ic.returns(b.integer(b.wide(byteAt(text(), b.long(1)))))
	case name == "byte" && ic.are(heap.Strings, integers):
		ic.returns(b.integer(b.wide(byteAt(text(), ic.arg(1).bits))))
	case name == "char" && ic.are(integers):
		code := ic.arg(0).bits
		ic.returns(character(b.narrow(code), b.require(b.test(ir.Below, code, b.long(256)), why{trace.ReasonValue, ic.register(0), "to be a byte"})))
	case name == "sub" && (ic.are(heap.Strings, integers) || ic.are(heap.Strings, integers, integers)):
		s, from, to := text(), ic.arg(1).bits, b.long(-1)
		if len(ic.args) == 3 {
			to = ic.arg(2).bits
		}
		b.try(cases{func() {
			b.require(b.test(ir.Eq, from, to), why{})
			ic.returns(character(byteAt(s, from), ir.None))
		}, func() { ic.returns(b.newString(b.helper(vm.HelperSub, 0, b.wide(s), from, to))) }})
	default:
		return false
	}
	return true
}
