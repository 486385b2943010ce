package ir

import (
	"errors"
	"fmt"
	"slices"
)

// Verify checks that f is well formed at a level, which is LuaLevel or
// MachineLevel. If supports is not nil, it must accept every op that f uses.
//
// An instruction that only describes is checked where it is used, so it does not
// matter which block lists it, or whether one does. Unreachable blocks are
// allowed, and dominance is not checked in them.
func Verify(f *Func, level Flag, supports func(Op) bool) error {
	c := checker{
		f: f, level: level, supports: supports,
		position: make([]int32, len(f.Instrs)),
		latest:   make([]Value, len(f.Instrs)),
		progress: make([]progress, len(f.Instrs)),
	}
	if err := c.run(); err != nil {
		return fmt.Errorf("invalid IR in %s: %w", f.Name, err)
	}
	return nil
}

type progress uint8

const (
	unvisited progress = iota
	visiting
	visited
)

type checker struct {
	f        *Func
	level    Flag
	supports func(Op) bool
	dom      *DomTree
	position []int32 // in its block, from 1; 0 if no block lists it
	latest   []Value // of a description: the last to be defined of the values it needs
	progress []progress
}

func (c *checker) run() error {
	f := c.f
	if len(f.Blocks[0].Instrs) == 0 || len(f.Blocks[0].Preds) > 0 {
		return errors.New("the entry block must have instructions and no predecessors")
	}
	for b := range BlockID(len(f.Blocks)) {
		if err := errors.Join(c.layout(b), c.edges(b)); err != nil {
			return fmt.Errorf("%v: %w", b, err)
		}
	}
	c.dom = f.Dominators()
	for b, block := range f.Blocks {
		for _, v := range block.Instrs {
			if f.Instrs[v].Op.Is(Describes) {
				continue
			}
			if err := c.instr(v); err != nil {
				return fmt.Errorf("%v: %v = %v %w", BlockID(b), v, f.Instrs[v].Op, err)
			}
		}
	}
	return nil
}

// layout checks the order of a block's instructions, and records it.
func (c *checker) layout(b BlockID) error {
	instrs := c.f.Blocks[b].Instrs
	phisOver := false
	for i, v := range instrs {
		if v <= None || int(v) >= len(c.f.Instrs) || c.position[v] != 0 {
			return fmt.Errorf("%v does not exist or is listed twice", v)
		}
		c.position[v] = int32(i + 1)
		switch in := c.f.At(v); {
		case in.Op <= Const || in.Op >= NumOps:
			return fmt.Errorf("%v is a constant or has no op", v)
		case in.Block != b:
			return fmt.Errorf("%v says that it is in %v", v, in.Block)
		case in.Op == Phi && phisOver:
			return fmt.Errorf("%v is a phi after another instruction", v)
		case in.Op.Is(Terminates) != (i == len(instrs)-1):
			return fmt.Errorf("%v = %v: a block has one terminator, which is last", v, in.Op)
		case in.Op != Phi && !in.Op.Is(Describes):
			phisOver = true
		}
	}
	return nil
}

func (c *checker) edges(b BlockID) error {
	block := &c.f.Blocks[b]
	if len(block.Instrs) == 0 && len(block.Preds) > 0 {
		return errors.New("is empty but has predecessors")
	}
	if len(block.Instrs) == 0 && len(block.Succs) > 0 {
		return errors.New("is empty but has successors")
	}
	for _, other := range slices.Concat(block.Preds, block.Succs) {
		if other < 0 || int(other) >= len(c.f.Blocks) {
			return fmt.Errorf("has an edge with %v, which does not exist", other)
		}
		there := &c.f.Blocks[other]
		if count(block.Succs, other) != count(there.Preds, b) || count(block.Preds, other) != count(there.Succs, b) {
			return fmt.Errorf("disagrees with %v about the edges between them", other)
		}
	}
	return nil
}

func count(blocks []BlockID, b BlockID) (n int) {
	for _, other := range blocks {
		if other == b {
			n++
		}
	}
	return n
}

func (c *checker) instr(v Value) error {
	if err := c.form(v); err != nil {
		return err
	}
	if err := c.placement(v); err != nil {
		return err
	}
	in := c.f.At(v)
	for i, arg := range in.Args {
		user := v
		if in.Op == Phi {
			user = c.f.Terminator(c.f.Blocks[in.Block].Preds[i])
		}
		if !c.dom.Reachable(c.f.Instrs[user].Block) {
			continue
		}
		def, err := c.needs(arg)
		if err != nil {
			return err
		}
		if !c.before(def, user) {
			return fmt.Errorf("uses %v, which does not dominate it", def)
		}
	}
	return nil
}

// form checks what can be told from an instruction and the types of its arguments.
func (c *checker) form(v Value) error {
	f, in := c.f, c.f.At(v)
	missing := func(rows int) bool { return in.Info < 0 || int(in.Info) >= rows }
	switch {
	case !in.Op.Is(c.level):
		return errors.New("is not allowed at this level")
	case c.supports != nil && !c.supports(in.Op):
		return errors.New("is not supported by the target")
	case slices.ContainsFunc(in.Args, func(arg Value) bool { return arg < 0 || int(arg) >= len(f.Instrs) }):
		return errors.New("has an argument that does not exist")
	case in.Op.Is(Reads|Writes) && missing(len(f.Places)):
		return errors.New("has no place")
	case in.Op.Is(Guards) && missing(len(f.Guards)):
		return errors.New("has no reason")
	case in.Op == State && (missing(len(f.Layouts)) || len(in.Args) != 2+2*len(f.Layouts[in.Info])):
		return errors.New("does not match its layout")
	case (in.Op == Spill || in.Op == Virtual) && (missing(len(f.Stores)) || len(in.Args) != len(f.Stores[in.Info])):
		return errors.New("does not match its stores")
	}
	return f.checkSignature(in)
}

// placement checks the rules about where an op may be.
func (c *checker) placement(v Value) error {
	in := c.f.At(v)
	block := &c.f.Blocks[in.Block]
	rest := block.Instrs[c.position[v]:]
	switch in.Op {
	case Phi:
		if len(in.Args) != len(block.Preds) {
			return fmt.Errorf("has %d arguments for %d predecessors", len(in.Args), len(block.Preds))
		}
	case Base, ArgCount:
		if in.Block != 0 {
			return errors.New("is outside the entry block")
		}
	case Tick:
		if next := c.f.At(rest[0]); next.Op != Branch || !slices.Contains(next.Args, v) {
			return errors.New("is not followed by a Branch on it")
		}
	case LoopEntry:
		if c.f.Instrs[rest[0]].Op != Jump {
			return errors.New("is not followed by a Jump")
		}
	}
	if want := successors(in.Op); len(rest) == 0 && len(block.Succs) != want {
		return fmt.Errorf("has %d successors, not %d", len(block.Succs), want)
	}
	return nil
}

func successors(terminator Op) int {
	switch terminator {
	case Jump:
		return 1
	case Branch:
		return 2
	}
	return 0
}

// needs returns the instruction that must have run for v to be usable, or None.
// Values that dominate one use lie on one path of the dominator tree, so a
// description, however large, comes down to the last of its values.
func (c *checker) needs(v Value) (Value, error) {
	in := c.f.At(v)
	switch {
	case v == None || in.Op == Const:
		return None, nil
	case !in.Op.Is(Describes) && c.position[v] == 0:
		return None, fmt.Errorf("uses %v, which is in no block", v)
	case !in.Op.Is(Describes):
		return v, nil
	case c.progress[v] == visiting:
		return None, fmt.Errorf("uses %v, which contains itself", v)
	case c.progress[v] == visited:
		return c.latest[v], nil
	}
	c.progress[v] = visiting
	if err := c.form(v); err != nil {
		return None, fmt.Errorf("uses %v = %v, which %w", v, in.Op, err)
	}
	for _, arg := range in.Args {
		def, err := c.needs(arg)
		switch last := c.latest[v]; {
		case err != nil:
			return None, err
		case c.before(last, def):
			c.latest[v] = def
		case def != last && !c.before(def, last):
			return None, fmt.Errorf("uses %v and %v through %v, and no path defines both", last, def, v)
		}
	}
	c.progress[v] = visited
	return c.latest[v], nil
}

// before reports whether a runs before b on every path to b. None is before everything.
func (c *checker) before(a, b Value) bool {
	if a == None || b == None {
		return a == None
	}
	x, y := c.f.Instrs[a].Block, c.f.Instrs[b].Block
	if x == y {
		return c.position[a] < c.position[b]
	}
	return c.dom.Dominates(x, y)
}
