package opt

// What is known about memory at one point of the program, for forward.go.

import (
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

// Forgetting the oldest keeps the pass linear, and a value that old is as cheap
// to read again as to keep.
const (
	maxCells  = 64
	maxBlanks = 8
)

// cell is some memory whose contents are known.
type cell struct {
	access
	value    ir.Value
	constant ir.Value // what a guard showed the value to be, or None
	stored   bool     // the value comes from a write
}

func (c *cell) holds(v ir.Value) bool { return c.value == v || c.constant == v }

// blank is a new object, which is zero wherever it has not been written.
type blank struct {
	object  ir.Value
	written byteMask
}

// byteMask has a bit for each of the first bytes of an object.
type byteMask [3]uint64

// maskOf returns the bytes of an access, or false if it is not among the first.
func maskOf(a access) (mask byteMask, ok bool) {
	if a.index != ir.None || a.offset < 0 || int(a.offset+a.width) > 64*len(mask) {
		return mask, false
	}
	for i := a.offset; i < a.offset+a.width; i++ {
		mask[i/64] |= 1 << (i % 64)
	}
	return mask, true
}

func (m *byteMask) add(other byteMask) {
	for i := range m {
		m[i] |= other[i]
	}
}

func (m byteMask) meets(other byteMask) bool {
	return m[0]&other[0]|m[1]&other[1]|m[2]&other[2] != 0
}

type knowledge struct {
	cells  []cell
	blanks []blank
}

func (k *knowledge) find(g *graph, a access) *cell {
	for i := len(k.cells) - 1; i >= 0; i-- {
		c := &k.cells[i]
		if c.address == a.address && c.width == a.width && (c.place == a.place || g.Places[c.place] == g.Places[a.place]) {
			return c
		}
	}
	return nil
}

// lookUp returns what a read would give. The cell's value is None if that is not known.
func (k *knowledge) lookUp(g *graph, a access) cell {
	if c := k.find(g, a); c != nil {
		return *c
	}
	if b := k.blankOf(a.object); b != nil {
		if mask, ok := maskOf(a); ok && !mask.meets(b.written) {
			return cell{access: a, value: g.Const(a.valueType(), 0), stored: true}
		}
	}
	return cell{}
}

func (k *knowledge) blankOf(object ir.Value) *blank {
	for i := range k.blanks {
		if k.blanks[i].object == object {
			return &k.blanks[i]
		}
	}
	return nil
}

func (k *knowledge) remember(c cell) { k.cells = appendBounded(k.cells, c, maxCells) }

func appendBounded[T any](list []T, item T, limit int) []T {
	if len(list) >= limit {
		list = slices.Delete(list, 0, limit/4)
	}
	return append(list, item)
}

func (k *knowledge) forget(stale func(*cell) bool) {
	kept := 0
	for i := range k.cells {
		if !stale(&k.cells[i]) {
			if kept != i {
				k.cells[kept] = k.cells[i]
			}
			kept++
		}
	}
	k.cells = k.cells[:kept]
}
