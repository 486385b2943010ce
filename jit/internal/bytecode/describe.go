package bytecode

import (
	"math"
	"sort"

	"github.com/moonglass/moonglass/jit/internal/syntax"
)

// originKind is what an error message calls the source of a value.
type originKind uint8

const (
	unnamedKind originKind = iota
	localKind
	upvalueKind
	globalKind
	fieldKind
	methodKind
	constantKind
	iteratorKind
)

func (k originKind) String() string {
	return [...]string{"", "local", "upvalue", "global", "field", "method", "constant", "for iterator"}[k]
}

// origin ties one operand of an instruction to the expression that it came
// from. The compiler knows that anyway, so nobody has to work it out again
// from the code when an error needs a name.
type origin struct {
	pc, operand int32
	span        syntax.Span
	kind        originKind
	name        string
}

// originOf describes an operand of the next instruction.
func (f *function) originOf(o operand) origin {
	kind, name := describe(o.expr)
	if e, ok := o.expr.(*syntax.Name); ok {
		if _, inRegister := f.find(e.Variable); !inRegister {
			kind = upvalueKind
		}
	}
	return origin{int32(f.pc()), o.rk, o.expr.Extent(), kind, name}
}

// describe names e as PUC Lua would, except that it calls any variable a local.
func describe(e syntax.Expr) (originKind, string) {
	switch e := e.(type) {
	case *syntax.Name:
		return localKind, e.Variable.Name
	case *syntax.Paren:
		return describe(e.Inner)
	case *syntax.Constant:
		if s, ok := e.Value.(string); ok {
			return constantKind, s
		}
	case *syntax.Index:
		return describeIndex(e)
	case methodName:
		return methodKind, e.name
	case forIterator:
		return iteratorKind, iteratorKind.String()
	}
	return unnamedKind, ""
}

func describeIndex(e *syntax.Index) (originKind, string) {
	name := "?"
	if key, ok := e.Key.(*syntax.Constant); ok {
		switch key := key.Value.(type) {
		case string:
			name = key
		case int64:
			if 0 <= key && key <= math.MaxUint8 {
				return fieldKind, "integer index"
			}
		}
	}
	if e.IsGlobal() {
		return globalKind, name
	}
	return fieldKind, name
}

func (p *Proto) origin(pc int, operand int32) origin {
	first := sort.Search(len(p.origins), func(i int) bool { return int(p.origins[i].pc) >= pc })
	for _, o := range p.origins[first:] {
		if int(o.pc) != pc {
			break
		}
		if o.operand == operand {
			return o
		}
	}
	return origin{}
}

// Describe names a register or constant that instruction pc reads, for an error
// message. The kind is "local", "upvalue", "global", "field", "method",
// "constant", "for iterator", or "" if the value has no name.
func (p *Proto) Describe(pc int, operand int32) (kind, name string) {
	o := p.origin(pc, operand)
	return o.kind.String(), o.name
}

// OperandText returns the source of a register or constant that instruction pc
// reads, or "" if no one expression stands for it.
func (p *Proto) OperandText(pc int, operand int32) string {
	return p.Chunk.Text(p.origin(pc, operand).span)
}

// LocalsAt returns the locals that are in scope at pc, in order of declaration.
func (p *Proto) LocalsAt(pc int) []Local {
	var locals []Local
	for _, local := range p.Locals {
		if local.Start <= pc && pc < local.End {
			locals = append(locals, local)
		}
	}
	return locals
}
