package heap

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

func newHeap(t *testing.T, limit int64) *Heap {
	h, err := New(limit)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := h.Close(); err != nil {
			t.Error(err)
		}
	})
	return h
}

func collect(h *Heap, roots ...Value) {
	h.Collect(func() {
		for _, v := range roots {
			h.Mark(v)
		}
	}, func() {})
}

// tableModel is a table, and a Go map that should have the same contents. The
// map has strings by their text, so that it keeps nothing in the heap alive.
type tableModel struct {
	*testing.T
	*rand.Rand
	h       *Heap
	table   Ref
	want    map[any]any
	objects []Value // tables, to serve as keys
	span    int     // of the keys
}

func (m *tableModel) lua(v any) Value {
	if text, ok := v.(string); ok {
		return m.h.NewString(text)
	}
	value, _ := v.(Value)
	return value
}

func (m *tableModel) plain(v Value) any {
	if v.IsString() {
		return string(m.h.Bytes(v.Ref()+StringBytes, m.h.U32(v.Ref()+StringLength)))
	} else if v.IsNil() {
		return nil
	}
	return v
}

// anything returns a key or a value of one of the first so many kinds.
func (m *tableModel) anything(kinds int) any {
	n := m.IntN(m.span)
	switch m.IntN(kinds) {
	case 0:
		return Int(int64(n))
	case 1:
		return fmt.Sprint("k", n)
	case 2:
		return Float(float64(n)/2 - 3)
	case 3:
		return fmt.Sprintf("%060d", n)
	case 4:
		return m.objects[n%len(m.objects)]
	case 5:
		return Int(math.MaxInt64 - 4 + int64(n)) // which wraps around
	}
	return Bool(n%2 == 0)
}

func (m *tableModel) set(key, v any) {
	k := m.lua(key)
	if k.Tag == TagString && m.IntN(50) > 0 {
		m.h.SetField(m.table, k.Ref(), m.lua(v))
	} else {
		m.h.Set(m.table, k, m.lua(v))
	}
	if key = m.plain(Normalize(k)); v == nil {
		delete(m.want, key)
	} else {
		m.want[key] = v
	}
}

func (m *tableModel) get(key any) {
	if got, want := m.plain(m.h.Get(m.table, m.lua(key))), m.want[m.plain(Normalize(m.lua(key)))]; got != want {
		m.Fatalf("t[%v] is %v, want %v", key, got, want)
	}
}

func (m *tableModel) border() int64 {
	n := m.h.Length(m.table)
	if n != 0 && m.want[Int(n)] == nil || m.want[Int(n+1)] != nil {
		m.Fatalf("%d is not a border", n)
	}
	return n
}

func (m *tableModel) collect(key Value) {
	collect(m.h, append([]Value{Table(m.table), key}, m.objects...)...)
}

// traverse goes through the table as next does, clearing or changing some of it on the way.
func (m *tableModel) traverse() {
	seen, size, clearing := map[any]bool{}, len(m.want), m.IntN(4)
	for key := Nil(); ; {
		cursor, ok := m.h.CursorAfter(m.table, key)
		if !ok {
			m.Fatalf("next does not know the key %v", m.plain(key))
		}
		var v Value
		if key, v, _ = m.h.Next(m.table, cursor); key.IsNil() {
			break
		}
		if seen[m.plain(key)] || m.plain(v) != m.want[m.plain(key)] {
			m.Fatalf("next gives %v twice, or with the wrong value %v", m.plain(key), m.plain(v))
		}
		seen[m.plain(key)] = true
		if roll := m.IntN(4); roll < clearing {
			m.h.Set(m.table, key, Nil())
			delete(m.want, m.plain(key))
		} else if roll == 3 {
			m.want[m.plain(key)] = m.anything(7)
			m.h.Set(m.table, key, m.lua(m.want[m.plain(key)]))
		}
		if m.IntN(100) == 0 {
			m.collect(key)
		}
	}
	if len(seen) != size {
		m.Fatalf("next gives %d keys of %d", len(seen), size)
	}
}

func (m *tableModel) step(kinds int) {
	switch roll := m.IntN(200); {
	case roll < 60:
		m.set(m.anything(kinds), m.anything(7))
	case roll < 90:
		m.set(m.anything(kinds), nil)
	case roll < 140:
		m.get(m.anything(kinds))
	case roll < 180:
		m.set(Int(m.border()+1), m.anything(7))
	case roll < 196:
		m.set(Int(m.border()), nil)
	case roll < 197:
		for i := range int64(m.IntN(m.span)) { // as a queue loses its front
			m.set(Int(i), nil)
		}
	case roll < 198:
		for i := int64(m.IntN(m.span)); i > 0; i-- {
			m.set(Int(i), Int(i))
		}
	case roll < 199:
		m.collect(Nil())
	default:
		m.traverse()
	}
}

func TestTableAgreesWithMap(t *testing.T) {
	h := newHeap(t, 16<<20)
	for seed := range 140 {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(uint64(seed), 0))
			m := tableModel{T: t, Rand: r, h: h, table: h.NewTable(r.IntN(3)*r.IntN(50), r.IntN(8)), want: map[any]any{}, span: 4 << r.IntN(9)}
			for range 20 {
				m.objects = append(m.objects, Table(h.NewTable(0, 0)))
			}
			if seed%5 == 0 {
				h.Watch(m.table)
			}
			for range 2500 {
				m.step(1 + seed%7)
			}
			for key := range m.want {
				m.get(key)
			}
		})
	}
}
