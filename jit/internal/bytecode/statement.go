package bytecode

import "github.com/moonglass/moonglass/jit/internal/syntax"

// loop is a loop being compiled.
type loop struct {
	outer   *loop
	head    int // the pc of its Loop instruction
	closing int // how many to-be-closed values a break leaves open
	breaks  jumps
}

// label is the place of a syntax.Label.
type label struct {
	placed  bool
	pc      int
	waiting jumps
}

func (f *function) block(b syntax.Block) { f.finishBlock(b, f.scope()) }

// finishBlock compiles a block whose scope began at s.
func (f *function) finishBlock(b syntax.Block, s scope) {
	f.statements(b, f.scope())
	f.leaveScope(s, f.endOf(b))
}

// endOf is the place of the code that leaves a block.
func (f *function) endOf(b syntax.Block) place {
	if n := len(b.Statements); n > 0 {
		return f.at(b.Closer, b.Statements[n-1].Extent().End)
	}
	return f.atEnd(b.Closer)
}

// statements compiles a block that begins with the state s, and leaves its scope open.
func (f *function) statements(b syntax.Block, s scope) {
	for _, statement := range b.Statements {
		if l, ok := statement.(*syntax.Label); ok && l.AtEnd {
			f.leaveScope(s, f.atEnd(l.Span))
		}
		f.statement(statement)
	}
}

func (f *function) statement(s syntax.Stmt) {
	base := f.free
	switch s := s.(type) {
	case *syntax.Local:
		f.local(s)
		return
	case *syntax.LocalFunction:
		f.localFunction(s)
		return
	case *syntax.Assign:
		f.assign(s)
	case *syntax.Call:
		f.spread(s, 0)
	case *syntax.Do:
		f.block(s.Body)
	case *syntax.If:
		f.ifStatement(s)
	case *syntax.While:
		f.while(s)
	case *syntax.Repeat:
		f.repeat(s)
	case *syntax.NumericFor:
		f.numericFor(s)
	case *syntax.GenericFor:
		f.genericFor(s)
	case *syntax.Return:
		f.returnStatement(s)
	case *syntax.Break:
		f.closeFrom(f.loop.closing, f.atEnd(s.Span))
		f.jump(&f.loop.breaks, f.atEnd(s.Span), Instr{Op: Jump})
	case *syntax.Goto:
		f.gotoStatement(s)
	case *syntax.Label:
		f.labelStatement(s)
	}
	f.free = base
}

func (f *function) ifStatement(s *syntax.If) {
	var done jumps
	for i, clause := range s.Clauses {
		var next jumps
		if clause.Condition != nil {
			next = f.unless(clause.Condition)
		}
		f.block(clause.Body)
		if i < len(s.Clauses)-1 && f.fallsThrough() {
			f.jump(&done, f.endOf(clause.Body), Instr{Op: Jump})
		}
		f.land(next)
	}
	f.land(done)
}

func (f *function) openLoop(header syntax.Span) {
	f.loop = &loop{outer: f.loop, head: f.pc(), closing: len(f.closing)}
	f.emit(f.at(header, header.Start), Instr{Op: Loop})
}

func (f *function) jumpBack(at place) { f.emit(at, Instr{Op: Jump, C: int32(f.loop.head)}) }

func (f *function) closeLoop() {
	f.land(f.loop.breaks)
	f.loop = f.loop.outer
}

func (f *function) while(s *syntax.While) {
	f.openLoop(syntax.Span{Start: s.Start, End: s.Condition.Extent().End})
	f.loop.breaks = f.unless(s.Condition)
	f.block(s.Body)
	f.jumpBack(f.endOf(s.Body))
	f.closeLoop()
}

func (f *function) repeat(s *syntax.Repeat) {
	f.openLoop(syntax.Span{Start: s.Start, End: s.Start + int32(len("repeat"))})
	body, at := f.scope(), f.atEnd(s.Condition.Extent())
	f.statements(s.Body, body)
	if len(f.closing) == body.closing {
		f.aim(f.unless(s.Condition), f.loop.head)
	} else {
		done := exit{when: true}
		f.branch(s.Condition, &done)
		f.closeFrom(body.closing, at)
		f.jumpBack(at)
		f.land(done.jumps)
	}
	f.leaveScope(body, at)
	f.closeLoop()
}

func (f *function) numericFor(s *syntax.NumericFor) {
	outside, a := f.scope(), uint8(f.free)
	values := f.pushAll(s.Values)
	f.hide("(for state)", int(a), len(values))
	var skip jumps
	f.jump(&skip, f.at(s.Header, s.At), Instr{Op: ForPrep, A: a}, values...)

	body := f.scope()
	f.openLoop(s.Header)
	f.declare(s.Variables, f.reserve(1, s.Header))
	if !s.Variables[0].Captured {
		f.proto.Locals[len(f.proto.Locals)-1].Start = f.loop.head
	}
	f.finishBlock(s.Body, body)
	f.emit(f.at(s.Header, s.Start), Instr{Op: ForLoop, A: a, C: int32(f.loop.head)})
	f.endScope(outside)
	f.land(skip)
	f.closeLoop()
}

// forIterator is the origin of the function that a generic for calls.
type forIterator struct{ syntax.Span }

func (f *function) genericFor(s *syntax.GenericFor) {
	const callRegisters = 3 // the iterator and its two arguments
	outside, a, at := f.scope(), uint8(f.free), f.at(s.Header, s.At)
	f.pushExactly(ForInCursor, s.Values, s.Header)
	f.hide("(for state)", int(a), ForInCursor)
	state := &syntax.Name{Span: s.Header, Variable: &syntax.Variable{Name: "(for state)"}}
	f.emit(at, Instr{Op: ForInPrep, A: a}, operand{rk: int32(a) + ForInClosing, expr: state})
	f.hide("(for cursor)", f.reserve(1, s.Header), 1)
	f.closing = append(f.closing, int(a)+ForInClosing)

	body := f.scope()
	f.openLoop(s.Header)
	f.free = f.reserve(callRegisters, s.Header)
	iterator := operand{rk: int32(a), expr: forIterator{s.Values[0].Extent()}}
	f.emit(at, Instr{Op: ForInCall, A: a, N: uint16(len(s.Variables))}, iterator)
	f.jump(&f.loop.breaks, at, Instr{Op: ForInTest, A: a})
	f.declare(s.Variables, f.reserve(len(s.Variables), s.Header))
	f.finishBlock(s.Body, body)
	f.jumpBack(at)
	f.closeLoop()
	f.leaveScope(outside, f.atEnd(s.Body.Closer))
}

func (f *function) label(source *syntax.Label) *label {
	if f.labels[source] == nil {
		f.labels[source] = &label{}
	}
	return f.labels[source]
}

func (f *function) gotoStatement(s *syntax.Goto) {
	at, l := f.atEnd(s.Span), f.label(s.Label)
	f.closeFrom(s.Label.Closing, at)
	if l.placed {
		f.emit(at, Instr{Op: Jump, C: int32(l.pc)})
	} else {
		f.jump(&l.waiting, at, Instr{Op: Jump})
	}
}

func (f *function) labelStatement(s *syntax.Label) {
	l := f.label(s)
	l.placed, l.pc = true, f.pc()
	f.land(l.waiting)
	if s.IsLoop {
		f.emit(f.atEnd(s.Span), Instr{Op: Loop})
	}
}
