// Package amd64 compiles machine-level IR to x86-64 code, and runs it.
//
// A function goes through these steps, each close to linear in its size:
//
//	order.go     put the blocks in a line, with each loop in one run
//	select.go    group IR instructions into nodes, about one machine instruction each
//	live.go      find where each value is still needed
//	regalloc.go  walk the line once, giving out registers (merge.go at joins)
//	emit.go      and encoding each node on the way
//	edges.go     add moves where an edge's two ends disagree
//	layout.go    put hot code together, and cold code after it
//	link.go      choose the size of each jump, and write it all out
//
// runtime.go has the calling convention and the way in from Go. The code needs
// nothing newer than SSE4.1.
package amd64

import (
	"fmt"
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/target"
)

// compiler holds the working memory of a compile, which the next one reuses.
type compiler struct {
	assembler // the function's pieces, in the order they were made
	marks     []mark

	f     *ir.Func
	entry target.Entry
	err   error

	nest   *ir.LoopNest
	order  []ir.BlockID
	blocks []block
	loops  []loop

	values []value
	nodes  []node // last first
	uses   []use
	lives  []live
	count  ir.Value // the function's ArgCount
	epoch  int32    // that of the instruction being selected

	allocator
	moves   []move
	readers []int32

	pieces []piece
	layout []int32
	pool   []int64
	exits  exitTable
	stubs  []int32

	unit unit

	wanted     []ir.Value
	valueStack []ir.Value
	blockStack []ir.BlockID
}

// block is what the compiler knows about an ir.Block.
type block struct {
	rank       int32 // index in the order, or -1 if unreachable
	start, end int32 // positions; see live.go
	nodes      span
	cold       bool
	hasPhis    bool
	edge       [2]int32 // for each successor, this block's index among its predecessors
	firstCall  int32    // the position of its first CallCode, or never
	nextCall   int32    // that of the first hot one, here or later in the order
	liveIn     int32    // head of a list in compiler.lives
	visitor    ir.Value // the last value found to be live here
	in, out    registers
}

// value is what the compiler knows about an ir.Value.
type value struct {
	same  ir.Value // an earlier value with the same bits, which stands for this one
	hint  ir.Value // a phi that it flows into
	users int32
	epoch int32 // loads with the same epoch see the same memory

	next            int32 // its next use, in compiler.uses
	lastHot         int32 // the position of the latest hot use behind us
	start, end      int32 // it is dead outside these positions
	liveIn, liveOut ir.BlockID

	// index, less one, is a value's stack slot, a constant's place in the pool,
	// or a Spill's first put in the exit table. It is 0 until there is one.
	index int32

	kind    valueKind
	float   bool
	reg     reg // where it is now
	home    reg // where it would like to be
	arrives reg // where a phi is when its block begins
}

type valueKind uint8

const (
	allocated valueKind = iota
	constant            // made afresh at each use
	reserved            // always in its own register
)

// span is a range of indices.
type span struct{ from, to int32 }

// unit is the result of a compile: code that would run at the origin, and what
// it takes to move it, list it and leave it.
type unit struct {
	assembler // its fixups are the references to the runtime
	marks     []mark
	funcs     []function
}

// function is one function of a unit.
type function struct {
	name  string
	entry target.Entry
	start int32
	frame int32 // bytes of spill slots
	exitTable
}

// compile returns a unit that is good until the next compile. An entry may be
// target.HostEntry if the code is only to be listed.
func (c *compiler) compile(funcs []*ir.Func, entries []target.Entry) (*unit, error) {
	u := &c.unit
	u.code, u.fixups, u.marks, u.funcs = u.code[:0], u.fixups[:0], u.marks[:0], nil
	for i, f := range funcs {
		c.reset(f, entries[i])
		c.orderBlocks()
		c.selectNodes()
		if c.err == nil {
			c.findLiveRanges()
			c.allocate()
			c.resolveEdges()
			c.link()
		}
		if c.err != nil {
			return nil, fmt.Errorf("amd64: cannot compile %s: %w", f.Name, c.err)
		}
	}
	c.f, c.nest = nil, nil
	return u, nil
}

func (c *compiler) reset(f *ir.Func, entry target.Entry) {
	c.f, c.entry, c.err, c.count = f, entry, nil, ir.None
	c.code, c.fixups, c.marks = c.code[:0], c.fixups[:0], c.marks[:0]
	c.order, c.pool = c.order[:0], c.pool[:0]
	c.nodes = slices.Grow(c.nodes[:0], len(f.Instrs))
	c.exits = exitTable{c.exits.exits[:0], c.exits.puts[:0], c.exits.locations[:0]}
	c.allocator = allocator{slots: c.slots[:0]}
	// Index 0 ends a list.
	c.uses = append(slices.Grow(c.uses[:0], 2*len(f.Instrs)), use{pos: never, hot: never})
	c.lives = append(c.lives[:0], live{})
	c.blocks = zeroed(c.blocks, len(f.Blocks))
	c.pieces = zeroed(c.pieces, len(f.Blocks))
	c.values = zeroed(c.values, len(f.Instrs))
	for i := range c.values {
		v, in := &c.values[i], &f.Instrs[i]
		v.reg, v.home, v.liveIn, v.liveOut = noReg, noReg, ir.NoBlock, ir.NoBlock
		v.float = in.Type == ir.F64
		switch in.Op {
		case ir.Const:
			v.kind = constant
		case ir.Base:
			v.kind, v.reg = reserved, baseReg
		case ir.CurrentThread:
			v.kind, v.reg = reserved, threadReg
		}
	}
}

func zeroed[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n, n+n/2)
	}
	clear(s[:n])
	return s[:n]
}

// phis returns the phis of b, used or not.
func (c *compiler) phis(b ir.BlockID) []ir.Value {
	instrs := c.f.Blocks[b].Instrs
	n := 0
	for c.f.At(instrs[n]).Op == ir.Phi {
		n++
	}
	return instrs[:n]
}
