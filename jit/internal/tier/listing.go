package tier

import (
	"fmt"
	"slices"
	"strings"

	"github.com/moonglass/moonglass/jit/internal/bytecode"
	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/target"
)

// Line is one line of a listing, with the source that it came from.
type Line struct {
	Text    string `json:"text"`
	Help    string `json:"help,omitempty"`
	Fn      string `json:"fn,omitempty"`
	Line    int    `json:"line,omitempty"`
	Col     int    `json:"col,omitempty"`
	EndLine int    `json:"end_line,omitempty"`
	EndCol  int    `json:"end_col,omitempty"`
}

// record is what is kept of one compile for its listings.
type record struct {
	frames  []*bytecode.Proto // by ir.Pos.Frame; nil for a pcall
	stages  []stage
	lowered []*ir.Func
	target  string      // the name of the target that native is for
	native  target.Code // nil once it has been released
}

type stage struct {
	name  string
	funcs []*ir.Func
}

// The stages before and after the passes.
const (
	stageBuilt   = "build"
	stageLowered = "lower"
)

// keep adds a stage. A pass that runs again is told apart by a number.
func (r *record) keep(name string, funcs ...*ir.Func) {
	if r == nil {
		return
	}
	s := stage{name: name}
	for n := 2; r.stage(s.name) != nil; n++ {
		s.name = fmt.Sprint(name, ".", n)
	}
	for _, f := range funcs {
		s.funcs = append(s.funcs, f.Clone())
	}
	r.stages = append(r.stages, s)
}

func (r *record) stage(name string) *stage {
	if i := slices.IndexFunc(r.stages, func(s stage) bool { return s.name == name }); i >= 0 {
		return &r.stages[i]
	}
	return nil
}

func (p *Policy) record(code int) (*record, error) {
	if r := p.records[code]; r != nil {
		return r, nil
	}
	return nil, fmt.Errorf("no listing was kept of code %d", code)
}

func lineAt(text, help string, proto *bytecode.Proto, pc int) Line {
	line := Line{Text: text, Help: help}
	if proto != nil {
		line.Fn = proto.Name
		line.Line, line.Col = proto.Chunk.Position(proto.Spans[pc].Start)
		line.EndLine, line.EndCol = proto.Chunk.Position(proto.Spans[pc].End)
	}
	return line
}

func (r *record) line(text string, f *ir.Func, v ir.Value) Line {
	if v == ir.None {
		return Line{Text: text}
	}
	in := f.At(v)
	return lineAt(text, ir.Ops[in.Op].Help, r.frames[in.Pos.Frame], int(in.Pos.PC))
}

// BytecodeLines lists one function's bytecode.
func BytecodeLines(proto *bytecode.Proto) []Line {
	lines := []Line{{Text: "function " + proto.Name}}
	for _, l := range proto.Listing() {
		text := strings.TrimRight(fmt.Sprintf("%4d  %-10s %s", l.PC, l.Op, l.Text), " ")
		lines = append(lines, lineAt(text, bytecode.Ops[proto.Code[l.PC].Op].Help, proto, l.PC))
	}
	return lines
}

// Bytecode lists the function of a compile, and those that were inlined into it.
func (p *Policy) Bytecode(code int) (lines []Line, err error) {
	r, err := p.record(code)
	if err != nil {
		return nil, err
	}
	for i, proto := range r.frames {
		if proto != nil && slices.Index(r.frames, proto) == i {
			lines = append(lines, BytecodeLines(proto)...)
		}
	}
	return lines, nil
}

// Passes names the stages of a compile.
func (p *Policy) Passes(code int) (names []string) {
	if r := p.records[code]; r != nil {
		for _, s := range r.stages {
			names = append(names, s.name)
		}
	}
	return names
}

// IR lists a compile after one of its stages, or after the last pass if that is "".
func (p *Policy) IR(code int, pass string) (lines []Line, err error) {
	r, err := p.record(code)
	if err != nil {
		return nil, err
	}
	s := &r.stages[len(r.stages)-2]
	if pass != "" {
		if s = r.stage(pass); s == nil {
			return nil, fmt.Errorf("code %d did not go through %q; its passes are %s", code, pass, strings.Join(p.Passes(code), ", "))
		}
	}
	for _, f := range s.funcs {
		for _, l := range f.Format() {
			lines = append(lines, r.line(l.Text, f, l.Value))
		}
	}
	return lines, nil
}

// Machine lists a compile as the named target's code. If that is what is
// installed it is read back, and otherwise it is made by list.
func (p *Policy) Machine(code int, targetName string, list func([]*ir.Func) []target.Line) (lines []Line, err error) {
	r, err := p.record(code)
	if err != nil {
		return nil, err
	}
	if targetName == r.target && r.native != nil {
		list = func([]*ir.Func) []target.Line { return r.native.Listing() }
	}
	for _, l := range list(r.lowered) {
		lines = append(lines, r.line(l.Text, r.lowered[l.Func], l.Value))
	}
	return lines, nil
}
