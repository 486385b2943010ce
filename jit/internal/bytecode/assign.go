package bytecode

import (
	"slices"

	"github.com/moonglass/moonglass/jit/internal/syntax"
)

func (f *function) local(s *syntax.Local) {
	variables := s.Variables
	if last := len(variables) - 1; variables[last].Constant != nil {
		variables = variables[:last]
	}
	first := f.free
	f.pushExactly(len(variables), s.Values, s.Span)
	for i, value := range s.Values[:min(len(s.Values), len(variables))] {
		f.hints.noteValue(variables[i], value)
	}
	i := slices.IndexFunc(variables, func(v *syntax.Variable) bool { return v.Attribute == syntax.ToClose })
	if i < 0 {
		f.declare(variables, first)
		return
	}

	// Tbc and Close want the value itself, so one that goes into a cell gets a copy.
	v, at := variables[i], f.atEnd(s.Span)
	value := operand{rk: int32(first + i), expr: &syntax.Name{Span: v.Span, Variable: v}}
	if v.Captured {
		f.move(at, f.free, value)
		value = f.claim(value.expr)
	}
	f.declare(variables, first)
	if v.Captured {
		f.hide("(close)", int(value.rk), 1)
	}
	f.emit(at, Instr{Op: Tbc, A: uint8(value.rk)}, value)
	f.closing = append(f.closing, int(value.rk))
}

func (f *function) localFunction(s *syntax.LocalFunction) {
	v := s.Variable
	f.house(v, f.free)
	if !v.Captured {
		f.push(s.Function)
		f.activate(v)
		return
	}
	// The cell comes first, because the closure may capture it.
	f.pushExactly(1, nil, v.Span)
	f.newCell(v)
	h, closure := f.homes[v], f.push(s.Function)
	f.emit(f.atEnd(s.Span), Instr{Op: InitCell, A: uint8(h.register), B: closure.rk, C: int32(h.variable)}, closure)
	f.free--
	f.activate(v)
}

// target is the left side of an assignment, with its table and key evaluated.
type target struct {
	expr        syntax.Expr
	object, key operand
}

// assign evaluates the targets and then the values from left to right, and
// stores from right to left, so that the last value needs no temporary.
func (f *function) assign(s *syntax.Assign) {
	var targets []target
	for i, e := range s.Targets {
		targets = append(targets, f.target(e, s.Targets[i+1:]))
	}
	at, first, last := f.at(s.Span, s.At), f.free, len(targets)-1
	if len(s.Values) == len(targets) {
		f.pushAll(s.Values[:last])
		if register, ok := f.plainLocal(s.Targets[last]); ok {
			f.compute(s.Values[last], register)
		} else {
			f.store(at, targets[last], f.value(s.Values[last]))
		}
		targets = targets[:last]
	} else {
		f.pushExactly(len(targets), s.Values, s.Span)
	}
	for i, t := range slices.Backward(targets) {
		value := operand{rk: int32(first + i)}
		if i < len(s.Values) {
			value.expr = s.Values[i]
		}
		f.store(at, t, value)
	}
	for i, e := range s.Targets {
		f.hints.noteTarget(e)
		if i < len(s.Values) {
			f.hints.noteValue(holderOf(e), s.Values[i])
		}
	}
}

// plainLocal returns the register of e if it is a local that needs no cell.
func (f *function) plainLocal(e syntax.Expr) (int, bool) {
	if name, ok := e.(*syntax.Name); ok && !name.Variable.Captured {
		return f.homes[name.Variable].register, true
	}
	return 0, false
}

// target prepares to store in e, after the stores in later.
func (f *function) target(e syntax.Expr, later []syntax.Expr) target {
	index, ok := e.(*syntax.Index)
	if !ok {
		return target{expr: e}
	}
	object, key := f.leftOperand(index), f.key(index.Key)
	if _, ok := f.upvalue(object); ok && !isKey(index.Key) {
		object = f.settle(object)
	}
	return target{e, f.protect(object, later), f.protect(key, later)}
}

// key evaluates the key of a store.
func (f *function) key(e syntax.Expr) operand {
	key := f.operand(e)
	if _, ok := f.upvalue(key); ok {
		return f.settle(key)
	}
	return key
}

// protect copies o if it is a variable that one of targets changes, as in t[i], i = 1, 2.
func (f *function) protect(o operand, targets []syntax.Expr) operand {
	used, ok := o.expr.(*syntax.Name)
	if !ok || used.Variable.Captured && !o.waiting {
		return o
	}
	for _, e := range targets {
		if name, ok := e.(*syntax.Name); ok && name.Variable == used.Variable {
			return f.push(used)
		}
	}
	return o
}

func (f *function) store(at place, t target, value operand) {
	base := f.free
	switch e := t.expr.(type) {
	case *syntax.Name:
		f.storeVariable(at, e.Variable, value)
	case *syntax.Index:
		if env, ok := f.environment(e, t.object); ok {
			f.emit(at, Instr{Op: SetGlobal, N: env, B: value.rk, C: t.key.rk}, value, t.key)
		} else {
			f.storeIndex(at, t.object, t.key, value)
		}
	}
	f.free = base
}

func (f *function) storeVariable(at place, v *syntax.Variable, value operand) {
	switch index, inRegister := f.find(v); {
	case !inRegister:
		f.emit(at, Instr{Op: SetUpval, N: uint16(index), B: value.rk}, value)
	case v.Captured:
		f.emit(at, Instr{Op: SetCell, A: uint8(index), B: value.rk, C: int32(f.homes[v].variable)}, value)
	default:
		f.move(at, index, value)
	}
}

func (f *function) storeIndex(at place, object, key, value operand) {
	object, key = f.inRegister(object), f.settle(key)
	op := SetIndex
	if isKey(key.expr) {
		op = SetField
	}
	f.emit(at, Instr{Op: op, A: uint8(object.rk), B: value.rk, C: key.rk}, object, key, value)
}
