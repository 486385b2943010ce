// The core module, which every compiled module imports from.
//
// It holds what they share: the memory, the table of entries, and the fuel. All
// traffic between Go and compiled code passes through it, and that is what lets
// fuel live in a global, which needs no bounds test: it is copied from its word
// in memory on every way in, and back on every way out.

package wasmtarget

import (
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/target"
)

// The names under which modules import from the core, and the core from Go.
const (
	coreName = "core"
	goName   = "go"
)

// encodeCore makes the core module. It defines a memory of that many pages, or
// with none it imports Go's. Go's host function is passed self before its own
// three arguments.
func (d dialect) encodeCore(pages int, self uint32) []byte {
	i32 := types[ir.I32].code
	m := newModule()
	m.addImport(goName, "host", kindFunc, 1)
	if pages == 0 {
		m.addImport(goName, "memory", kindMemory, noMaximum, 0)
	} else {
		m.add(sectionMemory, appendUint([]byte{noMaximum}, pages)...)
	}
	m.add(sectionTable, funcRef, noMaximum, 1)
	m.add(sectionGlobal, i32, mutable, byte(opI32Const), 0, byte(opEnd))
	m.addExport("memory", kindMemory, 0)
	m.addExport("table", kindTable, 0)
	m.addExport("fuel", kindGlobal, 0)

	one := func(op opcode, imm int64) []instr { return []instr{{op: op, imm: imm}} }
	get := func(local int64) []instr { return one(opLocalGet, local) }
	define := func(name string, params int, code ...[]instr) int {
		index := m.addFunction(&function{params: params, code: slices.Concat(code...)})
		m.addExport(name, kindFunc, index)
		return index
	}
	zero, word := one(opI32Const, 0), int64(d.heapBase+target.FuelAddress)
	takeFuel := slices.Concat(zero, one(opI32Load, word), one(opGlobalSet, 0))
	leaveFuel := slices.Concat(zero, one(opGlobalGet, 0), one(opI32Store, word))
	hostEntry := slices.Concat(zero, one(opTableGet, 0))
	clamp := withinTable(0)

	// host(request, base, arg) is what compiled code calls. On wazero the processor
	// mispredicts every return after a call of Go, so there it is a tail call, and
	// Go sets the global.
	callGo := slices.Concat(one(opCall, funcHost), takeFuel)
	if d.wazero {
		callGo = one(opReturnCall, funcHost)
	}
	host := define("host", 3, leaveFuel, one(opI32Const, int64(int32(self))), get(0), get(1), get(2), callGo)
	// vacant(base, count, thread) is at every entry that has no code.
	m.addElement(target.HostEntry, define("vacant", 3, zero, get(0), get(1), one(opReturnCall, int64(host))))
	// run(entry, base, count, thread) is what Go calls.
	define("run", 4, takeFuel, get(1), get(2), get(3), get(0), clamp[:], one(opCallIndirect, 0), leaveFuel)
	// grow(n) adds n vacant entries, and vacate(entry) makes one vacant again.
	// They take three arguments only to share a type with the others.
	define("grow", 3, hostEntry, get(0), one(opTableGrow, 0))
	define("vacate", 3, get(0), hostEntry, one(opTableSet, 0), zero)
	return m.bytes()
}
