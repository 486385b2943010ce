package heap

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// node is the model of one table in a random graph.
type node struct {
	ref     Ref
	mode    string
	payload string          // at index 1; its length picks a size class
	links   map[*node]*node // from key to value
}

type graph struct {
	*testing.T
	*rand.Rand
	h     *Heap
	metas map[string]Ref
	nodes []*node
}

func (g *graph) pick() *node { return g.nodes[g.IntN(len(g.nodes))] }

func (g *graph) grow() {
	for range 60 {
		n := &node{ref: g.h.NewTable(0, g.IntN(12)), mode: []string{"", "", "k", "k", "v", "kv"}[g.IntN(6)], links: map[*node]*node{}}
		n.payload = strings.Repeat(fmt.Sprint(g.Uint32()), g.IntN(1<<g.IntN(13)))
		g.h.SetInt(n.ref, 1, g.h.NewString(n.payload))
		g.h.SetMetatable(n.ref, g.metas[n.mode])
		g.nodes = append(g.nodes, n)
	}
	for range 150 {
		n, key, v := g.pick(), g.pick(), g.pick()
		n.links[key] = v
		g.h.Set(n.ref, Table(key.ref), Table(v.ref))
	}
}

// reachable applies the manual's rules until nothing changes.
func reachable(roots []*node) map[*node]bool {
	alive := map[*node]bool{}
	for _, n := range roots {
		alive[n] = true
	}
	for before := 0; before < len(alive); {
		before = len(alive)
		for n := range alive {
			for key, v := range n.links {
				if !strings.Contains(n.mode, "k") {
					alive[key] = true
				}
				if !strings.Contains(n.mode, "v") && alive[key] {
					alive[v] = true
				}
			}
		}
	}
	return alive
}

func (g *graph) collect() {
	var roots []*node
	values := []Value{Table(g.metas["k"]), Table(g.metas["v"]), Table(g.metas["kv"])}
	for range 1 + g.IntN(30) {
		n := g.pick()
		roots, values = append(roots, n), append(values, Table(n.ref))
	}
	collect(g.h, values...)

	alive := reachable(roots)
	for _, n := range g.nodes {
		if g.h.Marked(n.ref) != alive[n] {
			g.Fatalf("a table is marked: %v, but reachable: %v", g.h.Marked(n.ref), alive[n])
		}
		maps.DeleteFunc(n.links, func(key, v *node) bool { return !alive[key] || !alive[v] })
	}
	g.nodes = slices.DeleteFunc(g.nodes, func(n *node) bool { return !alive[n] })
}

func (g *graph) check() {
	for _, n := range g.nodes {
		want := map[Value]Value{}
		for key, v := range n.links {
			want[Table(key.ref)] = Table(v.ref)
		}
		payload, got := g.h.GetInt(n.ref, 1), map[Value]Value{}
		for key, v, cursor := g.h.Next(n.ref, 1); !key.IsNil(); key, v, cursor = g.h.Next(n.ref, cursor) {
			got[key] = v
		}
		if !payload.IsString() || g.h.Text(payload.Ref()) != n.payload || !maps.Equal(got, want) {
			g.Fatalf("a table with mode %q lost its string, or holds %v and not %v", n.mode, got, want)
		}
	}
}

func TestCollectorKeepsExactlyWhatIsReachable(t *testing.T) {
	for seed := range uint64(10) {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) {
			h := newHeap(t, 16<<20)
			g := graph{T: t, Rand: rand.New(rand.NewPCG(seed, 1)), h: h, metas: map[string]Ref{}}
			for _, mode := range []string{"k", "v", "kv"} {
				g.metas[mode] = h.NewTable(0, 1)
				h.SetField(g.metas[mode], h.Names[NameMode], h.NewString(mode))
			}
			for range 60 {
				g.grow() // in the memory that the last collection freed
				g.check()
				g.collect()
			}
		})
	}
}

func TestFinalizersSeeTheirObjectsOnce(t *testing.T) {
	h := newHeap(t, 1<<20)
	meta := h.NewTable(0, 1)
	h.SetField(meta, h.Names[NameGC], Bool(true))
	var objects []Value
	for i := range 3 {
		object := h.NewTable(1, 0)
		h.SetInt(object, 1, h.NewString(fmt.Sprint("object ", i)))
		h.SetMetatable(object, meta)
		objects = append(objects, Table(object))
	}
	var finalized []string
	for range 2 {
		for collect(h, objects[1]); h.HasPendingFinalizers(); {
			name := h.GetInt(h.NextFinalizable().Ref(), 1).Ref()
			finalized = append(finalized, fmt.Sprint(h.Text(name), " ", h.Marked(name)))
		}
	}
	if want := []string{"object 2 true", "object 0 true"}; !slices.Equal(finalized, want) || h.Marked(objects[0].Ref()) {
		t.Errorf("finalized %q, want %q, and then freed", finalized, want)
	}
}

func TestGarbageIsReused(t *testing.T) {
	const limit = 4 << 20
	h, r := newHeap(t, limit), rand.New(rand.NewPCG(2, 2))
	kept := h.NewTable(16, 0)
	for total := 0; total < 50*limit; {
		size := MaxShortString + 1 + r.IntN(1<<r.IntN(17))
		s, _ := h.NewLongString(int64(size))
		h.SetInt(kept, 1+r.Int64N(16), s)
		if total += size; h.InDebt() {
			collect(h, Table(kept))
		}
	}
	if touched := len(h.pages) * pageSize; touched > 2*limit {
		t.Errorf("the heap has spread over %d bytes", touched)
	}
}

func TestShrinkFreesTheEnd(t *testing.T) {
	h := newHeap(t, 1<<20)
	block := h.AllocBig(10 * pageSize)
	before := h.Used()
	h.Shrink(block, 2*pageSize+1)
	if freed, next := before-h.Used(), h.AllocBig(7*pageSize); freed != 7*pageSize || next != block+3*pageSize {
		t.Errorf("%d bytes were freed, and the next block is %d bytes on", freed, next-block)
	}
}
