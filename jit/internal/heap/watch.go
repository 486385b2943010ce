// Watched tables and assumptions.
//
// The globals, the libraries and the tables that serve as classes hardly ever
// change, so compiled code would like to treat what is in them as constants. It
// can, if it is told when it turns out wrong. Such a table is "watched": it gets
// a shape of its own, no fast path will store to it, and the slow path fires the
// assumption of any field that changes. A field that keeps changing becomes
// mutable, for good, and then fast paths may store to it like any other.

package heap

import (
	"slices"
	"strings"
)

// Dependent is something that relies on an assumption.
type Dependent interface {
	// Invalidate says that an assumption no longer holds.
	Invalidate(cause string)
	// Valid reports whether Invalidate has yet to be called.
	Valid() bool
}

// Assumption is a fact that compiled code relies on without checking it.
type Assumption struct {
	dependents []Dependent
}

// Add makes d depend on the assumption.
func (a *Assumption) Add(d Dependent) {
	n := len(a.dependents)
	if n > 0 && a.dependents[n-1] == d {
		return
	}
	if n == cap(a.dependents) {
		a.dependents = slices.DeleteFunc(a.dependents, func(d Dependent) bool { return !d.Valid() })
	}
	a.dependents = append(a.dependents, d)
}

// InUse reports whether Fire has anyone to tell.
func (a *Assumption) InUse() bool { return len(a.dependents) > 0 }

// Fire invalidates all that depends on the assumption.
func (a *Assumption) Fire(cause string) {
	dependents := a.dependents
	a.dependents = nil
	for _, d := range dependents {
		if d.Valid() {
			d.Invalidate(cause)
		}
	}
}

// Property is one watched thing: a field, or which metatable a table has.
type Property struct {
	Assumption
	changes  int
	cached   bool // a cache entry relies on it
	reserved bool // a metamethod, whose every change must be seen
}

// Constant reports whether the property has changed so seldom that it is worth
// assuming that it will not again.
func (p *Property) Constant() bool { return p.changes < 2 }

// Mutable reports whether the field may be stored to without telling anyone.
func (p *Property) Mutable() bool { return !p.Constant() && !p.reserved }

// Cached notes that a cache entry relies on the property.
func (p *Property) Cached() { p.cached = true }

// Watch is the state of one watched table.
type Watch struct {
	Table     Ref
	Metatable Property
	fields    map[Ref]*Property
	isMeta    bool // some shape has it as its shared metatable
}

// Property returns the state of one field of a watched table.
func (h *Heap) Property(w *Watch, key Ref) *Property {
	p := w.fields[key]
	if p == nil {
		p = &Property{reserved: strings.HasPrefix(h.Text(key), "__")}
		w.fields[key] = p
	}
	return p
}

func (w *Watch) sweep(h *Heap) {
	if w == nil {
		return
	}
	for key := range w.fields {
		if !h.Marked(key) {
			delete(w.fields, key)
		}
	}
}

// Watch starts watching t, if it is not watched already.
func (h *Heap) Watch(t Ref) *Watch {
	s := h.ShapeOf(t)
	if s.Watch == nil {
		s.promotions++
		s = h.reshapeWatched(t, &Watch{Table: t, fields: map[Ref]*Property{}}, s.MetaKind, s.Meta)
	}
	return s.Watch
}

func (h *Heap) reshapeWatched(t Ref, w *Watch, kind MetaKind, meta Ref) *Shape {
	old := h.ShapeOf(t)
	s := h.register(&Shape{Keys: slices.Clone(old.Keys), Inline: old.Inline, Dictionary: old.Dictionary, MetaKind: kind, Meta: meta, Watch: w})
	s.Origin = old.Origin
	h.SetU32(t+TableShape, s.Word)
	return s
}

// admit decides whether t, which is about to serve as a metatable or a class,
// is worth watching. Some programs make a new one for every object, and a shape
// for each would cost more than it saved. So once many look-alikes have been
// admitted, a table has to be used a second time to get in.
func (h *Heap) admit(t Ref) *Watch {
	const many = 48
	s := h.ShapeOf(t)
	if recent := h.shapes.candidates[:]; s.Watch == nil && s.promotions >= many && !slices.Contains(recent, t) {
		copy(recent[1:], recent)
		recent[0] = t
		return nil
	}
	return h.Watch(t)
}

// noteWrite is called before a field of a watched table is written.
func (h *Heap) noteWrite(w *Watch, key Ref, old, v Value, constantKey bool) {
	if w.isMeta && old.IsNil() && !v.IsNil() && h.U32(HookMask) == ShapeHooked &&
		slices.ContainsFunc(hookNames[:], func(n Name) bool { return h.Names[n] == key }) {
		h.SetU32(HookMask, ShapeHasMeta)
		h.shapes.hooksKnown.Fire("a metatable that was in use gained " + h.Text(key))
	}
	p := w.fields[key]
	if p == nil && constantKey && !old.IsNil() {
		p = h.Property(w, key)
	}
	if p == nil || p.Mutable() || old == v && p.reserved {
		return
	}
	if !old.IsNil() || v.IsNil() || p.InUse() {
		p.changes++
	}
	if old != v || p.Mutable() {
		h.change(p, "'"+h.Text(key)+"' was assigned")
	}
}

func (h *Heap) change(p *Property, cause string) {
	if p.cached {
		p.cached = false
		h.FlushCaches()
	}
	p.Fire(cause)
}

// Hooks returns the shape flag that means "may have __newindex, __len or __eq",
// and the assumption that it goes on meaning that.
func (h *Heap) Hooks() (uint32, *Assumption) { return h.U32(HookMask), &h.shapes.hooksKnown }

func (h *Heap) noteKey(key Ref) {
	if key == h.Names[NameEq] && !h.shapes.eqExists {
		h.shapes.eqExists = true
		h.shapes.noEq.Fire("a table gained __eq")
	}
}

// EqExists reports whether any table has ever had the key __eq.
func (h *Heap) EqExists() bool { return h.shapes.eqExists }

// NoEq returns the assumption that none will.
func (h *Heap) NoEq() *Assumption { return &h.shapes.noEq }

// Hooked reports whether t may have __newindex, __len or __eq.
func (m Memory) Hooked(t Ref) bool { return m.U32(t+TableShape)&m.U32(HookMask) != 0 }

// CacheEntry returns the entry of LookupCache for a shape and a name, which is
// the address of an instruction or of a string.
func CacheEntry(shape, name uint32) Ref {
	return LookupCache + (shape*CacheShapeFactor^name)&((CacheEntries-1)*CacheEntrySize)
}

// CacheShapeFactor spreads shape words over the cache.
const CacheShapeFactor = 0x9E3

// ClaimCacheEntry is CacheEntry for a caller that is going to fill it.
func (h *Heap) ClaimCacheEntry(shape, name uint32) Ref {
	h.shapes.cacheFilled = true
	entry := CacheEntry(shape, name)
	h.SetU32(entry+CacheName, name)
	return entry
}

// OnFlush sets the function that empties the cache entries outside LookupCache.
func (h *Heap) OnFlush(flush func()) { h.shapes.onFlush = flush }

// FlushCaches forgets every cached look-up.
func (h *Heap) FlushCaches() {
	if h.shapes.cacheFilled {
		h.shapes.cacheFilled = false
		clear(h.Bytes(LookupCache, CacheEntries*CacheEntrySize))
	}
	if h.shapes.onFlush != nil {
		h.shapes.onFlush()
	}
}
