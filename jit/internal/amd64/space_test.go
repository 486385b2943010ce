package amd64

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCodeSpaceNeverOverlapsAndMergesAgain(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	whole := span{0, 1000}
	space := codeSpace{whole}
	var taken []span
	for range 5000 {
		if r, ok := space.take(1 + rng.Int32N(60)); ok {
			if slices.ContainsFunc(taken, func(s span) bool { return s.from < r.to && r.from < s.to }) {
				t.Fatalf("%v overlaps one of %v", r, taken)
			}
			taken = append(taken, r)
			continue
		}
		i := rng.IntN(len(taken))
		space.give(taken[i])
		taken = slices.Delete(taken, i, i+1)
	}
	for _, r := range taken {
		space.give(r)
	}
	if !slices.Equal(space, codeSpace{whole}) {
		t.Errorf("with everything given back, the free ranges are %v", space)
	}
}
