package wasmtarget

import "github.com/moonglass/moonglass/jit/ir"

// instr is one wasm instruction. The emitter makes lists of them, and both the
// binary and the text are read off the same list, so they cannot disagree.
type instr struct {
	op    opcode
	value ir.Value // the IR instruction that it implements
	imm   int64
}

// opcode is an instruction's byte in the binary format. Those that the format
// spells as 0xFC and a second byte are numbered from prefixed.
type opcode uint8

const prefixed = 0xe0

const (
	opUnreachable        opcode = 0x00
	opBlock              opcode = 0x02
	opLoop               opcode = 0x03
	opIf                 opcode = 0x04
	opElse               opcode = 0x05
	opEnd                opcode = 0x0b
	opBr                 opcode = 0x0c
	opBrIf               opcode = 0x0d
	opReturn             opcode = 0x0f
	opCall               opcode = 0x10
	opCallIndirect       opcode = 0x11
	opReturnCall         opcode = 0x12
	opReturnCallIndirect opcode = 0x13
	opDrop               opcode = 0x1a
	opSelect             opcode = 0x1b
	opLocalGet           opcode = 0x20
	opLocalSet           opcode = 0x21
	opLocalTee           opcode = 0x22
	opGlobalGet          opcode = 0x23
	opGlobalSet          opcode = 0x24
	opTableGet           opcode = 0x25
	opTableSet           opcode = 0x26
	opI32Load            opcode = 0x28
	opI64Load            opcode = 0x29
	opF64Load            opcode = 0x2b
	opI32Load8           opcode = 0x2d
	opI32Load16          opcode = 0x2f
	opI32Store           opcode = 0x36
	opI64Store           opcode = 0x37
	opF64Store           opcode = 0x39
	opI32Store8          opcode = 0x3a
	opI32Store16         opcode = 0x3b
	opI64Store8          opcode = 0x3c
	opI64Store16         opcode = 0x3d
	opI64Store32         opcode = 0x3e
	opI32Const           opcode = 0x41
	opI64Const           opcode = 0x42
	opF64Const           opcode = 0x44
	opI32Eqz             opcode = 0x45
	opI32LtS             opcode = 0x48
	opI32LtU             opcode = 0x49
	opI32GeS             opcode = 0x4e
	opI32Add             opcode = 0x6a
	opI32Sub             opcode = 0x6b
	opExtend             opcode = 0xad
	opFloatBits          opcode = 0xbd
	opTableGrow          opcode = prefixed + 15
	opTableSize          opcode = prefixed + 16
)

// immediate says what follows an opcode.
type immediate uint8

const (
	immNone   immediate = iota
	immScope            // opens a scope; imm is its label
	immLabel            // imm is the label of an open scope
	immLocal            // imm is a local's index
	immFunc             // imm is a function's index
	immFuel             // the one global
	immTable            // the one table
	immEntry            // the type of compiled functions, and the table
	immOffset           // imm is added to the address
	immInt
	immFloat // imm is its bits
)

// opcodes is the part of wasm that we use. A row that names an IR op is all
// there is to compiling that op on operands of that type; a row with negates is
// the opposite of that comparison.
var opcodes = [256]struct {
	name        string
	imm         immediate
	on          ir.Type
	is, negates ir.Op
}{
	opUnreachable:        {name: "unreachable"},
	opBlock:              {name: "block", imm: immScope},
	opLoop:               {name: "loop", imm: immScope},
	opIf:                 {name: "if", imm: immScope},
	opElse:               {name: "else"},
	opEnd:                {name: "end"},
	opBr:                 {name: "br", imm: immLabel},
	opBrIf:               {name: "br_if", imm: immLabel},
	opReturn:             {name: "return"},
	opCall:               {name: "call", imm: immFunc},
	opCallIndirect:       {name: "call_indirect", imm: immEntry},
	opReturnCall:         {name: "return_call", imm: immFunc},
	opReturnCallIndirect: {name: "return_call_indirect", imm: immEntry},
	opDrop:               {name: "drop"},
	opSelect:             {name: "select"},
	opLocalGet:           {name: "local.get", imm: immLocal},
	opLocalSet:           {name: "local.set", imm: immLocal},
	opLocalTee:           {name: "local.tee", imm: immLocal},
	opGlobalGet:          {name: "global.get", imm: immFuel},
	opGlobalSet:          {name: "global.set", imm: immFuel},
	opTableGet:           {name: "table.get", imm: immTable},
	opTableSet:           {name: "table.set", imm: immTable},
	opTableGrow:          {name: "table.grow", imm: immTable},
	opTableSize:          {name: "table.size", imm: immTable},
	opI32Load:            {name: "i32.load", imm: immOffset},
	opI64Load:            {name: "i64.load", imm: immOffset},
	opF64Load:            {name: "f64.load", imm: immOffset},
	opI32Load8:           {name: "i32.load8_u", imm: immOffset},
	opI32Load16:          {name: "i32.load16_u", imm: immOffset},
	opI32Store:           {name: "i32.store", imm: immOffset},
	opI64Store:           {name: "i64.store", imm: immOffset},
	opF64Store:           {name: "f64.store", imm: immOffset},
	opI32Store8:          {name: "i32.store8", imm: immOffset},
	opI32Store16:         {name: "i32.store16", imm: immOffset},
	opI64Store8:          {name: "i64.store8", imm: immOffset},
	opI64Store16:         {name: "i64.store16", imm: immOffset},
	opI64Store32:         {name: "i64.store32", imm: immOffset},
	opI32Const:           {name: "i32.const", imm: immInt},
	opI64Const:           {name: "i64.const", imm: immInt},
	opF64Const:           {name: "f64.const", imm: immFloat},
	opI32Eqz:             {name: "i32.eqz"},

	0x46:     {name: "i32.eq", on: ir.I32, is: ir.Eq, negates: ir.Ne},
	0x47:     {name: "i32.ne", on: ir.I32, is: ir.Ne, negates: ir.Eq},
	opI32LtS: {name: "i32.lt_s", on: ir.I32, is: ir.Lt},
	opI32LtU: {name: "i32.lt_u", on: ir.I32, is: ir.Below},
	0x4a:     {name: "i32.gt_s", on: ir.I32, negates: ir.Le},
	0x4b:     {name: "i32.gt_u", on: ir.I32, negates: ir.BelowEq},
	0x4c:     {name: "i32.le_s", on: ir.I32, is: ir.Le},
	0x4d:     {name: "i32.le_u", on: ir.I32, is: ir.BelowEq},
	opI32GeS: {name: "i32.ge_s", on: ir.I32, negates: ir.Lt},
	0x4f:     {name: "i32.ge_u", on: ir.I32, negates: ir.Below},
	opI32Add: {name: "i32.add", on: ir.I32, is: ir.Add},
	opI32Sub: {name: "i32.sub", on: ir.I32, is: ir.Sub},
	0x6c:     {name: "i32.mul", on: ir.I32, is: ir.Mul},
	0x71:     {name: "i32.and", on: ir.I32, is: ir.And},
	0x72:     {name: "i32.or", on: ir.I32, is: ir.Or},
	0x73:     {name: "i32.xor", on: ir.I32, is: ir.Xor},
	0x74:     {name: "i32.shl", on: ir.I32, is: ir.Shl},
	0x75:     {name: "i32.shr_s", on: ir.I32, is: ir.Sar},
	0x76:     {name: "i32.shr_u", on: ir.I32, is: ir.Shr},

	0x51: {name: "i64.eq", on: ir.I64, is: ir.Eq, negates: ir.Ne},
	0x52: {name: "i64.ne", on: ir.I64, is: ir.Ne, negates: ir.Eq},
	0x53: {name: "i64.lt_s", on: ir.I64, is: ir.Lt},
	0x54: {name: "i64.lt_u", on: ir.I64, is: ir.Below},
	0x55: {name: "i64.gt_s", on: ir.I64, negates: ir.Le},
	0x56: {name: "i64.gt_u", on: ir.I64, negates: ir.BelowEq},
	0x57: {name: "i64.le_s", on: ir.I64, is: ir.Le},
	0x58: {name: "i64.le_u", on: ir.I64, is: ir.BelowEq},
	0x59: {name: "i64.ge_s", on: ir.I64, negates: ir.Lt},
	0x5a: {name: "i64.ge_u", on: ir.I64, negates: ir.Below},
	0x7c: {name: "i64.add", on: ir.I64, is: ir.Add},
	0x7d: {name: "i64.sub", on: ir.I64, is: ir.Sub},
	0x7e: {name: "i64.mul", on: ir.I64, is: ir.Mul},
	0x7f: {name: "i64.div_s", on: ir.I64, is: ir.Div},
	0x83: {name: "i64.and", on: ir.I64, is: ir.And},
	0x84: {name: "i64.or", on: ir.I64, is: ir.Or},
	0x85: {name: "i64.xor", on: ir.I64, is: ir.Xor},
	0x86: {name: "i64.shl", on: ir.I64, is: ir.Shl},
	0x87: {name: "i64.shr_s", on: ir.I64, is: ir.Sar},
	0x88: {name: "i64.shr_u", on: ir.I64, is: ir.Shr},

	0x61: {name: "f64.eq", on: ir.F64, is: ir.FEq, negates: ir.FNe},
	0x62: {name: "f64.ne", on: ir.F64, is: ir.FNe, negates: ir.FEq},
	0x63: {name: "f64.lt", on: ir.F64, is: ir.FLt},
	0x65: {name: "f64.le", on: ir.F64, is: ir.FLe},
	0x99: {name: "f64.abs", on: ir.F64, is: ir.FAbs},
	0x9a: {name: "f64.neg", on: ir.F64, is: ir.FNeg},
	0x9b: {name: "f64.ceil", on: ir.F64, is: ir.FCeil},
	0x9c: {name: "f64.floor", on: ir.F64, is: ir.FFloor},
	0x9f: {name: "f64.sqrt", on: ir.F64, is: ir.FSqrt},
	0xa0: {name: "f64.add", on: ir.F64, is: ir.FAdd},
	0xa1: {name: "f64.sub", on: ir.F64, is: ir.FSub},
	0xa2: {name: "f64.mul", on: ir.F64, is: ir.FMul},
	0xa3: {name: "f64.div", on: ir.F64, is: ir.FDiv},

	0xa7:         {name: "i32.wrap_i64", on: ir.I64, is: ir.Wrap},
	opExtend:     {name: "i64.extend_i32_u", on: ir.I32, is: ir.Extend},
	0xb9:         {name: "f64.convert_i64_s", on: ir.I64, is: ir.IntToFloat},
	opFloatBits:  {name: "i64.reinterpret_f64", on: ir.F64, is: ir.FloatBits},
	0xbf:         {name: "f64.reinterpret_i64", on: ir.I64, is: ir.BitsFloat},
	prefixed + 6: {name: "i64.trunc_sat_f64_s", on: ir.F64, is: ir.FloatToInt},
}

// operators is opcodes indexed the other way: by IR op, then by operand type.
var operators = func() (table [ir.NumOps][ir.F64 + 1]struct{ plain, negated opcode }) {
	for op, row := range opcodes {
		if row.is != ir.Invalid {
			table[row.is][row.on].plain = opcode(op)
		}
		if row.negates != ir.Invalid {
			table[row.negates][row.on].negated = opcode(op)
		}
	}
	return table
}()

// types says how wasm spells each IR type, and how it makes and moves one.
var types = [ir.F64 + 1]struct {
	name           string
	code           byte
	size           uint8
	constant, load opcode
	store          [9]opcode // by width in bytes
}{
	ir.I32: {"i32", 0x7f, 4, opI32Const, opI32Load, [9]opcode{1: opI32Store8, 2: opI32Store16, 4: opI32Store}},
	ir.I64: {"i64", 0x7e, 8, opI64Const, opI64Load, [9]opcode{1: opI64Store8, 2: opI64Store16, 4: opI64Store32, 8: opI64Store}},
	ir.F64: {"f64", 0x7c, 8, opF64Const, opF64Load, [9]opcode{8: opF64Store}},
}

// A label names a scope: its kind is in the low bits, and its number above them.
const (
	labelNone = iota
	labelBlock
	labelLoop
	labelFail
	labelExit
	labelKinds
)

func label(kind, number int) int64 { return int64(number*labelKinds + kind) }
