// Captured variables and closures.
//
// A variable at the top of a file has one cell in all, and is seldom assigned
// twice. Tier 2 assumes both, so that a local function or a class is a constant
// to the functions that use it, whichever closure of theirs is running.

package build

import (
	"github.com/moonglass/moonglass/jit/internal/bytecode"
	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/vm"
	"github.com/moonglass/moonglass/jit/ir"
)

// trustsVariables reports whether only assignments can change a variable, and assumes so.
func (b *builder) trustsVariables() bool {
	if b.Tier == 1 || b.m.Tampered {
		return false
	}
	b.need(&b.m.Untampered)
	return true
}

func (b *builder) cellSlot(cell *value, v *vm.Variable) location {
	at := location{object: b.ref(cell), offset: heap.CellSlot, place: ir.Place{Region: ir.Cells}}
	if b.trustsVariables() {
		at.place.Name = v.Name
		if !v.Assigned {
			at.place.Region = ir.Fixed
		}
	}
	return at
}

// onlyCell returns the one cell that a variable has ever had, if that is so.
func (b *builder) onlyCell(v *vm.Variable) *value {
	if v.Cell == 0 || !b.trustsVariables() {
		return nil
	}
	b.need(&v.OneCell)
	return b.constant(heap.Object(heap.TagCell, v.Cell))
}

func (b *builder) upvalue(i int) (*value, *vm.Variable) {
	fn, closure := b.frame.fn, b.get(b.slot(-1))
	v := &fn.Chunk.Variables[fn.Upvalues[i].Variable]
	at := fixed(ir.None, heap.ClosureSize(i), "cell")
	if !b.trustsVariables() {
		at.place.Region = ir.Cells
	} else if k, ok := b.known(closure); ok {
		return b.constant(heap.Object(heap.TagCell, b.m.CellOf(k.Ref(), i))), v
	} else if closure.made != nil {
		return closure.made.contents[i], v
	} else if cell := b.onlyCell(v); cell != nil {
		return cell, v
	}
	at.object = b.ref(closure)
	return b.object(heap.TagCell, b.read(at)), v
}

func (b *builder) local(register, variable int32) (*value, *vm.Variable) {
	cell, v := b.operand(register), &b.frame.fn.Chunk.Variables[variable]
	if cell.made == nil {
		if only := b.onlyCell(v); only != nil {
			cell = only
		}
	}
	return cell, v
}

func (b *builder) readCell(cell *value, v *vm.Variable) *value {
	if cell.made != nil && cell.made.contents != nil {
		return cell.made.contents[0]
	}
	if k, ok := b.known(cell); ok && v.Writes < 2 && b.trustsVariables() {
		b.need(&v.Unchanged)
		return b.constant(b.m.Load(k.Ref() + heap.CellSlot))
	}
	return b.load(b.cellSlot(cell, v))
}

// initCell gives a new cell its value, which it keeps if no statement assigns to it.
func (b *builder) initCell(cell *value, v *vm.Variable, content *value) {
	b.store(b.cellSlot(cell, v), content)
	if cell.made != nil && !v.Assigned && b.trustsVariables() {
		cell.made.contents = []*value{content}
	}
}

func (b *builder) variable(in bytecode.Instr) {
	a := int32(in.A)
	// The VM has to see what happens to a variable until it is past assuming anything about.
	whenSettled := func(settled bool, fast func()) {
		switch {
		case settled:
			fast()
		case b.Tier == 1:
			b.orElse(func() { b.requireFlag(vm.Settled); fast() }, b.slow)
		default:
			b.slowClobbering(ir.Cells)
		}
	}
	assign := func(cell *value, v *vm.Variable) {
		whenSettled(v.Writes == 2, func() { b.store(b.cellSlot(cell, v), b.operand(in.B)) })
	}
	switch in.Op {
	case bytecode.NewCell:
		v := &b.frame.fn.Chunk.Variables[in.C]
		whenSettled(v.Cells == 2, func() {
			cell := b.object(heap.TagCell, b.allocate(heap.CellSize))
			cell.made = &made{}
			b.initCell(cell, v, b.operand(a))
			b.result(in, cell)
		})
	case bytecode.InitCell:
		b.initCell(b.operand(a), &b.frame.fn.Chunk.Variables[in.C], b.operand(in.B))
	case bytecode.GetCell:
		b.attempt(func() { b.produce(b.readCell(b.local(in.B, in.C)), true) }, b.slow)
	case bytecode.GetUpval:
		b.attempt(func() { b.produce(b.readCell(b.upvalue(int(in.N))), true) }, b.slow)
	case bytecode.SetCell:
		assign(b.local(a, in.C))
	case bytecode.SetUpval:
		assign(b.upvalue(int(in.N)))
	}
}

func (b *builder) closure(in bytecode.Instr) {
	fn := b.frame.fn.Child(in.B)
	size := heap.ClosureSize(len(fn.Upvalues))
	if size > heap.MaxInlineSize {
		b.slowClobbering(0)
		return
	}
	cells := make([]*value, len(fn.Upvalues))
	for i, up := range fn.Upvalues {
		if up.InRegister {
			cells[i], _ = b.local(int32(up.Index), int32(up.Variable))
		} else {
			cells[i], _ = b.upvalue(up.Index)
		}
	}
	object := b.allocate(size)
	b.write(fixed(object, heap.ClosureFunction, "function"), b.word(fn.Ref))
	for i, cell := range cells {
		at := fixed(object, heap.ClosureSize(i), "cell")
		if !b.trustsVariables() {
			at.place.Region = ir.Cells
		}
		b.write(at, b.ref(cell))
	}
	closure := b.object(heap.TagClosure, object)
	closure.made = &made{fn: fn, contents: cells}
	b.result(in, closure)
}
