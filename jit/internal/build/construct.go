// Table constructors, and giving tables their metatables.

package build

import (
	"slices"

	"github.com/moonglass/moonglass/jit/internal/bytecode"
	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/vm"
	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/trace"
)

// maxInlineItems is the largest array part that compiled code allocates by itself.
const maxInlineItems = heap.MaxInlineSize / heap.SlotSize

func (b *builder) newTable(in bytecode.Instr) {
	s := b.frame.fn.Shape(in.B)
	if !s.SlotsInline() || in.C > maxInlineItems {
		b.slowClobbering(0)
		return
	}
	ref := b.allocate(s.TableSize())
	b.write(header(ref, heap.TableShape), b.word(s.Word))
	if in.C > 0 {
		b.giveArray(ref, uint32(in.C))
	}
	table := b.object(heap.TagTable, ref)
	table.likely, table.made = s, &made{template: s}
	b.result(in, table)
}

func (b *builder) initField(in bytecode.Instr) {
	table := b.operand(int32(in.A))
	at := location{offset: uint32(in.N) * heap.SlotSize, place: ir.Place{Region: ir.Fields}}
	if table.made != nil {
		at = b.fieldSlot(b.ref(table), table.made.template, int(in.N), ir.None)
	} else {
		at.object = b.slots(b.ref(table))
	}
	b.store(at, b.operand(in.B))
}

func (b *builder) setList(in bytecode.Instr) {
	a, open := b.slot(int32(in.A)), b.env.open
	count := in.B
	if count == bytecode.Multi {
		count = open.start + open.count - (a + 1)
	}
	defer func() { b.env.open = openList{} }()
	general := func() { b.slowClobbering(ir.Arrays | ir.Lengths | ir.Elements | ir.Hashes) }
	if open.dynamic != ir.None || count > maxInlineItems {
		general()
		return
	} else if count == 0 {
		return
	}
	table, last := b.ref(b.get(a)), uint32(in.C+count)
	b.orElse(func() {
		if in.B == bytecode.Multi && in.C == 0 && open.start == a+1 {
			b.firstArray(table, last, SubjectNone)
		}
		proof := b.require(b.test(ir.BelowEq, b.word(last), b.read(header(table, heap.TableRoom))), why{})
		for i := range count {
			b.store(b.element(table, b.long(int64(in.C+i+1)), proof), b.get(a+1+i))
		}
		at := header(table, heap.TableLength)
		length := b.read(at)
		b.write(at, b.choose(b.test(ir.Below, length, b.word(last)), b.word(last), length))
		b.env.open = openList{}
	}, func() {
		general()
		b.env.open = openList{}
	})
}

// indexMeta passes {__index = class} to setmetatable without building it.
func (b *builder) indexMeta(a int32) {
	lazy := func() {
		b.requireIdentity(b.get(a-2), b.m.Builtins.SetMetatable, a-2-b.frame.base)
		class := b.requireTags(b.get(a), tables, a-b.frame.base)
		b.set(a, b.typed(heap.TagLazyMeta, class.bits))
	}
	if fb, _ := b.feedback(); fb.Flags&vm.SawMeta != 0 {
		b.orElse(lazy, func() { b.slowClobbering(0) })
	} else {
		b.attempt(lazy, func() { b.slowClobbering(0) })
	}
}

// setMetatable is the intrinsic for setmetatable, when the metatable or the class is a watched table.
func (b *builder) setMetatable(call *intrinsicCall) bool {
	if len(call.args) != 2 {
		return false
	}
	_, profile := b.feedback()
	table, meta := call.args[0], call.args[1]
	kind := heap.MetaShared
	if meta.is(heap.TagLazyMeta) {
		kind = heap.MetaLazy
	} else if meta.tags.Has(heap.TagLazyMeta) && b.frame.fn.Code[b.pc-1].Op == bytecode.IndexMeta {
		return false
	}
	var classes []heap.Ref
	if k, ok := b.known(meta); ok && k.Tag.IsRef() {
		classes = []heap.Ref{k.Ref()}
	} else if len(profile.Shapes2) <= b.m.CacheWidth {
		for _, s := range profile.Shapes2 {
			classes = append(classes, s.Watch.Table)
		}
	}
	shapes, _ := b.shapesFor(table, profile.Shapes, len(profile.Shapes) > b.m.CacheWidth)
	if len(classes) == 0 || len(shapes) == 0 || meta.tags&(tables|heap.TagLazyMeta.Set()) == 0 || slices.ContainsFunc(classes, func(class heap.Ref) bool {
		return slices.ContainsFunc(shapes, func(s *heap.Shape) bool { return b.m.PlanMeta(s, kind, class, new([]*heap.Property)) == nil })
	}) {
		return false
	}

	subject := call.register(0)
	table = b.requireTags(table, tables, subject)
	if kind == heap.MetaShared {
		meta = b.requireTags(meta, tables, call.register(1))
	}
	var c cases
	for _, class := range classes {
		for _, s := range shapes {
			c.when(true, func() {
				known := b.constant(heap.Table(class))
				b.require(b.test(ir.Eq, meta.bits, known.bits), why{trace.ReasonShape, call.register(1), "to be the same metatable as before"})
				ref := b.ref(table)
				b.requireShape(b.read(header(ref, heap.TableShape)), s, subject)
				var needs []*heap.Property
				after := b.m.PlanMeta(s, kind, class, &needs)
				b.assume(needs)
				b.write(header(ref, heap.TableShape), b.word(b.shapeWord(after)))
				if kind == heap.MetaShared {
					b.write(header(ref, heap.TableMeta), b.ref(known))
				} else if s.MetaKind != heap.MetaNone && s.MetaKind != heap.MetaLazy {
					b.write(header(ref, heap.TableMeta), b.word(0))
				}
				call.returns(b.withShape(table, after))
			})
		}
	}
	b.try(c)
	return true
}
