package opt

// Escape analysis.
//
// An object whose address goes nowhere need not exist. Its fields can be SSA
// values like any local variable, which is what scalars.go makes of them:
//
//	v1 = New size=32
//	WriteSlot v1, integer, v2 offset=16          v7 = Virtual v2, integer
//	v5 = State _, _, table, v1             =>    v5 = State _, _, table, v7
//	Guard v4, v5                                 Guard v4, v5
//	v6 = ReadPayload v1 offset=16                Return v2
//	Return v6
//
// The interpreter still expects the object, so each state describes it with a
// Virtual, and a deopt builds it late. The state of a Call is different: the
// callee may look at the frame while this code still has the fields in registers.
//
// Storing an object anywhere counts as an escape, even into one that is itself
// removed. But removing the outer object removes that store, so another round
// finds the inner one. Objects that hold each other are never removed.

import (
	"cmp"
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

const (
	maxEscapeRounds = 6  // the deepest nest of objects that is removed whole
	maxFields       = 80 // every state that holds the object repeats them all
)

// object is what is known about one New.
type object struct {
	alloc   ir.Value
	escapes bool
	fields  []ir.Put // what is written, by offset
	reads   []access
	writes  []ir.Value
	holds   bool  // another new object is stored in it
	layout  int32 // fields, as an index in Func.Stores
}

func replaceAllocations(g *graph) {
	for range maxEscapeRounds {
		a := escapeAnalysis{graph: g, pointsTo: newTable[*object](g), exposed: newTable[bool](g)}
		a.run()
		removable := slices.DeleteFunc(a.objects, func(o *object) bool { return o.escapes })
		if len(removable) == 0 {
			return
		}
		replaceByScalars(g, removable, a.pointsTo)
		g.commit()
		if !slices.ContainsFunc(removable, func(o *object) bool { return o.holds }) {
			return
		}
	}
}

type escapeAnalysis struct {
	*graph
	objects  []*object
	pointsTo perValue[*object]
	exposed  perValue[bool] // descriptions that a call can see
}

func (a *escapeAnalysis) run() {
	order := a.loops().Dom.Order
	for _, b := range order {
		for v, in := range a.instrs(b) {
			switch {
			case in.Op == ir.New:
				a.pointsTo[v] = &object{alloc: v}
				a.objects = append(a.objects, a.pointsTo[v])
			case len(a.objects) > 0 && in.Op != ir.Phi:
				a.instr(v, in)
			}
		}
	}
	// Phis come last, because their inputs may be defined further down.
	for _, b := range order {
		for _, phi := range a.phis(b) {
			a.expose(phi)
		}
	}
	for _, o := range a.objects {
		o.escapes = o.escapes || !o.hasPlainFields()
	}
}

func (a *escapeAnalysis) instr(v ir.Value, in *ir.Instr) {
	// An open list of unknown length may lie where a Virtual's fields would be stored.
	if in.Op == ir.State && in.Args[1] != ir.None && a.op(in.Args[1]) != ir.Const {
		a.expose(v)
	}
	for i, arg := range in.Args {
		o := a.pointsTo.get(arg)
		switch {
		case o == nil:
			if in.Op == ir.Call && a.op(arg) == ir.State {
				a.expose(arg)
			}
		case i == 0 && in.Op.Is(ir.Reads|ir.Writes):
			a.access(o, v, in)
		case i == 0 && a.addressOf(v).object == o.alloc:
			a.pointsTo[v] = o
		case in.Op.Is(ir.Describes) || in.Op == ir.Eq || in.Op == ir.Ne:
			o.escapes = o.escapes || a.addressOf(arg) != address{object: o.alloc}
		default:
			o.escapes = true
			if holder := a.pointsTo.get(in.Args[0]); holder != nil {
				holder.holds = true
			}
		}
	}
}

// expose lets every object escape that v's arguments are or describe.
func (a *escapeAnalysis) expose(v ir.Value) {
	if a.exposed[v] {
		return
	}
	a.exposed[v] = true
	for _, arg := range a.Instrs[v].Args {
		if o := a.pointsTo.get(arg); o != nil {
			o.escapes = true
		} else if a.op(arg).Is(ir.Describes) {
			a.expose(arg)
		}
	}
}

func (a *escapeAnalysis) access(o *object, v ir.Value, in *ir.Instr) {
	at := a.accessOf(in)
	switch {
	case o.escapes:
	case at.index != ir.None || at.offset < 0 || int64(at.offset+at.width) > a.Instrs[o.alloc].Aux:
		o.escapes = true
	case a.volatile(at.place) || len(o.fields) > maxFields:
		o.escapes = true
	case in.Op.Is(ir.Reads):
		o.reads = append(o.reads, at)
	default:
		o.writes = append(o.writes, v)
		o.addField(at)
		if in.Op == ir.WriteSlot {
			o.addField(at.tag())
		}
	}
}

// field returns the position of an access among the object's fields.
func (o *object) field(a access) (int, bool) {
	return slices.BinarySearchFunc(o.fields, a, func(p ir.Put, a access) int {
		return cmp.Or(cmp.Compare(p.Offset, a.offset), cmp.Compare(int32(p.Width), a.width))
	})
}

func (o *object) addField(a access) {
	if i, found := o.field(a); !found {
		o.fields = slices.Insert(o.fields, i, ir.Put{Offset: a.offset, Width: uint8(a.width)})
	}
}

// hasPlainFields reports whether every access covers one whole field or none.
func (o *object) hasPlainFields() bool {
	fitsAt := func(i int, offset, end int32) bool {
		return (i == 0 || o.fields[i-1].Offset+int32(o.fields[i-1].Width) <= offset) &&
			(i == len(o.fields) || end <= o.fields[i].Offset)
	}
	for i, p := range o.fields {
		if !fitsAt(i, p.Offset, p.Offset) {
			return false
		}
	}
	return !slices.ContainsFunc(o.reads, func(a access) bool {
		i, found := o.field(a)
		return !found && !fitsAt(i, a.offset, a.offset+a.width)
	})
}
