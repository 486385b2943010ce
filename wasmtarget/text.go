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
	labelNames = [labelKinds]string{labelBlock: "$b", labelLoop: "$loop", labelExit: "$exit"}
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
	for i, fn := range funcs {
		line := func(indent int, text string, v ir.Value) {
			lines = append(lines, target.Line{Text: strings.Repeat("  ", indent) + text, Func: i, Value: v})
		}
		line(0, fmt.Sprintf("(func (param $base i32) (param $count i32) (param $thread i32) (result i32) ;; %q", fn.name), ir.None)
		line(1, fn.declarations(), ir.None)

		// Blocks nest hundreds deep, so only loops and ifs are indented.
		var open []instr
		indent := 1
		for _, in := range fn.code {
			switch in.op {
			case opBlock, opLoop, opIf:
				line(indent, in.String(), in.value)
				if open = append(open, in); in.op != opBlock {
					indent++
				}
			case opElse:
				line(indent-1, in.String(), in.value)
			case opEnd:
				scope := open[len(open)-1]
				if open = open[:len(open)-1]; scope.op != opBlock {
					indent--
				}
				line(indent, in.String()+labelText(scope.imm), in.value)
			default:
				line(indent, in.String(), in.value)
			}
		}
		line(0, ")", ir.None)
	}
	return lines
}

func (fn *function) declarations() string {
	var named, rest strings.Builder
	for i, t := range fn.locals {
		if i += parameters; i < fixedLocals {
			fmt.Fprintf(&named, "(local %s %s) ", localNames[i], types[t].name)
		} else {
			rest.WriteString(" " + types[t].name)
		}
	}
	return named.String() + "(local" + rest.String() + ")"
}

func (in instr) String() string {
	name := opcodes[in.op].name
	switch opcodes[in.op].imm {
	case immScope, immLabel:
		return name + labelText(in.imm)
	case immLocal:
		if in.imm < fixedLocals {
			return name + " " + localNames[in.imm]
		}
		return fmt.Sprint(name, " ", in.imm)
	case immFunc:
		return name + " $host"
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
func location(get instr) string {
	if get.op == opLocalGet {
		return fmt.Sprint("local ", get.imm)
	}
	return get.String()
}
