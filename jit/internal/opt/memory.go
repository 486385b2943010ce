package opt

// What reads and writes touch, and what loops change.

import (
	"slices"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/ir"
)

// The sizes of the things that are read and written. A slot is a payload and then a tag.
const (
	tagWidth     = 1
	wordWidth    = 4
	payloadWidth = heap.SlotTag
	slotSize     = heap.SlotSize
)

// maxOffset keeps sums of constant offsets and indexes far from overflow.
const maxOffset = 1 << 20

// address is object + slotSize*index + offset. Index may be None.
type address struct {
	object, index ir.Value
	offset        int32
}

// access is some bytes of memory.
type access struct {
	address
	width int32
	place int32
}

// splitSum writes v as a value plus a small constant. The value is None if v is
// all constant.
func (g *graph) splitSum(v ir.Value) (rest ir.Value, n int32) {
	constant := v
	if g.op(v) == ir.Add {
		rest, constant = g.arg(v, 0), g.arg(v, 1)
	}
	if n, known := g.signedConst(constant); known && -maxOffset < n && n < maxOffset {
		return rest, int32(n)
	}
	return v, 0
}

// addressOf looks through conversions and address arithmetic, so that the ways
// of naming one object all come to the same value.
func (g *graph) addressOf(v ir.Value) (a address) {
	for {
		switch in := g.At(v); {
		case in.Op == ir.AsRef || in.Op == ir.Extend:
		case in.Op == ir.Add && in.Type == ir.I32:
			rest, n := g.splitSum(v)
			if rest == v {
				a.object = v
				return a
			}
			a.offset += n
		case in.Op == ir.Element:
			index, n := g.splitSum(g.arg(v, 1))
			a.offset += slotSize * (n - 1)
			if a.index == ir.None {
				a.index = index
			} else if index != ir.None {
				a.index = v // two indexes: equal only to the same two
			}
		case in.Op == ir.Const && in.Type == ir.I64:
			a.object = g.Const(ir.I32, in.Aux)
			return a
		default:
			a.object = v
			return a
		}
		v = g.arg(v, 0)
	}
}

// accessOf returns what a read or a write touches; for a WriteSlot, its payload.
func (g *graph) accessOf(in *ir.Instr) access {
	a := access{g.addressOf(g.resolve(in.Args[0])), payloadWidth, in.Info}
	a.offset += int32(in.Aux)
	switch in.Op {
	case ir.Read, ir.Write:
		a.width = wordWidth
	case ir.ReadByte:
		a.width = 1
	case ir.ReadTag:
		return a.tag()
	}
	return a
}

// tag returns the tag that goes with a payload.
func (a access) tag() access {
	a.offset += payloadWidth
	a.width = tagWidth
	return a
}

func (a access) valueType() ir.Type {
	if a.width == payloadWidth {
		return ir.I64
	}
	return ir.I32
}

// overlaps compares two accesses to the same object at the same index.
func (a access) overlaps(b access) bool {
	return a.offset < b.offset+b.width && b.offset < a.offset+a.width
}

// volatile reports whether a place can change with no write that the IR shows.
func (g *graph) volatile(place int32) bool { return g.Places[place].Region&ir.Runtime != 0 }

// effects is what a loop may change in the objects that are older than it.
type effects struct {
	clobbered ir.Region
	written   []int32 // places
	retagged  []int32 // those of them where a tag may change
}

// loopEffects returns the effects of each loop, by its index.
func (g *graph) loopEffects() []effects {
	nest := g.loops()
	all := make([]effects, len(nest.Loops))
	for _, b := range nest.Dom.Order {
		if nest.Of[b] == nil {
			continue
		}
		for _, in := range g.instrs(b) {
			if !in.Op.Is(ir.Writes | ir.Clobbers) {
				continue
			}
			born := ir.NoBlock
			if in.Op.Is(ir.Writes) {
				if object := g.accessOf(in).object; g.op(object) == ir.New {
					born = g.blockOf(object)
				}
			}
			for loop := nest.Of[b]; loop != nil && !nest.Contains(loop, born); loop = loop.Parent {
				all[loop.Index].add(in)
			}
		}
	}
	return all
}

func (e *effects) add(in *ir.Instr) {
	if in.Op.Is(ir.Clobbers) {
		e.clobbered |= ir.Region(in.Aux)
		return
	}
	if !slices.Contains(e.written, in.Info) {
		e.written = append(e.written, in.Info)
	}
	if in.Args[1] != ir.None && !slices.Contains(e.retagged, in.Info) {
		e.retagged = append(e.retagged, in.Info)
	}
}

// changes reports whether a loop may change what an access reads.
func (g *graph) changes(e *effects, a access) bool {
	place, written := g.Places[a.place], e.written
	if a.width == tagWidth {
		written = e.retagged
	}
	return place.Region&(e.clobbered|ir.Runtime) != 0 ||
		slices.ContainsFunc(written, func(other int32) bool { return place.MayAlias(g.Places[other]) })
}
