// Where each SSA value lives.
//
// Wasm is a stack machine, so a value that is used once, close by, needs no
// name: its code moves to its use, and a run of instructions becomes a tree.
//
//	v3 = Load v1 [8]          local.get $v1; i64.load offset=8
//	v4 = Add v3, 1     =>     i64.const 1; i64.add
//	v5 = Lt v4, v2            local.get $v2; i64.lt_s
//
// Every other value gets a local, and locals are shared by values whose lives do
// not overlap. Wazero would not care, but V8's first compiler gives each local a
// slot in the frame, and JavaScript's stack is small.

package wasmtarget

import (
	"cmp"
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

// The locals that every function has. The first three are its parameters.
const (
	localBase = iota
	localCount
	localThread
	localZero    // never set: the address that constant addresses are offsets from
	localRequest // what the check that is failing asks of the host
	localTarget  // the block that a chain of tests should choose
	fixedLocals

	parameters = localZero
)

// value is what the emitter knows about one SSA value.
type value struct {
	uses   int32
	user   ir.Value // one of them
	era    int32    // how many effects come before it
	inline bool     // computed where it is used

	// Its life, as indexes in the emitted code. first is 0 until it is mentioned.
	first, last int32
	loop        *scope // it must also last to the end of this loop
	local       int32

	reach  int32 // see memory.go
	proved int32
	spill  int32 // for a Spill, its number among the function's, from 1
}

// scope is the extent of a loop in the emitted code.
type scope struct {
	head        *node
	first, last int32
}

func hasEffect(op ir.Op) bool { return !op.Is(ir.Pure | ir.Droppable) }

// operand returns the value that stands for v's argument i. A store needs only
// the bits, so it looks through conversions that keep them.
func (e *emitter) operand(v ir.Value, i int) ir.Value {
	in := e.f.At(v)
	arg := in.Args[i]
	if in.Op == ir.Spill || in.Op == ir.Store && i == 1 {
		if from := e.f.At(arg); from.Op == ir.FloatBits || from.Op == ir.Extend {
			return from.Args[0]
		}
	}
	return arg
}

// countUses finds the values that something with an effect depends on.
func (e *emitter) countUses() {
	var work []ir.Value
	era := int32(0)
	for _, n := range e.flow.line {
		for _, v := range e.instrsOf(n) {
			e.values[v].era = era
			if hasEffect(e.f.At(v).Op) {
				work = append(work, v)
				era++
			}
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		e.noteReach(v)
		for i := range e.f.At(v).Args {
			arg := e.operand(v, i)
			val := &e.values[arg]
			val.uses++
			val.user = v
			if val.uses == 1 && !hasEffect(e.f.At(arg).Op) {
				work = append(work, arg)
			}
		}
	}
}

// chooseTrees marks the values that move to their one use. None moves past an
// effect: a load could then see another value, and arithmetic would keep two
// operands alive in place of one result.
func (e *emitter) chooseTrees() {
	for v := range e.values {
		val, in := &e.values[v], &e.f.Instrs[v]
		if val.uses != 1 || in.Op == ir.Phi || hasEffect(in.Op) {
			continue
		}
		// These three fetch their arguments elsewhere, or more than once.
		user := e.f.At(val.user).Op
		val.inline = user != ir.Phi && user != ir.Spill && user != ir.Rem && e.values[val.user].era == val.era
	}
}

// mention notes that v's local must hold it at this point in the code.
func (e *emitter) mention(v ir.Value) {
	val := &e.values[v]
	val.last = int32(len(e.code)) + 1
	if val.first == 0 {
		val.first = val.last
		e.named = append(e.named, v)
	}
	// A value from before a loop is needed again on the next turn.
	for i := len(e.loops) - 1; i >= 0 && e.loops[i].first >= val.first; i-- {
		val.loop = e.loops[i]
	}
}

// shareLocals gives each named value a local, by linear scan, and returns the
// types of all the locals after the parameters. Until now the code has called
// v's local -v.
func (e *emitter) shareLocals() []ir.Type {
	for _, v := range e.named {
		if val := &e.values[v]; val.loop != nil {
			val.last = max(val.last, val.loop.last)
		}
	}
	dying := slices.Clone(e.named)
	slices.SortFunc(dying, func(a, b ir.Value) int { return cmp.Compare(e.values[a].last, e.values[b].last) })

	locals := slices.Repeat([]ir.Type{ir.I32}, fixedLocals)
	var free [ir.F64 + 1][]int32
	for _, v := range e.named {
		val, t := &e.values[v], e.f.At(v).Type
		for ; e.values[dying[0]].last < val.first; dying = dying[1:] {
			dead := e.f.At(dying[0]).Type
			free[dead] = append(free[dead], e.values[dying[0]].local)
		}
		if n := len(free[t]); n > 0 {
			val.local, free[t] = free[t][n-1], free[t][:n-1]
		} else {
			val.local, locals = int32(len(locals)), append(locals, t)
		}
	}
	for _, code := range [][]instr{e.code, e.held} {
		for i := range code {
			if in := &code[i]; in.imm < 0 && opcodes[in.op].imm == immLocal {
				in.imm = int64(e.values[-in.imm].local)
			}
		}
	}
	return locals[parameters:]
}
