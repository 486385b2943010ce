// Tables.
//
// A table has three parts, any of which may be missing:
//
//	slots   constant string keys; the shape says which is where
//	array   the keys 1 to room, with nil for the absent ones
//	hash    all other keys, in the order they were added
//
// Traversal goes through the array, the slots and then the hash part, so its
// order depends on what was done to the table and never on an address.

package heap

// NewShaped returns a table of shape s, with every slot nil.
func (h *Heap) NewShaped(s *Shape) Ref {
	t := h.Alloc(s.TableSize())
	h.SetU32(t+TableShape, s.Word)
	if !s.SlotsInline() {
		h.moveSlots(t, 0, s.Capacity())
	}
	return t
}

// NewTable returns an empty table with room for this many list items and fields.
func (h *Heap) NewTable(items, fields int) Ref {
	t := h.NewShaped(h.RootShape(fields))
	h.Reserve(t, int64(items))
	return t
}

// Slots returns the address of t's first slot.
func (m Memory) Slots(t Ref) Ref { return t + TableSlots + m.U32(t+TableMoved) }

func (h *Heap) moveSlots(t Ref, count, capacity int) {
	block := h.Alloc(SlotSize * uint32(capacity))
	h.Copy(block, h.Slots(t), SlotSize*uint32(count))
	h.SetU32(t+TableMoved, block-(t+TableSlots))
}

// Get is Lua's rawget.
func (h *Heap) Get(t Ref, key Value) Value {
	switch key = Normalize(key); key.Tag {
	case TagInt:
		return h.GetInt(t, key.Int())
	case TagString:
		return h.GetField(t, key.Ref())
	}
	return h.hashGet(t, key)
}

// GetInt is Get for an integer key.
func (h *Heap) GetInt(t Ref, i int64) Value {
	if uint64(i-1) < uint64(h.U32(t+TableRoom)) {
		return h.Load(h.Element(t, i))
	}
	return h.hashGet(t, Int(i))
}

// GetField is Get for a short string key.
func (h *Heap) GetField(t, key Ref) Value {
	if i := h.ShapeOf(t).Slot(key); i >= 0 {
		return h.Load(h.Slots(t) + SlotSize*uint32(i))
	}
	return h.hashGet(t, Object(TagString, key))
}

// Set is Lua's rawset. The key must not be nil or NaN.
func (h *Heap) Set(t Ref, key, v Value) {
	switch key = Normalize(key); key.Tag {
	case TagInt:
		h.SetInt(t, key.Int(), v)
	case TagString:
		h.setString(t, key.Ref(), v, false)
	default:
		h.hashSet(t, key, v)
	}
}

// SetField is Set for a short string key that is a constant of the program.
// Only such keys get slots: a table used as a map would make shapes without end.
func (h *Heap) SetField(t, key Ref, v Value) { h.setString(t, key, v, true) }

func (h *Heap) setString(t, key Ref, v Value, constantKey bool) {
	h.noteKey(key)
	s := h.ShapeOf(t)
	if s.Watch != nil {
		h.noteWrite(s.Watch, key, h.GetField(t, key), v, constantKey)
	}
	i := s.Slot(key)
	switch {
	case i >= 0:
	case constantKey && s.Extensible():
		// Even nil gets its slot, so that a store has one outcome for each shape.
		i = len(s.Keys)
		h.addKey(t, s, key)
	default:
		if !s.Dictionary && !v.IsNil() {
			h.addKey(t, s, 0)
		}
		h.hashSet(t, Object(TagString, key), v)
		return
	}
	h.Store(h.Slots(t)+SlotSize*uint32(i), v)
}

// addKey moves t on to the shape with one more key, or to a dictionary if key is 0.
func (h *Heap) addKey(t Ref, s *Shape, key Ref) {
	count, capacity := len(s.Keys), s.Capacity()
	switch {
	case s.Watch == nil:
		s = h.WithKey(s, key)
		h.SetU32(t+TableShape, s.Word)
	case key == 0:
		s.Dictionary = true
	default:
		s.Keys = append(s.Keys, key)
		h.SetU32(h.keysWord(s), 0)
	}
	if len(s.Keys) > capacity {
		h.moveSlots(t, count, s.Capacity())
		if s.Watch != nil {
			h.FlushCaches()
		}
	}
}

// A cursor is a position in a traversal: a part, and an index within it.
const (
	CursorSlots = 1 << 32
	CursorHash  = 2 << 32
)

// Next returns the first entry at or after cursor, which starts at 0, and the
// cursor after that entry. The key is nil at the end.
func (h *Heap) Next(t Ref, cursor int64) (key, v Value, next int64) {
	if cursor < CursorSlots {
		for length := int64(h.U32(t + TableLength)); cursor < length; cursor++ {
			if v = h.Load(h.Element(t, cursor+1)); !v.IsNil() {
				return Int(cursor + 1), v, cursor + 1
			}
		}
		cursor = CursorSlots
	}
	if cursor < CursorHash {
		for keys := h.ShapeOf(t).Keys; int(uint32(cursor)) < len(keys); cursor++ {
			if v = h.Load(h.Slots(t) + SlotSize*uint32(cursor)); !v.IsNil() {
				return Object(TagString, keys[uint32(cursor)]), v, cursor + 1
			}
		}
		cursor = CursorHash
	}
	if hash := h.U32(t + TableHash); hash != 0 {
		for ; uint32(cursor) < h.U32(hash+HashUsed); cursor++ {
			entry := h.entryAt(hash, uint32(cursor))
			if v = h.Load(entry + EntryValue); !v.IsNil() {
				return h.Load(entry + EntryKey), v, cursor + 1
			}
		}
	}
	return Nil(), Nil(), cursor
}

// CursorAfter returns the cursor that follows key, if key is nil or in t.
func (h *Heap) CursorAfter(t Ref, key Value) (int64, bool) {
	switch key = Normalize(key); {
	case key.IsNil():
		return 0, true
	case key.Tag == TagInt && key.Bits-1 < uint64(h.U32(t+TableRoom)):
		return key.Int(), true
	case key.Tag == TagString:
		if i := h.ShapeOf(t).Slot(key.Ref()); i >= 0 {
			return CursorSlots + int64(i) + 1, true
		}
	}
	entry := h.Find(t, key)
	if entry == 0 {
		return 0, false
	}
	return CursorHash + int64((entry-h.entryAt(h.U32(t+TableHash), 0))/EntrySize) + 1, true
}
