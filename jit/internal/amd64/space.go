package amd64

import (
	"cmp"
	"slices"
)

// codeSpace is the free ranges of code memory, in order, with no two touching.
type codeSpace []span

// take uses the first range that is big enough, which keeps code close together.
func (s *codeSpace) take(n int32) (span, bool) {
	for i := range *s {
		free := &(*s)[i]
		if free.to-free.from < n {
			continue
		}
		taken := span{free.from, free.from + n}
		if free.from += n; free.from == free.to {
			*s = slices.Delete(*s, i, i+1)
		}
		return taken, true
	}
	return span{}, false
}

func (s *codeSpace) give(r span) {
	free := *s
	i, _ := slices.BinarySearchFunc(free, r, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	j := i
	if j < len(free) && free[j].from == r.to {
		r.to = free[j].to
		j++
	}
	if i > 0 && free[i-1].to == r.from {
		i--
		r.from = free[i].from
	}
	*s = slices.Replace(free, i, j, r)
}
