package opt

// Scalar replacement: turning the fields of objects that do not escape into SSA
// values. It is SSA construction over again, with a write as an assignment, and
// a phi wherever paths meet that gave a field different values.

import (
	"cmp"
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

// contents is an object's fields at some point. Blocks share it until one writes.
type contents struct {
	object  *object
	values  []ir.Value
	owner   ir.BlockID // the block that may still change it
	virtual ir.Value   // describes it, or None
}

type scalarizer struct {
	*graph
	pointsTo perValue[*object]
	atEnd    [][]*contents // the objects whose New dominates a block's end, oldest first
	now      []*contents
	block    ir.BlockID
	private  bool               // now is not shared with another block
	outdated perValue[bool]     // descriptions that hold a removed object
	lastCopy perValue[ir.Value] // of such a description
	loopPhis []loopPhi
	garbage  []ir.Value
}

// loopPhi is a phi that waits for the inputs from its loop's back edges.
type loopPhi struct {
	phi           ir.Value
	object, field int
}

func replaceByScalars(g *graph, objects []*object, pointsTo perValue[*object]) {
	for _, o := range objects {
		o.layout, g.Stores = int32(len(g.Stores)), append(g.Stores, o.fields)
	}
	s := scalarizer{
		graph: g, pointsTo: pointsTo, atEnd: make([][]*contents, len(g.Blocks)),
		outdated: newTable[bool](g), lastCopy: newTable[ir.Value](g),
	}
	for _, b := range g.loops().Dom.Order {
		s.enter(b)
		for v, in := range g.instrs(b) {
			s.instr(v, in)
		}
		s.atEnd[b] = s.now
	}
	for _, p := range s.loopPhis {
		for i, pred := range g.Blocks[g.blockOf(p.phi)].Preds {
			g.setArg(p.phi, i, s.atEnd[pred][p.object].values[p.field])
		}
	}
	for _, v := range s.garbage {
		g.remove(v)
	}
}

// removed returns the object that v points into, if it is being removed.
func (s *scalarizer) removed(v ir.Value) *object {
	if o := s.pointsTo.get(v); o != nil && !o.escapes {
		return o
	}
	return nil
}

func (s *scalarizer) enter(b ir.BlockID) {
	s.block, s.now, s.private = b, nil, false
	if b == 0 {
		return
	}
	s.now = s.atEnd[s.loops().Dom.Idom[b]]
	if len(s.Blocks[b].Preds) == 1 {
		return
	}
	loop := s.headedBy(b)
	for i, c := range s.now {
		// Most objects are written only as they are made.
		writes := c.object.writes
		if len(writes) == 0 {
			continue
		}
		switch last := s.blockOf(writes[len(writes)-1]); {
		case last == s.blockOf(c.object.alloc):
		case loop != nil:
			s.enterLoop(i, loop)
		default:
			s.merge(i)
		}
	}
}

// merge gives object i what its fields have on the ways into the block.
func (s *scalarizer) merge(i int) {
	preds := s.Blocks[s.block].Preds
	if !slices.ContainsFunc(preds, func(p ir.BlockID) bool { return s.atEnd[p][i] != s.now[i] }) {
		return
	}
	values, inputs := s.change(i), make([]ir.Value, len(preds))
	for field := range values {
		for j, p := range preds {
			inputs[j] = s.atEnd[p][i].values[field]
		}
		values[field] = inputs[0]
		if slices.Min(inputs) != slices.Max(inputs) {
			values[field] = s.offerPhi(s.block, s.Instrs[inputs[0]].Type, inputs)
		}
	}
}

// enterLoop gives object i a phi for each field that may differ between the ways
// into a loop's header.
func (s *scalarizer) enterLoop(i int, loop *ir.Loop) {
	o := s.now[i].object
	varies := make([]bool, len(o.fields))
	_, oneEntry := s.preheaderOf(loop)
	for _, w := range o.writes {
		if in := s.At(w); !oneEntry || s.loops().Contains(loop, in.Block) {
			s.eachWrite(o, in, func(field int, _ ir.Value) { varies[field] = true })
		}
	}
	for field := range varies {
		if varies[field] {
			values := s.change(i)
			values[field] = s.offerPhi(s.block, s.Instrs[values[field]].Type, make([]ir.Value, len(s.Blocks[s.block].Preds)))
			s.loopPhis = append(s.loopPhis, loopPhi{values[field], i, field})
		}
	}
}

func (s *scalarizer) eachWrite(o *object, in *ir.Instr, write func(field int, value ir.Value)) {
	field, _ := o.field(s.accessOf(in))
	write(field, in.Args[len(in.Args)-1])
	if in.Op == ir.WriteSlot && in.Args[1] != ir.None {
		write(field+1, in.Args[1])
	}
}

func (s *scalarizer) unshare() {
	if !s.private {
		s.now, s.private = slices.Clone(s.now), true
	}
}

// change returns the fields of object i, for writing.
func (s *scalarizer) change(i int) []ir.Value {
	if c := s.now[i]; c.owner != s.block {
		s.unshare()
		s.now[i] = &contents{object: c.object, values: slices.Clone(c.values), owner: s.block}
	}
	s.now[i].virtual = ir.None
	return s.now[i].values
}

// position finds an object in now. Layouts were numbered in the order of the walk.
func (s *scalarizer) position(o *object) int {
	i, _ := slices.BinarySearchFunc(s.now, o, func(c *contents, o *object) int { return cmp.Compare(c.object.layout, o.layout) })
	return i
}

func (s *scalarizer) instr(v ir.Value, in *ir.Instr) {
	if o := s.removed(v); o != nil {
		s.garbage = append(s.garbage, v)
		if in.Op == ir.New {
			s.allocate(o)
		}
		return
	}
	for i, arg := range in.Args {
		switch o := s.removed(arg); {
		case o == nil && !s.outdated.get(arg):
			continue
		case in.Op.Is(ir.Describes):
			s.outdated[v] = true
			s.garbage = append(s.garbage, v)
		case o == nil:
			s.setArg(v, i, s.describe(arg, v))
		case in.Op.Is(ir.Reads):
			s.read(v, o, s.accessOf(in))
		case in.Op.Is(ir.Writes):
			values := s.change(s.position(o))
			s.eachWrite(o, in, func(field int, value ir.Value) { values[field] = value })
			s.garbage = append(s.garbage, v)
		default:
			// A comparison. Nothing else can be this object, or it would have escaped.
			same := s.removed(in.Args[0]) == s.removed(in.Args[1])
			s.replace(v, s.Const(ir.I32, bit(same == (in.Op == ir.Eq))))
		}
		return
	}
}

func (s *scalarizer) allocate(o *object) {
	c := &contents{object: o, values: make([]ir.Value, len(o.fields)), owner: s.block}
	for i, p := range o.fields {
		c.values[i] = s.Const(access{width: int32(p.Width)}.valueType(), 0)
	}
	s.unshare()
	s.now = append(s.now, c)
}

func (s *scalarizer) read(v ir.Value, o *object, a access) {
	if field, written := o.field(a); written {
		s.replace(v, s.now[s.position(o)].values[field])
	} else {
		s.replace(v, s.Const(a.valueType(), 0))
	}
}

// describe returns v as a description must have it just before user: with a
// Virtual for each removed object. States are shared by users that see different
// contents, so they are copied, though only when the last copy will not do.
func (s *scalarizer) describe(v, user ir.Value) ir.Value {
	if o := s.removed(v); o != nil {
		c := s.now[s.position(o)]
		if !s.available(c.virtual) {
			alloc := s.At(o.alloc)
			identity := int64(o.layout) + 1
			c.virtual = s.insert(user, ir.Instr{Op: ir.Virtual, Type: ir.I32, Info: o.layout, Aux: alloc.Aux | identity<<32, Pos: alloc.Pos}, c.values...)
		}
		return c.virtual
	}
	if !s.outdated.get(v) {
		return v
	}
	args := append(make([]ir.Value, 0, 32), s.Instrs[v].Args...)
	for i, arg := range args {
		args[i] = s.describe(arg, user)
	}
	if last := s.lastCopy[v]; !s.available(last) || !slices.Equal(args, s.Instrs[last].Args) {
		s.lastCopy[v] = s.insert(user, s.Instrs[v], args...)
	}
	return s.lastCopy[v]
}

func (s *scalarizer) available(v ir.Value) bool {
	return v != ir.None && s.loops().Dom.Dominates(s.blockOf(v), s.block)
}
