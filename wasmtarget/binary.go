package wasmtarget

import (
	"encoding/binary"

	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/target"
)

const pageSize = 1 << 16

// Sections of a module, in the order in which they must appear.
const (
	sectionType = iota + 1
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
)

// Kinds of import and export, and other fixed bytes of the format.
const (
	kindFunc = iota
	kindTable
	kindMemory
	kindGlobal

	funcRef   = 0x70
	funcType  = 0x60
	emptyType = 0x40
	mutable   = 1
	noMaximum = 0
)

// module is a wasm binary in the making: the items of each section.
type module [sectionCode + 1][][]byte

// newModule declares our two function types. Type n takes 3+n i32s and returns one.
func newModule() *module {
	i32 := types[ir.I32].code
	return &module{sectionType: {
		{funcType, 3, i32, i32, i32, 1, i32},
		{funcType, 4, i32, i32, i32, i32, 1, i32},
	}}
}

// encodeModule makes the module of one Install. Instantiating it puts each
// function in the table, at its entry.
func encodeModule(funcs []function, entries []target.Entry) []byte {
	m := newModule()
	m.addImport(coreName, "host", kindFunc, 0)
	m.addImport(coreName, "table", kindTable, funcRef, noMaximum, 1)
	m.addImport(coreName, "memory", kindMemory, noMaximum, 0)
	m.addImport(coreName, "fuel", kindGlobal, types[ir.I32].code, mutable)
	if tail, used := tailCaller(funcs); used {
		m.addFunction(&tail)
	}
	for i := range funcs {
		m.addElement(entries[i], m.addFunction(&funcs[i]))
	}
	return m.bytes()
}

func (m *module) add(section int, item ...byte) { m[section] = append(m[section], item) }

func (m *module) addImport(from, name string, what ...byte) {
	m.add(sectionImport, append(appendSized(appendSized(nil, []byte(from)), []byte(name)), what...)...)
}

func (m *module) addExport(name string, kind byte, index int) {
	m.add(sectionExport, appendUint(append(appendSized(nil, []byte(name)), kind), index)...)
}

func (m *module) addElement(entry target.Entry, index int) {
	item := appendInt([]byte{0, byte(opI32Const)}, int64(entry))
	m.add(sectionElement, appendUint(append(item, byte(opEnd), 1), index)...)
}

// addFunction returns fn's index, which counts the one imported function.
func (m *module) addFunction(fn *function) int {
	m.add(sectionFunction, byte(fn.params-parameters))
	m.add(sectionCode, appendSized(nil, fn.encode())...)
	return len(m[sectionCode])
}

func (m *module) bytes() []byte {
	out := []byte("\x00asm\x01\x00\x00\x00")
	for id, items := range m {
		if len(items) == 0 {
			continue
		}
		body := appendUint(nil, len(items))
		for _, item := range items {
			body = append(body, item...)
		}
		out = appendSized(append(out, byte(id)), body)
	}
	return out
}

func (fn *function) encode() []byte {
	b := appendUint(make([]byte, 0, 3*len(fn.code)), len(fn.locals))
	for _, t := range fn.locals {
		b = append(b, 1, types[t].code)
	}
	// The binary names a scope by how many others are open inside it.
	var depthOf []int
	depth := 0
	for _, in := range fn.code {
		if in.op >= prefixed {
			b = append(b, 0xfc, byte(in.op-prefixed))
		} else {
			b = append(b, byte(in.op))
		}
		if in.op == opEnd {
			depth--
		}
		switch opcodes[in.op].imm {
		case immScope:
			depth++
			if more := int(in.imm) + 1 - len(depthOf); more > 0 {
				depthOf = append(depthOf, make([]int, more)...)
			}
			depthOf[in.imm] = depth
			b = append(b, emptyType)
		case immLabel:
			b = appendUint(b, depth-depthOf[in.imm])
		case immLocal, immFunc, immFuel, immTable:
			b = appendUint(b, in.imm)
		case immEntry:
			b = append(b, 0, 0)
		case immOffset:
			b = appendUint(append(b, 0), in.imm) // the 0 promises no alignment
		case immInt:
			b = appendInt(b, in.imm)
		case immFloat:
			b = binary.LittleEndian.AppendUint64(b, uint64(in.imm))
		}
	}
	return append(b, byte(opEnd))
}

func appendSized(b, data []byte) []byte { return append(appendUint(b, len(data)), data...) }

func appendUint[T int | int64](b []byte, n T) []byte { return binary.AppendUvarint(b, uint64(n)) }

// appendInt appends n in signed LEB128, which is not Go's zigzag varint.
func appendInt(b []byte, n int64) []byte {
	for ; n < -64 || n >= 64; n >>= 7 {
		b = append(b, byte(n)|0x80)
	}
	return append(b, byte(n)&0x7f)
}
