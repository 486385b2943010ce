package ir

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// reaches reports whether a path of at least one edge leads from one block to
// another with no stop at avoid on the way.
func reaches(f *Func, from, to, avoid BlockID) bool {
	seen := make([]bool, len(f.Blocks))
	var walk func(BlockID) bool
	walk = func(b BlockID) bool {
		if seen[b] {
			return false
		}
		seen[b] = true
		return slices.ContainsFunc(f.Blocks[b].Succs, func(s BlockID) bool { return s == to || s != avoid && walk(s) })
	}
	return walk(from)
}

func TestGraphAnalysesMatchTheirDefinitions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 2000 {
		f := NewFunc("random")
		n := BlockID(2 + random.IntN(9))
		f.Blocks = make([]Block, n)
		for b := range n {
			for range random.IntN(2) + 1 {
				f.AddEdge(b, 1+BlockID(random.IntN(int(n)-1)))
			}
		}
		nest := f.Loops()
		dom := nest.Dom
		for a := range n {
			for b := range n {
				reachable := b == 0 || reaches(f, 0, b, NoBlock)
				dominates := reachable && (a == b || a == 0 || b != 0 && !reaches(f, 0, b, a))
				if dom.Dominates(a, b) != dominates || slices.Contains(dom.Children(a), b) != (dom.Idom[b] == a) {
					t.Fatalf("round %d: wrong dominance of %v over %v in %v", round, a, b, f.Blocks)
				}
				inLoop := dominates && slices.ContainsFunc(f.Blocks[a].Preds, func(p BlockID) bool {
					return dom.Dominates(a, p) && (b == a || b == p || p != a && reaches(f, b, p, a))
				})
				loop := nest.Of[a]
				heads := loop != nil && loop.Header == a
				if inLoop != (heads && nest.Contains(loop, b)) || inLoop != (heads && slices.Contains(loop.Blocks, b)) {
					t.Fatalf("round %d: wrong about %v in the loop of %v in %v", round, b, a, f.Blocks)
				}
			}
		}
	}
}
