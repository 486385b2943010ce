// Names and labels.
//
// One map holds every visible variable, and a variable remembers the one that
// it hides, so a look-up costs the same at any depth.
//
// A goto to a label that is already visible is settled at once. Any other
// waits under the label's name until a block around it declares that label.

package syntax

import (
	"fmt"
	"slices"
)

// functionScope is what the parser knows about a function that it is inside.
type functionScope struct {
	*Function
	outer    *functionScope
	captures map[*Variable]bool
	active   []*Variable
	declared int // the active locals, plus hidden ones and those not yet in scope
	closing  int // the to-be-closed values in scope
	loops    int
	blocks   []blockScope
	labels   map[string]*Label
	waiting  map[string][]*Goto // each list is in source order
}

// blockScope holds the state of the function at the start of a block.
type blockScope struct {
	start                     int32
	active, declared, closing int
	labels                    []*Label
}

// breakLabel is what a break outside any loop waits for. No label can have that name.
const breakLabel = "break"

func (p *parser) openFunction(f *Function) {
	p.function = &functionScope{
		Function: f,
		outer:    p.function,
		captures: map[*Variable]bool{},
		labels:   map[string]*Label{},
		waiting:  map[string][]*Goto{},
	}
	p.openBlock()
}

func (p *parser) closeFunction() {
	p.closeBlock()
	var first *Goto
	var label string
	for name, gotos := range p.function.waiting {
		if len(gotos) > 0 && (first == nil || gotos[0].Start < first.Start) {
			first, label = gotos[0], name
		}
	}
	if label == breakLabel {
		p.fail(first.Span, fmt.Sprintf("break outside loop at line %d", p.lineOf(first)))
	} else if first != nil {
		p.fail(first.Span, fmt.Sprintf("no visible label '%s' for <goto> at line %d", label, p.lineOf(first)))
	}
	p.function = p.function.outer
}

func (p *parser) lineOf(s Stmt) int { return p.file.Lines.Line(s.Extent().End) }

func (p *parser) openBlock() {
	f := p.function
	f.blocks = append(f.blocks, blockScope{start: p.lastEnd, active: len(f.active), declared: f.declared, closing: f.closing})
}

func (p *parser) closeBlock() {
	f := p.function
	block := f.blocks[len(f.blocks)-1]
	for _, v := range slices.Backward(f.active[block.active:]) {
		p.visible[v.Name] = v.shadows
	}
	for _, label := range block.labels {
		delete(f.labels, label.Name)
	}
	f.blocks, f.active = f.blocks[:len(f.blocks)-1], f.active[:block.active]
	f.declared, f.closing = block.declared, block.closing
}

// countLocals counts n more locals against the function's limit.
func (p *parser) countLocals(n int) {
	p.function.declared += n
	p.checkLimit(p.function, p.function.declared, maxLocals, "local variables")
}

func (p *parser) checkLimit(f *functionScope, count, limit int, what string) {
	if count <= limit {
		return
	}
	where := "main function"
	if f.outer != nil {
		where = fmt.Sprintf("function at line %d", f.Line)
	}
	p.failHere("too many %s (limit is %d) in %s", what, limit, where)
}

// declare makes a variable, which is not visible until it is activated.
func (p *parser) declare(name token) *Variable {
	p.countLocals(1)
	return &Variable{Span: name.Span, Name: name.text, owner: p.function}
}

func (p *parser) activate(variables ...*Variable) {
	for _, v := range variables {
		v.shadows, p.visible[v.Name] = p.visible[v.Name], v
		p.function.active = append(p.function.active, v)
		if v.Attribute == ToClose {
			p.function.closing++
		}
	}
}

// resolve returns the meaning of a name.
func (p *parser) resolve(name string, span Span) Expr {
	v := p.visible[name]
	switch {
	case v == nil:
		return &Index{span, p.resolve(EnvName, span), &Constant{span, name}}
	case v.Constant != nil:
		return &Constant{span, v.Constant.Value}
	}
	p.capture(v)
	return &Name{span, v}
}

// capture makes v an upvalue of each function between its owner and this one.
func (p *parser) capture(v *Variable) {
	for f := p.function; f != v.owner && !f.captures[v]; f = f.outer {
		v.Captured, f.captures[v] = true, true
		f.Upvalues = append(f.Upvalues, v)
		p.checkLimit(f, len(f.Upvalues), maxUpvalues, "upvalues")
	}
}

// noteAssignment checks that target may be assigned to.
func (p *parser) noteAssignment(target Expr) {
	// A constant's name has been replaced by its value, so go by the text.
	span := target.Extent()
	if v := p.visible[p.source[span.Start:span.End]]; v != nil {
		if v.Attribute != Plain {
			p.fail(span, fmt.Sprintf("attempt to assign to const variable '%s'", v.Name))
		}
		v.Assigned = true
	} else if _, ok := target.(*Index); !ok {
		p.failHere("syntax error")
	}
}

func (p *parser) resolveGoto(jump *Goto, name string) {
	f := p.function
	if jump.Label = f.labels[name]; jump.Label != nil {
		jump.Label.IsLoop = true
	} else {
		f.waiting[name] = append(f.waiting[name], jump)
	}
}

func (p *parser) declareLabel(label *Label) {
	f := p.function
	if other := f.labels[label.Name]; other != nil {
		p.fail(label.Span, fmt.Sprintf("label '%s' already defined on line %d", label.Name, p.lineOf(other)))
	}
	block := &f.blocks[len(f.blocks)-1]
	f.labels[label.Name] = label
	block.labels = append(block.labels, label)

	inScope := f.active[block.active:]
	label.Closing = f.closing
	if label.AtEnd {
		inScope, label.Closing = nil, block.closing
	}
	waiting := f.waiting[label.Name]
	outside := len(waiting)
	for outside > 0 && waiting[outside-1].Start >= block.start {
		outside--
	}
	f.waiting[label.Name] = waiting[:outside]
	for _, jump := range waiting[outside:] {
		jump.Label = label
		for _, v := range inScope {
			if v.Start > jump.Start {
				p.fail(jump.Span, fmt.Sprintf("<goto %s> at line %d jumps into the scope of local '%s'",
					label.Name, p.lineOf(jump), v.Name))
			}
		}
	}
}
