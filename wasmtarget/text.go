package wasmtarget

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/target"
)

var (
	localNames = [fixedLocals]string{"$base", "$count", "$thread", "$zero", "$request", "$target"}
	funcNames  = [...]string{funcHost: "$host", funcTail: "$tail"}
	labelNames = [labelKinds]string{labelBlock: "$b", labelLoop: "$loop", labelFail: "$fail", labelExit: "$exit"}
)

// Listing returns, in the WebAssembly text format, the code that installing
// funcs would emit if the Memory began at address 0, as it does on wazero. If
// they cannot be compiled it is one comment that says why.
func Listing(funcs []*ir.Func) []target.Line {
	emitted, err := dialectAt(0).emitAll(funcs)
	if err != nil {
		return []target.Line{{Text: ";; " + err.Error()}}
	}
	return listing(emitted)
}

func listing(funcs []function) []target.Line {
	var lines []target.Line
	if tail, used := tailCaller(funcs); used {
		lines = tail.list(lines, 0)
	}
	for i := range funcs {
		lines = funcs[i].list(lines, i)
	}
	return lines
}

// list appends fn's text to lines, as that of installed function number index.
func (fn *function) list(lines []target.Line, index int) []target.Line {
	line := func(indent int, text string, v ir.Value) {
		lines = append(lines, target.Line{Text: strings.Repeat("  ", indent) + text, Func: index, Value: v})
	}
	line(0, fn.signature(), ir.None)
	if len(fn.locals) > 0 {
		line(1, fn.declarations(), ir.None)
	}

	// Blocks nest hundreds deep, so only loops and ifs are indented.
	var open []instr
	indent := 1
	for _, in := range fn.code {
		text := fn.text(in)
		switch in.op {
		case opBlock, opLoop, opIf:
			line(indent, text, in.value)
			if open = append(open, in); in.op != opBlock {
				indent++
			}
		case opElse:
			line(indent-1, text, in.value)
		case opEnd:
			scope := open[len(open)-1]
			if open = open[:len(open)-1]; scope.op != opBlock {
				indent--
			}
			line(indent, text+labelText(scope.imm), in.value)
		default:
			line(indent, text, in.value)
		}
	}
	line(0, ")", ir.None)
	return lines
}

// commentOf returns a name as a comment, since names need not differ.
func commentOf(name string) string {
	return "(; " + strings.ReplaceAll(strconv.Quote(name), ";", `\x3b`) + " ;)"
}

func (fn *function) signature() string {
	return "(func " + fn.name + " (param " + strings.Join(fn.names[:fn.params], " i32) (param ") + " i32) (result i32)"
}

func (fn *function) declarations() string {
	var named, rest strings.Builder
	for i, t := range fn.locals {
		if i += fn.params; i < len(fn.names) {
			fmt.Fprintf(&named, "(local %s %s) ", fn.names[i], types[t].name)
		} else {
			rest.WriteString(" " + types[t].name)
		}
	}
	return named.String() + "(local" + rest.String() + ")"
}

func (fn *function) text(in instr) string {
	name := opcodes[in.op].name
	switch opcodes[in.op].imm {
	case immScope, immLabel:
		return name + labelText(in.imm)
	case immLocal:
		if int(in.imm) < len(fn.names) {
			return name + " " + fn.names[in.imm]
		}
		return fmt.Sprint(name, " ", in.imm)
	case immFunc:
		return name + " " + funcNames[in.imm]
	case immFuel:
		return name + " $fuel"
	case immTable:
		return name + " $table"
	case immEntry:
		return name + " $table (type $code)"
	case immOffset:
		if in.imm != 0 {
			return fmt.Sprint(name, " offset=", in.imm)
		}
	case immInt:
		return fmt.Sprint(name, " ", in.imm)
	case immFloat:
		return name + " " + floatText(uint64(in.imm))
	}
	return name
}

func labelText(label int64) string {
	if label == labelNone {
		return ""
	}
	return fmt.Sprint(" ", labelNames[label%labelKinds], label/labelKinds)
}

func floatText(bits uint64) string {
	sign := strings.Repeat("-", int(bits>>63))
	switch x := math.Float64frombits(bits); {
	case math.IsNaN(x):
		return fmt.Sprintf("%snan:%#x", sign, bits&(1<<52-1))
	case math.IsInf(x, 0):
		return sign + "inf"
	default:
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
}

// location says where a Spill's argument is, given the instruction that fetches it.
func (fn *function) location(get instr) string {
	if get.op == opLocalGet {
		return fmt.Sprint("local ", get.imm)
	}
	return fn.text(get)
}
