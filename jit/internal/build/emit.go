package build

import (
	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/vm"
	"github.com/moonglass/moonglass/jit/ir"
)

// dead reports whether control can get here. If not, emitting does nothing, so
// the code that builds a fast path need not check after each requirement.
func (b *builder) dead() bool { return b.block == ir.NoBlock }

func (b *builder) add(in ir.Instr, args ...ir.Value) ir.Value {
	if b.dead() {
		if in.Type == ir.Void {
			return ir.None
		}
		return b.f.Const(in.Type, 0)
	}
	in.Pos = ir.Pos{Frame: b.frame.id, PC: int32(b.pc)}
	return b.f.Append(b.block, in, args...)
}

func (b *builder) emit(op ir.Op, t ir.Type, args ...ir.Value) ir.Value {
	return b.add(ir.Instr{Op: op, Type: t}, args...)
}

// op emits an operation whose result has the type of its operands.
func (b *builder) op(op ir.Op, args ...ir.Value) ir.Value {
	return b.emit(op, b.f.At(args[0]).Type, args...)
}

// test emits a comparison.
func (b *builder) test(op ir.Op, x, y ir.Value) ir.Value {
	m, constX := b.f.ConstOf(x)
	n, constY := b.f.ConstOf(y)
	if constX && constY && (op == ir.Eq || op == ir.Ne) {
		return b.truth((m == n) == (op == ir.Eq))
	}
	return b.emit(op, ir.I32, x, y)
}

func (b *builder) not(cond ir.Value) ir.Value { return b.test(ir.Eq, cond, b.word(0)) }

// anyBits tests whether a word has any of the bits of mask.
func (b *builder) anyBits(x, mask ir.Value) ir.Value {
	return b.test(ir.Ne, b.op(ir.And, x, mask), b.word(0))
}

func (b *builder) noBits(x, mask ir.Value) ir.Value { return b.not(b.op(ir.And, x, mask)) }

func (b *builder) choose(cond, x, y ir.Value) ir.Value {
	return b.emit(ir.Select, b.f.At(x).Type, cond, x, y)
}

func (b *builder) word(x uint32) ir.Value { return b.f.Const(ir.I32, int64(x)) }

func (b *builder) long(x int64) ir.Value { return b.f.Const(ir.I64, x) }

func (b *builder) truth(yes bool) ir.Value {
	if yes {
		return b.word(1)
	}
	return b.word(0)
}

// convert emits a conversion, unless it undoes the one that made x.
func (b *builder) convert(op, inverse ir.Op, t ir.Type, x ir.Value) ir.Value {
	switch in := b.f.At(x); in.Op {
	case ir.Const:
		return b.f.Const(t, in.Aux)
	case inverse:
		return in.Args[0]
	}
	return b.emit(op, t, x)
}

func (b *builder) wide(x ir.Value) ir.Value { return b.convert(ir.Extend, ir.Const, ir.I64, x) }

func (b *builder) narrow(x ir.Value) ir.Value { return b.convert(ir.Wrap, ir.Extend, ir.I32, x) }

func (b *builder) pin() ir.Value { return b.emit(ir.Pin, ir.Void) }

// location is a word or a slot of an object.
type location struct {
	object ir.Value
	offset uint32
	place  ir.Place
	after  ir.Value // the test that makes it safe to read
}

func (b *builder) access(op ir.Op, t ir.Type, at location, args ...ir.Value) ir.Value {
	id, ok := b.places[at.place]
	if !ok {
		id = int32(len(b.f.Places))
		b.f.Places, b.places[at.place] = append(b.f.Places, at.place), id
	}
	return b.add(ir.Instr{Op: op, Type: t, Aux: int64(at.offset), Info: id}, append([]ir.Value{at.object}, args...)...)
}

func (b *builder) read(at location) ir.Value { return b.access(ir.Read, ir.I32, at, at.after) }

func (b *builder) write(at location, x ir.Value) { b.access(ir.Write, ir.Void, at, x) }

func (b *builder) load(at location) *value {
	return b.newValue(b.access(ir.ReadTag, ir.I32, at, at.after), b.access(ir.ReadPayload, ir.I64, at, at.after), heap.AnyTag)
}

func (b *builder) store(at location, v *value) { b.access(ir.WriteSlot, ir.Void, at, v.tag, v.bits) }

// header returns a word of a table's header.
func header(table ir.Value, offset uint32) location {
	place := ir.Place{Region: ir.Shapes, Name: "shape"}
	switch offset {
	case heap.TableMeta:
		place.Name = "metatable"
	case heap.TableMoved:
		place.Name = "moved"
	case heap.TableArray:
		place = ir.Place{Region: ir.Arrays, Name: "array"}
	case heap.TableRoom:
		place = ir.Place{Region: ir.Arrays, Name: "room"}
	case heap.TableLength:
		place = ir.Place{Region: ir.Lengths, Name: "length"}
	case heap.TableHash:
		place = ir.Place{Region: ir.Hashes, Name: "hash"}
	}
	return location{object: table, offset: offset, place: place}
}

// fixed returns a part of an object that does not change once the object is made.
func fixed(object ir.Value, offset uint32, name string) location {
	return location{object: object, offset: offset, place: ir.Place{Region: ir.Fixed, Name: name}}
}

// runtime returns a word of the VM's own.
func runtime(address ir.Value, offset uint32) location {
	return location{object: address, offset: offset, place: ir.Place{Region: ir.Runtime}}
}

func (b *builder) allocate(size uint32) ir.Value {
	return b.add(ir.Instr{Op: ir.New, Type: ir.I32, Aux: int64(size)})
}

// helper calls Go with up to three I64 arguments.
func (b *builder) helper(h vm.Helper, clobbers ir.Region, args ...ir.Value) ir.Value {
	var padded [3]ir.Value
	copy(padded[:], args)
	return b.add(ir.Instr{Op: ir.Helper, Type: ir.I64, Info: int32(h), Aux: int64(clobbers | ir.Runtime)}, padded[:]...)
}

func (b *builder) math(h vm.Helper, x, y ir.Value) ir.Value {
	return b.add(ir.Instr{Op: ir.Math, Type: ir.F64, Info: int32(h)}, x, y)
}

// slotAddress returns the address of a slot of the machine frame.
func (b *builder) slotAddress(slot int32) ir.Value {
	entry := &b.f.Blocks[0]
	if len(entry.Instrs) == 0 || b.f.At(entry.Instrs[0]).Op != ir.Base {
		entry.Instrs = append([]ir.Value{b.f.NewInstr(ir.Instr{Op: ir.Base, Type: ir.I32})}, entry.Instrs...)
	}
	return b.op(ir.Add, entry.Instrs[0], b.word(uint32(slot*heap.StackSlotSize)))
}

func (b *builder) stackValue(slot int32) *value {
	tag := b.add(ir.Instr{Op: ir.StackTag, Type: ir.I32, Aux: int64(slot)})
	return b.newValue(tag, b.add(ir.Instr{Op: ir.StackPayload, Type: ir.I64, Aux: int64(slot)}), heap.AnyTag)
}

func (b *builder) writeStack(slot int32, v *value) {
	b.Slots = max(b.Slots, int(slot)+1)
	b.add(ir.Instr{Op: ir.WriteStack, Aux: int64(slot)}, v.tag, v.bits)
}
