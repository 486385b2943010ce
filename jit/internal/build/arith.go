package build

import (
	"github.com/moonglass/moonglass/jit/internal/bytecode"
	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/vm"
	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/trace"
)

// operands are the two sides of an operator. A unary one has the same on both.
type operands struct {
	b, c         int32
	seenB, seenC heap.TagSet
}

func (b *builder) operands(in bytecode.Instr, fb *vm.Instruction) operands {
	o := operands{b: in.B, c: in.C}
	if bytecode.Ops[in.Op].C == bytecode.Unused {
		o.c = in.B
	}
	o.seenB, o.seenC = seen(b.operand(o.b), fb.SeenB), seen(b.operand(o.c), fb.SeenC)
	return o
}

// both reports whether each side has been seen with one of tags.
func (o operands) both(tags heap.TagSet) bool { return o.seenB&tags != 0 && o.seenC&tags != 0 }

// either reports whether one side has been seen with one of tags.
func (o operands) either(tags heap.TagSet) bool { return (o.seenB|o.seenC)&tags != 0 }

// requireBoth returns the operands, each required to be one of tags that it has been seen as.
func (b *builder) requireBoth(o operands, tags heap.TagSet) (x, y *value) {
	x = b.requireTags(b.operand(o.b), o.seenB&tags, o.b)
	return x, b.requireTags(b.operand(o.c), o.seenC&tags, o.c)
}

const (
	integers = heap.TagSet(1) << heap.TagInt
	floats   = heap.TagSet(1) << heap.TagFloat
	tables   = heap.TagSet(1) << heap.TagTable
)

func (b *builder) arithmetic(in bytecode.Instr, fb *vm.Instruction, profile *vm.SiteProfile) {
	o, op := b.operands(in, fb), in.Op
	onlyFloats := op == bytecode.Div || op == bytecode.Pow
	var c cases
	c.when(o.both(integers) && !onlyFloats, func() {
		x, y := b.requireBoth(o, integers)
		b.result(in, b.integer(b.intArith(op, x.bits, y.bits, o.c)))
	})
	c.when(o.both(heap.Numbers) && (onlyFloats || o.either(floats)), func() {
		x, y := b.requireBoth(o, heap.Numbers)
		if vm.IsBitwise(op) {
			b.result(in, b.integer(b.intArith(op, b.exactInt(x, o.b), b.exactInt(y, o.c), o.c)))
			return
		} else if !onlyFloats && op >= bytecode.Mod && op <= bytecode.IDiv {
			// Integers come here too, when the divisor is 0.
			b.require(b.op(ir.Or, b.hasTag(x, floats), b.hasTag(y, floats)), why{trace.ReasonValue, o.c, "not to be 0"})
		}
		b.result(in, b.float(b.floatArith(op, b.asFloat(x), b.asFloat(y))))
	})
	handled := b.metamethodCases(&c, in, o, fb, profile)
	b.slowCase(&c, o.either(^(heap.Numbers|tables)) || !handled)
	b.try(c)
}

// exactInt requires a number to be equal to an integer, and returns that.
func (b *builder) exactInt(v *value, subject int32) ir.Value {
	if v.is(heap.TagInt) {
		return v.bits
	}
	x := b.asFloat(v)
	if !v.is(heap.TagFloat) {
		x = b.choose(b.hasTag(v, integers), b.f.ConstFloat(0), x)
	}
	w := why{trace.ReasonValue, subject, "to be a whole number"}
	b.require(b.test(ir.FLt, b.op(ir.FAbs, x), b.f.ConstFloat(1<<63)), w)
	n := b.emit(ir.FloatToInt, ir.I64, x)
	b.require(b.test(ir.FEq, b.emit(ir.IntToFloat, ir.F64, n), x), w)
	return b.choose(b.hasTag(v, integers), v.bits, n)
}

func (b *builder) intArith(op bytecode.Op, x, y ir.Value, divisor int32) ir.Value {
	switch op {
	case bytecode.Add:
		return b.op(ir.Add, x, y)
	case bytecode.Sub:
		return b.op(ir.Sub, x, y)
	case bytecode.Mul:
		return b.op(ir.Mul, x, y)
	case bytecode.Mod, bytecode.IDiv:
		proof := b.require(b.test(ir.Ne, y, b.long(0)), why{trace.ReasonValue, divisor, "not to be 0"})
		if op == bytecode.Mod {
			return b.op(ir.FloorMod, x, y, proof)
		}
		return b.op(ir.FloorDiv, x, y, proof)
	case bytecode.BAnd:
		return b.op(ir.And, x, y)
	case bytecode.BOr:
		return b.op(ir.Or, x, y)
	case bytecode.BXor:
		return b.op(ir.Xor, x, y)
	case bytecode.Shl:
		return b.shift(ir.Shl, ir.Shr, x, y)
	case bytecode.Shr:
		return b.shift(ir.Shr, ir.Shl, x, y)
	case bytecode.Neg:
		return b.op(ir.Sub, b.long(0), x)
	}
	return b.op(ir.Xor, x, b.long(-1))
}

// shift is Lua's: a negative count shifts the other way, and 64 or more clears every bit.
func (b *builder) shift(op, opposite ir.Op, x, count ir.Value) ir.Value {
	if n, ok := b.f.ConstOf(count); ok && uint64(n) < 64 {
		return b.op(op, x, count)
	}
	back := b.op(ir.Sub, b.long(0), count)
	otherwise := b.choose(b.test(ir.Below, back, b.long(64)), b.op(opposite, x, back), b.long(0))
	return b.choose(b.test(ir.Below, count, b.long(64)), b.op(op, x, count), otherwise)
}

func (b *builder) floatArith(op bytecode.Op, x, y ir.Value) ir.Value {
	switch op {
	case bytecode.Add:
		return b.op(ir.FAdd, x, y)
	case bytecode.Sub:
		return b.op(ir.FSub, x, y)
	case bytecode.Mul:
		return b.op(ir.FMul, x, y)
	case bytecode.Div:
		return b.op(ir.FDiv, x, y)
	case bytecode.IDiv:
		return b.op(ir.FFloor, b.op(ir.FDiv, x, y))
	case bytecode.Mod:
		return b.math(vm.HelperMod, x, y)
	case bytecode.Pow:
		if y == b.f.ConstFloat(2) {
			return b.op(ir.FMul, x, x)
		}
		return b.math(vm.HelperPow, x, y)
	}
	return b.op(ir.FNeg, x)
}

// comparable returns a number as a float, requiring that to lose nothing.
func (b *builder) comparable(v *value, subject int32) ir.Value {
	const exact = 1 << 53
	if k, ok := b.known(v); !v.is(heap.TagFloat) && (!ok || k.Bits+exact > 2*exact) {
		small := b.test(ir.BelowEq, b.op(ir.Add, v.bits, b.long(exact)), b.long(2*exact))
		if !v.is(heap.TagInt) {
			small = b.op(ir.Or, small, b.hasTag(v, floats))
		}
		b.require(small, why{trace.ReasonValue, subject, "to be exact as a float"})
	}
	return b.asFloat(v)
}

func (b *builder) order(in bytecode.Instr, fb *vm.Instruction, profile *vm.SiteProfile) {
	o := b.operands(in, fb)
	intOp, floatOp := ir.Lt, ir.FLt
	if in.Op == bytecode.Le {
		intOp, floatOp = ir.Le, ir.FLe
	}
	var c cases
	c.when(o.both(integers), func() {
		x, y := b.requireBoth(o, integers)
		b.result(in, b.boolean(b.test(intOp, x.bits, y.bits)))
	})
	c.when(o.both(heap.Numbers) && o.either(floats), func() {
		x, y := b.requireBoth(o, heap.Numbers)
		b.result(in, b.boolean(b.test(floatOp, b.comparable(x, o.b), b.comparable(y, o.c))))
	})
	c.when(o.both(heap.Strings), func() {
		x, y := b.requireBoth(o, heap.Strings)
		b.result(in, b.boolean(b.test(intOp, b.helper(vm.HelperCompare, 0, x.bits, y.bits), b.long(0))))
	})
	handled := b.metamethodCases(&c, in, o, fb, profile)
	b.slowCase(&c, o.either(^(heap.Numbers|heap.Strings|tables)) || !handled)
	b.try(c)
}

// equality builds == and ~=. Two values are equal if they are the same value,
// except that floats, long strings and objects with __eq need a closer look.
func (b *builder) equality(in bytecode.Instr, fb *vm.Instruction, profile *vm.SiteProfile) {
	o := b.operands(in, fb)
	x, y := b.operand(o.b), b.operand(o.c)
	finish := func(equal ir.Value) {
		if in.Op == bytecode.Ne {
			equal = b.not(equal)
		}
		b.result(in, b.boolean(equal))
	}
	for _, pair := range [...][2]*value{{x, y}, {y, x}} {
		if tags, subject := b.tagsEqualTo(pair[0], pair[1]); subject != nil {
			if in.Op == bytecode.Ne {
				tags = heap.AnyTag &^ tags
			}
			b.result(in, b.tagTest(subject, tags))
			return
		}
	}
	if plainlyComparable(x.tags, y.tags) && (x.tags&y.tags&tables == 0 || b.noEq()) {
		finish(b.identical(x, y))
		return
	}

	// Allow for as much as the same code can handle.
	plain := o
	plain.seenB, plain.seenC = o.seenB&^vm.NeedsCareToCompare, o.seenC&^vm.NeedsCareToCompare
	if plainlyComparable(o.seenB, o.seenC) {
		plain = o
	}
	var c cases
	c.when(plain.both(heap.AnyTag), func() {
		x, y := b.requireBoth(plain, heap.AnyTag)
		if plain.both(tables) && !b.noEq() {
			b.requireNoEq(x, y, o.b)
		}
		finish(b.identical(x, y))
	})
	c.when(plain != o && o.both(heap.Numbers) && o.either(floats), func() {
		x, y := b.requireBoth(o, heap.Numbers)
		finish(b.test(ir.FEq, b.comparable(x, o.b), b.comparable(y, o.c)))
	})
	handled := fb.Flags&vm.SawMeta == 0 || b.metamethodCases(&c, in, o, fb, profile) && b.Tier == 1
	b.slowCase(&c, !handled || plain != o && o.either(^heap.Numbers))
	b.try(c)
}

// tagsEqualTo recognises comparisons that only ask about a tag: with nil or a
// boolean, and of type(v) with a name.
func (b *builder) tagsEqualTo(v, constant *value) (tags heap.TagSet, subject *value) {
	k, ok := b.known(constant)
	switch {
	case ok && k.Tag <= heap.TagTrue:
		return k.Tag.Set(), v
	case ok && k.Tag == heap.TagString && v.subject != nil && v.is(heap.TagString):
		for tag := range heap.TagCell {
			if tag.TypeName() == b.m.Text(k.Ref()) {
				tags |= tag.Set()
			}
		}
		return tags, v.subject
	}
	return 0, nil
}

// plainlyComparable reports whether, tables aside, values with these tags are equal only if identical.
func plainlyComparable(x, y heap.TagSet) bool {
	return x&y&vm.NeedsCareToCompare == 0 && (x&floats == 0 || y&integers == 0) && (y&floats == 0 || x&integers == 0)
}

func (b *builder) identical(x, y *value) ir.Value {
	if x.tags&y.tags == 0 {
		return b.truth(false)
	}
	same := b.test(ir.Eq, x.bits, y.bits)
	// No two objects share an address, and none has nil's payload.
	if all := x.tags | y.tags; x.tag == y.tag || all.Within(refTags|heap.TagNil.Set()) {
		return same
	}
	return b.op(ir.And, same, b.test(ir.Eq, x.tag, y.tag))
}

// noEq reports whether no table has ever had __eq, and assumes so.
func (b *builder) noEq() bool {
	if b.Tier == 1 || b.m.EqExists() {
		return false
	}
	b.assumedEq = true
	b.need(b.m.NoEq())
	return true
}

// requireNoEq checks that if x and y are two tables, neither can have __eq.
func (b *builder) requireNoEq(x, y *value, subject int32) {
	twoTables := b.op(ir.And, b.hasTag(x, tables), b.hasTag(y, tables))
	b.either(b.op(ir.And, twoTables, b.test(ir.Ne, x.bits, y.bits)), func() {
		proof := b.pin()
		shape := func(v *value) ir.Value { return b.read(header(b.refAfter(v, proof), heap.TableShape)) }
		b.require(b.noBits(b.op(ir.Or, shape(x), shape(y)), b.hookMask()), why{trace.ReasonShape, subject, "to have no __eq"})
	}, func() {})
}

// hookMask returns the shape flag of tables that may have __newindex, __len or __eq.
func (b *builder) hookMask() ir.Value {
	if b.Tier == 1 {
		return b.read(runtime(b.word(heap.HookMask), 0))
	}
	mask, assumption := b.m.Hooks()
	b.need(assumption)
	return b.word(mask)
}

// metamethodCases adds a case for each shape whose metamethod for this operator
// is known. It reports whether that covers all the tables that have been seen.
func (b *builder) metamethodCases(c *cases, in bytecode.Instr, o operands, fb *vm.Instruction, profile *vm.SiteProfile) bool {
	if !o.either(tables) {
		return true
	} else if b.Tier == 1 || fb.Flags&vm.Megamorphic != 0 {
		return false
	}
	name, _ := vm.MetamethodOf(in.Op)
	covered := len(profile.Shapes)+len(profile.Shapes2) > 0
	add := func(shapes []*heap.Shape, operand int32, prepare func()) {
		for _, s := range shapes {
			var needs []*heap.Property
			handler, known := b.m.KnownMetamethod(s, name, &needs)
			covered = covered && known && handler.IsFunction()
			c.when(known && handler.IsFunction(), func() {
				prepare()
				b.requireTableOfShape(operand, s)
				b.assume(needs)
				b.callMetamethod(in, handler, b.operand(o.b), b.operand(o.c))
			})
		}
	}
	if in.Op == bytecode.Eq || in.Op == bytecode.Ne {
		add(profile.Shapes, o.b, func() {
			x, y := b.requireBoth(operands{o.b, o.c, tables, tables}, tables)
			b.require(b.test(ir.Ne, x.bits, y.bits), why{trace.ReasonValue, o.b, "to be another table"})
		})
		return covered
	}
	add(profile.Shapes, o.b, func() {})
	if o.seenB&heap.Numbers != 0 && o.b != o.c {
		// The right operand's metamethod is used only if the left has none.
		add(profile.Shapes2, o.c, func() {
			b.requireTags(b.operand(o.b), heap.Numbers, o.b)
			b.require(b.truth(b.m.NumbersPlain()), why{trace.ReasonType, o.b, "to have no metatable"})
			b.need(&b.m.Untampered)
		})
	}
	return covered
}

func (b *builder) requireTableOfShape(operand int32, s *heap.Shape) {
	table := b.requireTags(b.operand(operand), tables, operand)
	b.requireShape(b.read(header(b.ref(table), heap.TableShape)), s, operand)
	b.withShape(table, s)
}
