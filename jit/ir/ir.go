// Package ir is the compiler's intermediate representation: a control-flow
// graph of instructions in SSA form, with its op table, text form and verifier.
//
// One IR serves two levels. At the Lua level, guards, calls and polls carry a
// frame state, and memory is objects in named regions. Lowering turns that into
// the machine level, which is only arithmetic, loads, stores and calls. A
// target sees nothing else, so it knows no Lua.
//
// A Lua value is two SSA values: an I32 tag and an I64 payload. When the tag is
// known it is a constant, and the payload is usually a conversion of an F64 or
// an I32 reference that the code works with directly.
package ir

import (
	"math"
	"slices"
)

// Type is the machine type of a value.
type Type uint8

// The types. References, addresses, tags and conditions are all I32.
const (
	Void Type = iota
	I32
	I64
	F64
)

// Value names an instruction, and so its result, by its index in Func.Instrs.
type Value int32

// None stands for an absent optional argument.
const None Value = 0

// BlockID is an index in Func.Blocks. The entry block is 0.
type BlockID int32

// NoBlock is the block of constants, which are available everywhere, and of
// instructions that have been removed.
const NoBlock BlockID = -1

// Instr is one instruction. The op table says what Args, Aux and Info mean.
type Instr struct {
	Op    Op
	Type  Type
	Block BlockID
	Info  int32
	Pos   Pos
	Aux   int64
	Args  []Value
}

// Pos is the bytecode instruction that an IR instruction came from.
type Pos struct {
	Frame int32 // 0 is the compiled function; others are inlined calls
	PC    int32
}

// Block is a straight run of instructions: phis first, one terminator last.
// Phi arguments are in the order of Preds. A block that was removed is empty.
type Block struct {
	Instrs       []Value
	Preds, Succs []BlockID
	Cold         bool // rarely runs: keep it out of the way, and do not spend registers on it
}

// Func is one unit of compilation.
type Func struct {
	Name   string
	Instrs []Instr
	Blocks []Block

	Places  []Place   // Info of reads and writes
	Guards  []Reason  // Info of guards
	Layouts [][]int32 // Info of State: the stack slot of each pair of arguments
	Stores  [][]Put   // Info of Spill and Virtual: where each argument goes

	consts map[constKey]Value
	args   []Value   // backing store for lists of values
	edges  []BlockID // and of blocks
}

type constKey struct {
	typ  Type
	bits int64
}

// Reason says why a guard exists, and what to report when it fails.
type Reason struct {
	Kind     string // a deopt reason of package trace
	Expected string // in the program's own terms
	Subject  int32  // which of the bytecode's operands it tests; only the builder and the tiers read this
	Fixed    bool   // it once failed after being moved, so it must stay where it is
	Moved    bool   // a pass moved it out of a loop, and gave it that loop's entry state
}

// Put is a store that is described rather than executed.
type Put struct {
	Offset int32
	Width  uint8 // 1, 2, 4 or 8 bytes
}

// Region is a set of kinds of memory. Accesses to disjoint regions never alias.
type Region uint16

// The regions.
const (
	Fixed    Region = 1 << iota // written only while its object is being set up; no call changes it
	Shapes                      // a table's shape, metatable and where its slots are
	Arrays                      // where a table's array part is, and its size
	Lengths                     // how much of an array part is in use
	Hashes                      // hash parts
	Fields                      // the slots that shapes describe
	Elements                    // the contents of array parts
	Cells                       // captured variables
	Runtime                     // the VM's own counters and caches; never forwarded, moved or reused
	Stack                       // the Lua stack, which only lowering keeps track of

	Mutable = Shapes | Arrays | Lengths | Hashes | Fields | Elements | Cells | Runtime
)

// Place says what a read or a write touches.
type Place struct {
	Region Region
	Name   string // a field, variable or header word; "" may be any in its region
}

// MayAlias reports whether accesses to p and q can touch the same bytes.
func (p Place) MayAlias(q Place) bool {
	return p.Region&q.Region != 0 && (p.Name == q.Name || p.Name == "" || q.Name == "")
}

// NewFunc returns a function with an empty entry block.
func NewFunc(name string) *Func {
	f := &Func{consts: map[constKey]Value{}}
	f.reset(name)
	return f
}

func (f *Func) reset(name string) {
	clear(f.consts)
	*f = Func{
		Name: name, Instrs: append(f.Instrs[:0], Instr{Block: NoBlock}), Blocks: append(f.Blocks[:0], Block{}),
		Places: f.Places[:0], Guards: f.Guards[:0], Layouts: f.Layouts[:0], Stores: f.Stores[:0],
		consts: f.consts, args: f.args[:0], edges: f.edges[:0],
	}
}

// Pool lets one compile reuse the memory of the last. Without it, growing the
// slices of a Func and collecting them takes a third of the compiler's time.
type Pool struct {
	funcs []*Func
	used  int
}

// NewFunc returns a function that is good until the next Reset.
func (p *Pool) NewFunc(name string) *Func {
	if p.used == len(p.funcs) {
		p.funcs = append(p.funcs, NewFunc(name))
	}
	p.used++
	f := p.funcs[p.used-1]
	f.reset(name)
	return f
}

// Reset takes back every function that the pool has given out.
func (p *Pool) Reset() {
	const kept = 4
	p.funcs, p.used = slices.Clone(p.funcs[:min(len(p.funcs), kept)]), 0
}

// carve returns an empty slice with room for n items, cut from a larger one.
func carve[T any](store *[]T, n int) []T {
	if n > cap(*store)-len(*store) {
		*store = make([]T, 0, max(n, 2*cap(*store), 256))
	}
	start := len(*store)
	*store = (*store)[:start+n]
	return (*store)[start : start : start+n]
}

// grow appends to a list that was carved from store.
func grow[T any](store *[]T, list []T, first int, item T) []T {
	if len(list) == cap(list) {
		list = append(carve(store, max(first, 3*len(list))), list...)
	}
	return append(list, item)
}

// At returns v's instruction. The pointer is good until the next one is made.
func (f *Func) At(v Value) *Instr { return &f.Instrs[v] }

// NewBlock adds an empty block.
func (f *Func) NewBlock() BlockID {
	f.Blocks = append(f.Blocks, Block{})
	return BlockID(len(f.Blocks) - 1)
}

// AddEdge makes to the next successor of from.
func (f *Func) AddEdge(from, to BlockID) {
	f.Blocks[from].Succs = grow(&f.edges, f.Blocks[from].Succs, 2, to)
	f.Blocks[to].Preds = grow(&f.edges, f.Blocks[to].Preds, 2, from)
}

// NewInstr makes an instruction with the given arguments, without listing it in its block.
func (f *Func) NewInstr(in Instr, args ...Value) Value {
	in.Args = append(carve(&f.args, len(args)), args...)
	f.Instrs = append(f.Instrs, in)
	return Value(len(f.Instrs) - 1)
}

// Append makes an instruction at the end of block b.
func (f *Func) Append(b BlockID, in Instr, args ...Value) Value {
	in.Block = b
	v := f.NewInstr(in, args...)
	f.Blocks[b].Instrs = grow(&f.args, f.Blocks[b].Instrs, 4, v)
	return v
}

// Terminator returns the last instruction of b.
func (f *Func) Terminator(b BlockID) Value {
	instrs := f.Blocks[b].Instrs
	return instrs[len(instrs)-1]
}

// Const returns the one constant with this type and these bits. An I32 is kept
// zero-extended.
func (f *Func) Const(t Type, bits int64) Value {
	if t == I32 {
		bits = int64(uint32(bits))
	}
	key := constKey{t, bits}
	v, ok := f.consts[key]
	if !ok {
		v = f.NewInstr(Instr{Op: Const, Type: t, Block: NoBlock, Aux: bits})
		f.consts[key] = v
	}
	return v
}

// ConstFloat returns an F64 constant.
func (f *Func) ConstFloat(x float64) Value { return f.Const(F64, int64(math.Float64bits(x))) }

// ConstOf returns v's bits if it is a constant.
func (f *Func) ConstOf(v Value) (int64, bool) {
	in := &f.Instrs[v]
	return in.Aux, in.Op == Const
}
