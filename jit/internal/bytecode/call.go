package bytecode

import "github.com/moonglass/moonglass/jit/internal/syntax"

// list is a run of values in consecutive temporaries.
type list struct {
	fixed []operand
	count int32  // len(fixed), or Multi if an open list follows them
	open  uint16 // where that starts
}

func (f *function) pushAll(values []syntax.Expr) []operand {
	var operands []operand
	for _, e := range values {
		operands = append(operands, f.push(e))
	}
	return operands
}

// endsOpen reports whether the last of values yields any number of values.
func endsOpen(values []syntax.Expr) bool {
	if len(values) > 0 {
		switch values[len(values)-1].(type) {
		case *syntax.Call, *syntax.Vararg:
			return true
		}
	}
	return false
}

// pushList evaluates values, keeping all that the last one yields.
func (f *function) pushList(values []syntax.Expr) list {
	if !endsOpen(values) {
		return list{fixed: f.pushAll(values), count: int32(len(values))}
	}
	last := len(values) - 1
	l := list{fixed: f.pushAll(values[:last]), count: Multi}
	l.open = uint16(f.free)
	f.spread(values[last], Multi)
	return l
}

// pushExactly evaluates values, then drops some or adds nils to leave n.
func (f *function) pushExactly(n int, values []syntax.Expr, span syntax.Span) {
	base := f.free
	if endsOpen(values) {
		last := len(values) - 1
		f.pushAll(values[:last])
		f.spread(values[last], max(n-last, 0))
	} else if missing := n - len(f.pushAll(values)); missing > 0 {
		f.emit(f.atEnd(span), Instr{Op: LoadNil, A: uint8(f.reserve(missing, span)), N: uint16(missing)})
	}
	f.free = base + n
}

// spread evaluates a call or "..." into count new temporaries, or an open list.
func (f *function) spread(e syntax.Expr, count int) {
	base := f.free
	if call, ok := e.(*syntax.Call); ok {
		f.call(call, f.leftOperand(call), base, count)
	} else if count != 0 {
		f.emit(f.atEnd(e.Extent()), Instr{Op: Vararg, A: uint8(base), C: int32(count)})
	}
	f.free = base
	if count == Multi {
		count = 1
	}
	f.reserve(count, e.Extent())
}

// call finishes a call whose results go to base.
func (f *function) call(e *syntax.Call, callee operand, base, results int) {
	var reads []operand
	if e.Method != nil {
		reads = f.method(e, callee, base)
	} else if callee.waiting || callee.rk != int32(base) {
		reads = append(reads, f.push(e.Callee))
	} else {
		reads = append(reads, callee)
	}
	args := f.arguments(e)
	if args.count != Multi {
		args.count = int32(f.free - base - 1)
	}
	in := Instr{Op: Call, A: uint8(base), N: args.open, B: args.count, C: int32(results)}
	f.emit(f.at(e.Span, e.Open.End), in, append(reads, args.fixed...)...)
}

// methodName is the origin of the function in a method call.
type methodName struct {
	syntax.Span
	name string
}

// method puts the method of a call in base, and its object in the next register.
func (f *function) method(e *syntax.Call, object operand, base int) []operand {
	object, key := f.inRegister(object), f.operand(e.Method)
	at := f.atEnd(syntax.Span{Start: e.Start, End: e.Method.End})
	f.free = base
	f.reserve(2, e.Method.Span)
	self := operand{rk: int32(base + 1), expr: e.Callee}
	if isKey(e.Method) {
		f.emit(at, Instr{Op: Self, A: uint8(base), B: object.rk, C: key.rk}, object, key)
	} else {
		f.move(at, base+1, object)
		f.emit(at, Instr{Op: GetIndex, A: uint8(base), B: self.rk, C: key.rk}, self, key)
	}
	return []operand{{rk: int32(base), expr: methodName{at.span, e.Method.Value.(string)}}, self}
}

func (f *function) arguments(e *syntax.Call) list {
	var args list
	if index := indexMetatable(e); index != nil {
		args.fixed = f.pushAll([]syntax.Expr{e.Args[0], index})
		last := &args.fixed[1]
		f.emit(f.atEnd(e.Args[1].Extent()), Instr{Op: IndexMeta, A: uint8(last.rk)}, *last)
		last.expr = e.Args[1]
	} else {
		args = f.pushList(e.Args)
	}
	f.hints.noteCall(e)
	return args
}

// callsSetmetatable reports whether the source spells e as a call of
// setmetatable. Only run time can tell what the name holds.
func callsSetmetatable(e *syntax.Call) bool {
	kind, name := describe(e.Callee)
	return e.Method == nil && name == "setmetatable" && kind != constantKind && len(e.Args) > 0
}

// indexMetatable returns x if e has the form setmetatable(o, {__index = x}).
func indexMetatable(e *syntax.Call) syntax.Expr {
	if kind, _ := describe(e.Callee); kind == fieldKind || !callsSetmetatable(e) || len(e.Args) != 2 {
		return nil
	}
	if table, ok := e.Args[1].(*syntax.Table); ok && len(table.Fields) == 1 {
		if key, _ := syntax.StringValue(table.Fields[0].Key); key == "__index" {
			return table.Fields[0].Value
		}
	}
	return nil
}

func (f *function) returnStatement(s *syntax.Return) {
	at := f.atEnd(s.Span)
	if len(s.Values) == 1 && len(f.closing) == 0 {
		switch e := s.Values[0].(type) {
		case *syntax.Call:
			f.spread(e, 0)
			f.proto.Code[f.pc()-1].Op = TailCall
			return
		case *syntax.Name:
			x := f.value(e)
			f.emit(at, Instr{Op: Return, A: uint8(x.rk), B: 1}, x)
			return
		}
	}
	var first uint8
	if len(s.Values) > 0 {
		first = uint8(f.free)
	}
	values := f.pushList(s.Values)
	f.closeFrom(0, at)
	f.emit(at, Instr{Op: Return, A: first, N: values.open, B: values.count}, values.fixed...)
}
