package lower

import (
	"slices"

	"github.com/moonglass/moonglass/jit/ir"
)

// tidy removes what lowering has left unused, and the blocks that only jump.
func tidy(f *ir.Func) {
	used := make([]bool, len(f.Instrs))
	var work []ir.Value
	use := func(v ir.Value) {
		if !used[v] {
			used[v], work = true, append(work, v)
		}
	}
	for _, block := range f.Blocks {
		for _, v := range block.Instrs {
			if !f.At(v).Op.Is(ir.Pure | ir.Droppable) {
				use(v)
			}
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		for _, arg := range f.At(v).Args {
			use(arg)
		}
	}
	for b := range f.Blocks {
		f.Blocks[b].Instrs = slices.DeleteFunc(f.Blocks[b].Instrs, func(v ir.Value) bool {
			if !used[v] {
				f.At(v).Block = ir.NoBlock
			}
			return !used[v]
		})
	}
	for b := 1; b < len(f.Blocks); b++ {
		bypass(f, ir.BlockID(b))
	}
}

// bypass removes b if it only jumps, from one block to another that has no phis.
func bypass(f *ir.Func, b ir.BlockID) {
	block := &f.Blocks[b]
	if len(block.Instrs) != 1 || len(block.Preds) != 1 || f.At(block.Instrs[0]).Op != ir.Jump {
		return
	}
	from, to := &f.Blocks[block.Preds[0]], &f.Blocks[block.Succs[0]]
	if f.At(to.Instrs[0]).Op == ir.Phi || slices.Contains(from.Succs, block.Succs[0]) || block.Cold && !to.Cold {
		return
	}
	from.Succs[slices.Index(from.Succs, b)] = block.Succs[0]
	to.Preds[slices.Index(to.Preds, b)] = block.Preds[0]
	f.At(block.Instrs[0]).Block = ir.NoBlock
	*block = ir.Block{}
}
