package opt

// Random programs, in the form that the builder gives them.

import (
	"math/rand/v2"
	"slices"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/ir"
)

// kind is what a variable or a field usually holds, so that most guards pass.
type kind int

const (
	intKind kind = iota
	floatKind
	tableKind
	anyKind
	numKinds

	numVariables = 2 * int(numKinds)
)

func kindOf(variable int) kind { return kind(variable) % numKinds }

type luaValue struct{ tag, payload ir.Value }

type variables [numVariables]luaValue

type generator struct {
	*ir.Func
	random   *rand.Rand
	block    ir.BlockID
	vars     variables
	caller   ir.Value // the state of the frame that this one is inlined into
	counters []ir.Value
	locals   []ir.Value // tables that only the caller's frame holds
	calls    bool
}

// The places of generated programs. Those of fields are numbered by kind.
const (
	shapePlace = int32(numKinds) + iota
	arrayPlace
	elementPlace
	anyFieldPlace
)

func generate(seed uint64, statements int) *ir.Func {
	g := &generator{Func: ir.NewFunc("random"), random: rand.New(rand.NewPCG(seed, 0)), calls: seed%2 == 0}
	for _, name := range []string{"int", "float", "table", "any"} {
		g.Places = append(g.Places, ir.Place{Region: ir.Fields, Name: name})
	}
	g.Places = append(g.Places, ir.Place{Region: ir.Shapes}, ir.Place{Region: ir.Arrays}, ir.Place{Region: ir.Elements}, ir.Place{Region: ir.Fields})
	g.Layouts = [][]int32{{0, 1, 2, 3, 4, 5, 6, 7}}
	for i := range g.vars {
		g.vars[i] = luaValue{g.emit(ir.StackTag, ir.I32, int64(i)), g.emit(ir.StackPayload, ir.I64, int64(i))}
	}
	for range statements {
		g.statement(0)
	}
	for i, v := range g.vars[:numKinds] {
		g.emit(ir.WriteStack, ir.Void, int64(i), v.tag, v.payload)
	}
	g.emit(ir.Return, ir.Void, 0, g.word(0))
	return g.Func
}

func pick[T any](g *generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.random.IntN(n) == 0 }

func (g *generator) word(n int64) ir.Value { return g.Const(ir.I32, n) }

func (g *generator) long(n int64) ir.Value { return g.Const(ir.I64, n) }

func (g *generator) emit(op ir.Op, t ir.Type, aux int64, args ...ir.Value) ir.Value {
	return g.Append(g.block, ir.Instr{Op: op, Type: t, Aux: aux, Pos: ir.Pos{PC: int32(len(g.Instrs))}}, args...)
}

func (g *generator) touch(op ir.Op, t ir.Type, offset int64, place int32, args ...ir.Value) ir.Value {
	return g.Append(g.block, ir.Instr{Op: op, Type: t, Aux: offset, Info: place}, args...)
}

func (g *generator) state() ir.Value {
	args := []ir.Value{g.caller, ir.None}
	for _, v := range g.vars {
		args = append(args, v.tag, v.payload)
	}
	return g.emit(ir.State, ir.Void, 0, args...)
}

func (g *generator) guard(op ir.Op, aux int64, args ...ir.Value) ir.Value {
	g.Guards = append(g.Guards, ir.Reason{Fixed: g.oneIn(8)})
	return g.touch(op, ir.Void, aux, int32(len(g.Guards)-1), append(args, g.state())...)
}

func (g *generator) box(tag heap.Tag, v ir.Value) luaValue {
	switch g.At(v).Type {
	case ir.F64:
		v = g.emit(ir.FloatBits, ir.I64, 0, v)
	case ir.I32:
		v = g.emit(ir.Extend, ir.I64, 0, v)
	}
	return luaValue{g.word(int64(tag)), v}
}

// unbox makes a value of a kind and guards its tag. The variables that hold it learn the tag.
func (g *generator) unbox(k kind, depth int) ir.Value {
	v, tag := g.value(k, depth), [...]heap.Tag{heap.TagInt, heap.TagFloat, heap.TagTable}[k]
	proof, result := g.guard(ir.GuardTag, int64(tag.Set()), v.tag), v.payload
	switch k {
	case floatKind:
		result = g.emit(ir.BitsFloat, ir.F64, 0, v.payload)
	case tableKind:
		result = g.emit(ir.AsRef, ir.I32, 0, v.payload, proof)
	}
	if i := slices.Index(g.vars[:], v); i >= 0 && !g.oneIn(3) {
		g.vars[i] = g.box(tag, result)
	}
	return result
}

func (g *generator) variable(k kind) *luaValue { return &g.vars[k+pick(g, 0, numKinds)] }

func (g *generator) value(k kind, depth int) luaValue {
	depth++
	switch {
	case depth > 3 || g.oneIn(2):
		return *g.variable(k)
	case g.oneIn(3):
		table, proof := g.shaped(depth)
		return g.readSlot(table, proof, slotOf(k), int32(k))
	case k == intKind && g.oneIn(3):
		return g.readSlot(g.element(depth), ir.None, 0, elementPlace)
	case k == intKind && g.oneIn(3):
		return g.box(heap.TagInt, g.long(g.random.Int64N(5)))
	case k == intKind:
		return g.box(heap.TagInt, g.emit(pick(g, ir.Add, ir.Sub, ir.Mul, ir.Xor), ir.I64, 0, g.unbox(k, depth), g.unbox(k, depth)))
	case k == floatKind && g.oneIn(3):
		return g.box(heap.TagFloat, g.ConstFloat(pick(g, 0, 0.5, 3)))
	case k == floatKind:
		return g.box(heap.TagFloat, g.emit(pick(g, ir.FAdd, ir.FSub), ir.F64, 0, g.unbox(k, depth), g.unbox(k, depth)))
	case k == tableKind && g.oneIn(4):
		return g.box(heap.TagTable, g.word(globalTable(g.random.IntN(globalTables))))
	case k == tableKind:
		return g.newTable(depth)
	case g.oneIn(3):
		return luaValue{g.emit(ir.BoolTag, ir.I32, 0, g.condition(depth)), g.long(0)}
	case g.oneIn(2):
		return g.box(pick(g, heap.TagNil, heap.TagFalse, heap.TagTrue), g.long(0))
	}
	return g.value(pick(g, intKind, floatKind, tableKind), depth)
}

func (g *generator) readSlot(object, proof ir.Value, offset int64, place int32) luaValue {
	if g.oneIn(8) {
		object, offset = g.emit(ir.Add, ir.I32, 0, object, g.word(offset)), 0
	}
	return luaValue{g.touch(ir.ReadTag, ir.I32, offset, place, object, proof), g.touch(ir.ReadPayload, ir.I64, offset, place, object, proof)}
}

func (g *generator) newTable(depth int) luaValue {
	var fields []luaValue
	for k := range pick(g, anyKind, numKinds) {
		fields = append(fields, g.value(k, depth))
	}
	table, array := g.emit(ir.New, ir.I32, tableSize), g.word(globalArray(1))
	if g.oneIn(3) {
		array = g.emit(ir.New, ir.I32, slotSize*arrayLength)
		for i := range int64(arrayLength) {
			g.touch(ir.WriteSlot, ir.Void, i*slotSize, elementPlace, array, g.word(int64(heap.TagInt)), g.long(i))
		}
	}
	g.touch(ir.Write, ir.Void, shapeAt, shapePlace, table, g.word(100))
	g.touch(ir.Write, ir.Void, arrayAt, arrayPlace, table, array)
	g.touch(ir.Write, ir.Void, sizeAt, arrayPlace, table, g.word(arrayLength))
	for k, v := range fields {
		g.touch(ir.WriteSlot, ir.Void, slotOf(kind(k)), int32(k), table, v.tag, v.payload)
	}
	return g.box(heap.TagTable, table)
}

func (g *generator) shaped(depth int) (table, proof ir.Value) {
	table = g.table(depth)
	shape := g.touch(ir.Read, ir.I32, shapeAt, shapePlace, table, ir.None)
	if g.oneIn(4) {
		return table, g.guard(ir.Guard, 0, g.emit(ir.Eq, ir.I32, 0, g.emit(ir.Ne, ir.I32, 0, shape, g.word(100)), g.word(0)))
	}
	return table, g.guard(ir.GuardShape, 100, shape)
}

func (g *generator) table(depth int) ir.Value {
	if len(g.locals) > 0 && g.oneIn(2) {
		return pick(g, g.locals...)
	}
	return g.unbox(tableKind, depth)
}

// inline runs statements in a frame of their own, with a new table in the caller's.
func (g *generator) inline(depth int, result kind) {
	vars, caller := g.vars, g.caller
	local := g.newTable(0)
	g.vars[anyKind], g.locals = local, append(g.locals, g.At(local.payload).Args[0])
	g.caller, g.vars[anyKind] = g.state(), vars[anyKind]
	g.statements(depth)
	g.statements(depth)
	vars[result] = g.vars[result]
	g.vars, g.caller, g.locals = vars, caller, g.locals[:len(g.locals)-1]
}

// shareNewTable may write to a new table under another name, and then reads it under its own.
func (g *generator) shareNewTable() {
	own := g.newTable(3)
	table := g.At(own.payload).Args[0]
	g.touch(ir.WriteSlot, ir.Void, slotOf(tableKind), int32(tableKind), g.table(3), own.tag, own.payload)
	other := g.readSlot(g.table(3), ir.None, slotOf(tableKind), int32(tableKind))
	target := pick(g, table, g.emit(ir.AsRef, ir.I32, 0, other.payload, g.guard(ir.GuardTag, int64(heap.TagTable.Set()), other.tag)))
	write := func() {
		g.touch(ir.WriteSlot, ir.Void, slotOf(anyKind), int32(anyKind), target, g.word(int64(heap.TagInt)), g.long(7))
	}
	g.branch(g.condition(3), pick(g, nil, write), write)
	g.vars[anyKind] = g.readSlot(table, ir.None, slotOf(anyKind), int32(anyKind))
}

// reshape changes a table's shape for a while.
func (g *generator) reshape() {
	table := g.table(0)
	g.touch(ir.Write, ir.Void, shapeAt, shapePlace, table, g.word(101))
	shape := g.touch(ir.Read, ir.I32, shapeAt, shapePlace, g.table(3), ir.None)
	for _, n := range []int64{100, pick[int64](g, 100, 101)} {
		g.branch(g.emit(ir.Eq, ir.I32, 0, shape, g.word(n)), func() {
			g.branch(g.emit(ir.Eq, ir.I32, 0, shape, g.word(101)), func() { g.vars[intKind] = g.box(heap.TagInt, g.long(n)) }, nil)
			g.guard(ir.GuardShape, n, shape)
		}, nil)
	}
	g.touch(ir.Write, ir.Void, shapeAt, shapePlace, table, g.word(100))
}

func (g *generator) element(depth int) ir.Value {
	table, index := g.table(depth), g.long(1+g.random.Int64N(arrayLength))
	if len(g.counters) > 0 && !g.oneIn(4) {
		index = g.emit(ir.Add, ir.I64, 0, pick(g, g.counters...), g.long(pick[int64](g, 0, 0, 0, 0, 1, 1, 2, -1)))
	}
	size := g.emit(ir.Extend, ir.I64, 0, g.touch(ir.Read, ir.I32, sizeAt, arrayPlace, table, ir.None))
	proof := g.guard(ir.GuardBounds, 0, index, size)
	return g.emit(ir.Element, ir.I32, 0, g.touch(ir.Read, ir.I32, arrayAt, arrayPlace, table, ir.None), index, proof)
}

func (g *generator) condition(depth int) ir.Value {
	switch g.random.IntN(8) {
	case 0:
		return g.emit(pick(g, ir.Eq, ir.Ne), ir.I32, 0, g.unbox(tableKind, depth), g.unbox(tableKind, depth))
	case 1, 2:
		return g.emit(pick(g, ir.Eq, ir.Ne, ir.Lt), ir.I32, 0, g.unbox(intKind, depth), g.unbox(intKind, depth))
	case 3:
		return g.emit(ir.Eq, ir.I32, 0, g.condition(depth), g.word(0))
	case 4:
		return g.emit(pick(g, ir.And, ir.Or), ir.I32, 0, g.condition(depth+1), g.condition(depth+1))
	}
	return g.emit(ir.HasTag, ir.I32, int64(pick(g, heap.Falsy, ^heap.Falsy, heap.Numbers)), g.value(anyKind, depth).tag)
}

func (g *generator) statements(depth int) {
	for range g.random.IntN(4) {
		g.statement(depth + 1)
	}
}

func (g *generator) statement(depth int) {
	k := kind(g.random.IntN(int(numKinds)))
	switch choice := g.random.IntN(20); {
	case choice < 4:
		v := g.value(k, 0)
		table, _ := g.shaped(0)
		g.touch(ir.WriteSlot, ir.Void, slotOf(k), pick(g, int32(k), int32(k), anyFieldPlace), table, v.tag, v.payload)
	case choice == 4:
		v := g.value(intKind, 0)
		g.touch(ir.WriteSlot, ir.Void, 0, elementPlace, g.element(0), v.tag, v.payload)
	case choice == 5 && g.calls:
		v := g.box(heap.TagTable, g.unbox(tableKind, 0))
		g.emit(ir.WriteStack, ir.Void, int64(tableKind), v.tag, v.payload)
		g.emit(ir.Call, ir.I32, int64(ir.Mutable), g.word(0), g.word(0), g.state())
	case choice == 6 && g.oneIn(2):
		g.reshape()
	case choice == 7:
		g.shareNewTable()
	case depth > 2 || choice < 10:
		*g.variable(k) = g.value(k, 0)
	case choice < 12:
		g.inline(depth, k)
	case choice == 12:
		g.ifTable(depth)
	case choice < 15:
		g.branch(g.condition(0), func() { g.statements(depth) }, func() { g.statements(depth) })
	case choice < 17:
		g.predicate(depth)
		truth := g.emit(ir.HasTag, ir.I32, int64(^heap.Falsy), g.vars[anyKind].tag)
		g.branch(truth, func() { g.statements(depth) }, pick(g, nil, func() { g.statements(depth) }))
	default:
		g.loop(depth)
	}
}

func (g *generator) predicate(depth int) {
	arm := func() {
		if depth < 2 && g.oneIn(3) {
			g.predicate(depth + 1)
		} else {
			g.vars[anyKind] = pick(g, g.value(anyKind, 1), g.box(pick(g, heap.TagTrue, heap.TagNil), g.long(0)))
		}
	}
	g.branch(g.condition(1), arm, pick(g, nil, arm))
}

// ifTable uses a value as a table only where a branch has shown it to be one.
func (g *generator) ifTable(depth int) {
	v := g.value(anyKind, 0)
	g.branch(g.emit(ir.HasTag, ir.I32, int64(heap.TagTable.Set()), v.tag), func() {
		if g.oneIn(2) {
			v = g.box(heap.TagTable, g.emit(ir.AsRef, ir.I32, 0, v.payload, g.emit(ir.Pin, ir.Void, 0)))
		}
		*g.variable(tableKind) = v
		g.statements(depth)
	}, nil)
}

func (g *generator) fork(condition ir.Value) (yes, no ir.BlockID) {
	yes, no = g.NewBlock(), g.NewBlock()
	g.emit(ir.Branch, ir.Void, 0, condition)
	g.AddEdge(g.block, yes)
	g.AddEdge(g.block, no)
	return yes, no
}

// jump goes to a block that was made by join.
func (g *generator) jump(to ir.BlockID, extra ...ir.Value) {
	g.emit(ir.Jump, ir.Void, 0)
	g.connect(to, extra...)
}

func (g *generator) connect(to ir.BlockID, extra ...ir.Value) {
	g.AddEdge(g.block, to)
	var inputs []ir.Value
	for _, v := range g.vars {
		inputs = append(inputs, v.tag, v.payload)
	}
	for i, input := range append(inputs, extra...) {
		phi := g.At(g.Blocks[to].Instrs[i])
		phi.Args = append(phi.Args, input)
	}
}

// join makes a block with phis for all the variables.
func (g *generator) join() (b ir.BlockID, vars variables) {
	b = g.NewBlock()
	for i := range vars {
		vars[i] = luaValue{g.Append(b, ir.Instr{Op: ir.Phi, Type: ir.I32}), g.Append(b, ir.Instr{Op: ir.Phi, Type: ir.I64})}
	}
	return b, vars
}

// branch runs one of two arms. A nil arm is an edge straight to the join.
func (g *generator) branch(condition ir.Value, arms ...func()) {
	g.emit(ir.Branch, ir.Void, 0, condition)
	from, before := g.block, g.vars
	after, merged := g.join()
	for _, arm := range arms {
		if g.block, g.vars = from, before; arm == nil {
			g.connect(after)
			continue
		}
		g.block = g.NewBlock()
		g.AddEdge(from, g.block)
		arm()
		g.jump(after)
	}
	g.block, g.vars = after, merged
}

func (g *generator) readShapeOf(v luaValue) {
	table := g.emit(ir.AsRef, ir.I32, 0, v.payload, g.guard(ir.GuardTag, int64(heap.TagTable.Set()), v.tag))
	g.guard(ir.GuardShape, 100, g.touch(ir.Read, ir.I32, shapeAt, shapePlace, table, ir.None))
}

func (g *generator) loop(depth int) {
	step := pick[int64](g, 1, 1, 1, -1, 2)
	first := g.long(2 + 2*bit(step < 0))
	if g.oneIn(2) {
		first = g.emit(ir.Add, ir.I64, 0, first, g.emit(ir.And, ir.I64, 0, g.unbox(intKind, 3), g.long(1)))
	}
	last := g.emit(ir.Add, ir.I64, 0, first, g.long(step*g.random.Int64N(3)))
	header, vars := g.join()
	counter := g.Append(header, ir.Instr{Op: ir.Phi, Type: ir.I64})
	exit, results := g.join()
	g.emit(ir.LoopEntry, ir.Void, 0, g.state())
	g.jump(header, first)
	g.block, g.vars, g.counters = header, vars, append(g.counters, counter)
	g.emit(ir.Poll, ir.Void, 0, g.state())
	g.statements(depth)
	leaveUnless := func(condition ir.Value) {
		stay, leave := g.fork(condition)
		g.block = leave
		g.jump(exit)
		g.block = stay
	}
	latch := func() {
		leaveUnless(g.emit(ir.Ne, ir.I32, 0, counter, last))
		g.jump(header, g.emit(ir.Add, ir.I64, 0, counter, g.long(step)))
	}
	switch v := *g.variable(anyKind); g.random.IntN(7) {
	case 2:
		leaveUnless(g.emit(ir.HasTag, ir.I32, int64(heap.TagTable.Set()), v.tag))
		g.readShapeOf(v)
	case 3:
		g.Guards[g.At(g.guard(ir.GuardTag, int64(heap.TagTable.Set()), v.tag)).Info].Fixed = true
		g.readShapeOf(v)
	case 0:
		leaveUnless(g.condition(0))
	case 1:
		skip, rest := g.fork(g.condition(0))
		g.block = skip
		latch()
		g.block = rest
	}
	g.statements(depth)
	latch()
	g.block, g.vars, g.counters = exit, results, g.counters[:len(g.counters)-1]
}
