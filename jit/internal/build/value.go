package build

import (
	"math"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/vm"
	"github.com/moonglass/moonglass/jit/ir"
)

// value is a Lua value at compile time: the code that computes it, and what is
// known about it. It never changes. Learning more makes a new one, which points
// back to the old, so that where paths meet they can fall back on what they share.
type value struct {
	tag, bits ir.Value
	tags      heap.TagSet
	from      *value

	likely *heap.Shape // the shape that it had when last seen; it is still checked
	guess  heap.Value  // what the field that it comes from holds now, if the code has never run
	made   *made       // if this compile made the object

	// A boolean that is the outcome of a test.
	cond ir.Value
	// If subject is set, it is true just when subject's tag is in subjectTags; or
	// it is the string type(subject).
	subject     *value
	subjectTags heap.TagSet
}

// made is what the builder put into a new object, and knows is still there.
type made struct {
	fn       *vm.Function // of a closure
	contents []*value     // a closure's cells, a pack's values, or the value of a cell that is never assigned
	template *heap.Shape  // of a table under construction
}

func (b *builder) newValue(tag, bits ir.Value, tags heap.TagSet) *value {
	if len(b.values) == cap(b.values) {
		b.values = make([]value, 0, 64)
	}
	if only, ok := tags.Only(); ok {
		tag = b.word(uint32(only))
	}
	b.values = append(b.values, value{tag: tag, bits: bits, tags: tags})
	return &b.values[len(b.values)-1]
}

func (b *builder) typed(tag heap.Tag, bits ir.Value) *value {
	return b.newValue(ir.None, bits, tag.Set())
}

func (b *builder) integer(x ir.Value) *value { return b.typed(heap.TagInt, x) }

func (b *builder) float(x ir.Value) *value {
	return b.typed(heap.TagFloat, b.convert(ir.FloatBits, ir.BitsFloat, ir.I64, x))
}

func (b *builder) object(tag heap.Tag, ref ir.Value) *value { return b.typed(tag, b.wide(ref)) }

func (b *builder) nilValue() *value { return b.constant(heap.Nil()) }

func (b *builder) boolean(cond ir.Value) *value {
	if n, ok := b.f.ConstOf(cond); ok {
		return b.constant(heap.Bool(n != 0))
	}
	v := b.newValue(b.emit(ir.BoolTag, ir.I32, cond), b.long(0), heap.Booleans)
	v.cond = cond
	return v
}

// tagTest returns the boolean that says whether subject's tag is in tags.
func (b *builder) tagTest(subject *value, tags heap.TagSet) *value {
	v := b.boolean(b.hasTag(subject, tags))
	v.subject, v.subjectTags = subject, tags
	return v
}

// constant returns a value that is known now. An object is held weakly by the code.
func (b *builder) constant(k heap.Value) *value {
	v := b.typed(k.Tag, b.long(k.Int()))
	if k.Tag.IsRef() && b.Tier == 2 {
		b.Objects = append(b.Objects, k.Ref())
		if k.Tag == heap.TagTable {
			v.likely = b.m.ShapeOf(k.Ref())
		}
	}
	return v
}

// known returns v if it is a constant.
func (b *builder) known(v *value) (heap.Value, bool) {
	tag, oneTag := v.tags.Only()
	bits, ok := b.f.ConstOf(v.bits)
	return heap.Value{Bits: uint64(bits), Tag: tag}, ok && oneTag && !b.dead()
}

func (v *value) is(tag heap.Tag) bool { return v.tags == tag.Set() }

// ref returns the object of a value that is known to have one.
func (b *builder) ref(v *value) ir.Value { return b.refAfter(v, ir.None) }

func (b *builder) refAfter(v *value, proof ir.Value) ir.Value {
	if in := b.f.At(v.bits); in.Op == ir.Const || in.Op == ir.Extend && proof == ir.None {
		return b.narrow(v.bits)
	}
	return b.emit(ir.AsRef, ir.I32, v.bits, proof)
}

// trusted returns a value whose tag the bytecode itself ensures.
func (b *builder) trusted(v *value, tag heap.Tag) *value { return b.object(tag, b.ref(v)) }

// asFloat returns a number as a float.
func (b *builder) asFloat(v *value) ir.Value {
	if k, ok := b.known(v); ok {
		return b.f.Const(ir.F64, int64(math.Float64bits(vm.AsFloat(k))))
	} else if v.is(heap.TagInt) {
		return b.emit(ir.IntToFloat, ir.F64, v.bits)
	}
	x := b.convert(ir.BitsFloat, ir.FloatBits, ir.F64, v.bits)
	if v.is(heap.TagFloat) {
		return x
	}
	return b.choose(b.hasTag(v, heap.TagInt.Set()), b.emit(ir.IntToFloat, ir.F64, v.bits), x)
}

func (b *builder) hasTag(v *value, tags heap.TagSet) ir.Value {
	if v.tags.Within(tags) || v.tags&tags == 0 {
		return b.truth(v.tags.Within(tags))
	}
	if v.cond != ir.None && tags&heap.Booleans == heap.TagTrue.Set() {
		return v.cond
	}
	return b.add(ir.Instr{Op: ir.HasTag, Type: ir.I32, Aux: int64(tags)}, v.tag)
}

const refTags = heap.AnyTag &^ (1<<heap.TagString - 1)

// unproven is the proof on a path that only a state describes, where no code will use the value.
const unproven ir.Value = -1

// refine records that v's tag is in tags, as proof shows. A reference is given a
// payload that depends on the proof, so nothing that uses it can be moved above that.
func (b *builder) refine(v *value, tags heap.TagSet, proof ir.Value) *value {
	if v.tags.Within(tags) || v.tags&tags == 0 {
		return v
	}
	tags &= v.tags
	bits := v.bits
	if tags.Within(refTags) && proof != unproven {
		bits = b.wide(b.refAfter(v, proof))
	} else if tags.Within(heap.Falsy | heap.Booleans) {
		bits = b.long(0)
	}
	refined := b.newValue(v.tag, bits, tags)
	refined.likely, refined.guess = v.likely, v.guess
	return b.replace(v, refined)
}

// withShape records the shape that a table has now.
func (b *builder) withShape(v *value, s *heap.Shape) *value {
	if v.likely == s || b.Tier == 1 {
		return v
	}
	hinted := b.newValue(v.tag, v.bits, v.tags)
	hinted.likely, hinted.made = s, v.made
	return b.replace(v, hinted)
}

// replace puts a better description of a value in every register that holds it.
func (b *builder) replace(old, better *value) *value {
	better.from = old
	for i, v := range b.env.slots {
		if v == old {
			b.env.slots[i] = better
		}
	}
	return better
}

// common returns the most that is known of a value on two paths, or nil if they have different values.
func common(x, y *value) *value {
	for ; x != nil; x = x.from {
		for z := y; z != nil; z = z.from {
			if x == z {
				return x
			}
		}
	}
	return nil
}
