package syntax

import (
	"fmt"
	"slices"
	"strings"
)

func (p *parser) atBlockEnd() bool {
	switch p.current.kind {
	case "end", "else", "elseif", "until", endOfFile:
		return true
	}
	return false
}

// statements reads to the end of a block, in the scope that is already open.
func (p *parser) statements() Block {
	var list []Stmt
	for returned := false; !returned && !p.atBlockEnd(); {
		switch {
		case p.accept(";"):
		case p.at("::"):
			list = append(list, p.labels()...)
		default:
			returned = p.at("return")
			list = append(list, p.statement())
		}
	}
	return Block{list, p.current.Span}
}

func (p *parser) block() Block {
	p.openBlock()
	block := p.statements()
	p.closeBlock()
	return block
}

func (p *parser) loopBody() Block {
	p.function.loops++
	block := p.block()
	p.function.loops--
	return block
}

func (p *parser) statement() Stmt {
	p.descend()
	defer p.ascend()
	first, line := p.current.Span, p.line()
	switch {
	case p.at("if"):
		return p.ifStatement(line)
	case p.accept("while"):
		condition := p.expression()
		p.expect("do")
		body := p.loopBody()
		p.expectCloser("end", "while", line)
		return &While{p.since(first), Clause{condition, body}}
	case p.accept("do"):
		body := p.block()
		p.expectCloser("end", "do", line)
		return &Do{p.since(first), body}
	case p.accept("for"):
		return p.forStatement(first, line)
	case p.accept("repeat"):
		return p.repeatStatement(first, line)
	case p.accept("function"):
		return p.functionStatement(first, line)
	case p.accept("local"):
		if p.accept("function") {
			return p.localFunction(first)
		}
		return p.localStatement(first)
	case p.accept("return"):
		return p.returnStatement(first)
	case p.accept("break"):
		if p.function.loops == 0 {
			p.resolveGoto(&Goto{Span: first}, breakLabel)
		}
		return &Break{first}
	case p.accept("goto"):
		name := p.expect(nameToken)
		jump := &Goto{Span: p.since(first)}
		p.resolveGoto(jump, name.text)
		return jump
	}
	return p.callOrAssignment()
}

// labels reads a run of labels together, since only what follows the whole run
// tells whether they are at the end of their block.
func (p *parser) labels() []Stmt {
	var run []Stmt
	for p.at("::") || p.at(";") {
		if first := p.advance(); first.kind == "::" {
			name := p.expect(nameToken)
			p.expect("::")
			run = append(run, &Label{Span: p.since(first.Span), Name: name.text})
		}
	}
	for _, s := range slices.Backward(run) {
		label := s.(*Label)
		label.AtEnd = p.atBlockEnd() && !p.at("until")
		p.declareLabel(label)
	}
	return run
}

func (p *parser) ifStatement(line int) Stmt {
	first := p.current.Span
	var clauses []Clause
	for len(clauses) == 0 || p.at("elseif") {
		p.advance()
		condition := p.expression()
		p.expect("then")
		clauses = append(clauses, Clause{condition, p.block()})
	}
	if p.accept("else") {
		clauses = append(clauses, Clause{Body: p.block()})
	}
	p.expectCloser("end", "if", line)
	return &If{p.since(first), clauses}
}

func (p *parser) repeatStatement(first Span, line int) Stmt {
	p.openBlock()
	p.function.loops++
	body := p.statements()
	p.function.loops--
	p.expectCloser("until", "repeat", line)
	condition := p.expression()
	p.closeBlock()
	return &Repeat{p.since(first), Clause{condition, body}}
}

func (p *parser) forStatement(first Span, line int) Stmt {
	p.openBlock()
	name := p.expect(nameToken)
	numeric := p.at("=")
	var loop For
	switch {
	case numeric:
		loop = p.numericHeader(name)
	case p.at(","), p.at("in"):
		loop = p.genericHeader(name)
	default:
		p.failHere("'=' or 'in' expected")
	}
	loop.Header = p.since(first)
	p.expect("do")
	p.activate(loop.Variables...)
	loop.Body = p.loopBody()
	p.expectCloser("end", "for", line)
	p.closeBlock()
	loop.Span = p.since(first)
	if numeric {
		return &NumericFor{loop}
	}
	return &GenericFor{loop}
}

func (p *parser) numericHeader(name token) For {
	p.countLocals(3) // the start, the limit and the step
	loop := For{Variables: []*Variable{p.declare(name)}}
	p.expect("=")
	start := p.expression()
	p.expect(",")
	limit := p.expression()
	var step Expr = &Constant{Span{p.lastEnd, p.lastEnd}, int64(1)}
	if p.accept(",") {
		step = p.expression()
	}
	loop.Values, loop.At = []Expr{start, limit, step}, p.current.End
	return loop
}

func (p *parser) genericHeader(name token) For {
	p.countLocals(4) // the iterator, its state, the control value and the closing value
	loop := For{Variables: []*Variable{p.declare(name)}}
	for p.accept(",") {
		loop.Variables = append(loop.Variables, p.declare(p.expect(nameToken)))
	}
	p.expect("in")
	loop.At = p.current.End
	loop.Values = p.expressions()
	p.function.closing++
	return loop
}

func (p *parser) functionStatement(first Span, line int) Stmt {
	name := p.expect(nameToken)
	target := p.resolve(name.text, name.Span)
	path := []string{name.text}
	isMethod := false
	for !isMethod && (p.at(".") || p.at(":")) {
		isMethod = p.at(":")
		separator, key := p.advance(), p.fieldName()
		target = &Index{p.since(name.Span), target, key}
		path = append(path, separator.text, key.Value.(string))
	}
	function := p.functionBody(first, line, isMethod)
	function.Name = strings.Join(path, "")
	p.noteAssignment(target)
	return &Assign{p.since(first), []Expr{target}, []Expr{function}, first.Start}
}

func (p *parser) localFunction(first Span) Stmt {
	v := p.declare(p.expect(nameToken))
	p.activate(v)
	function := p.functionBody(first, p.line(), false)
	function.Name = v.Name
	return &LocalFunction{p.since(first), v, function}
}

func (p *parser) localStatement(first Span) Stmt {
	var s Local
	closes := false
	for more := true; more; more = p.accept(",") {
		v := p.declare(p.expect(nameToken))
		v.Attribute = p.attribute()
		if v.Attribute == ToClose && closes {
			p.fail(v.Span, "multiple to-be-closed variables in local list")
		}
		closes = closes || v.Attribute == ToClose
		s.Variables = append(s.Variables, v)
	}
	if p.accept("=") {
		s.Values = p.expressions()
	}
	for i, value := range s.Values[:min(len(s.Values), len(s.Variables))] {
		nameFunction(value, &Name{Variable: s.Variables[i]})
	}
	if last := len(s.Variables) - 1; len(s.Values) == last+1 && s.Variables[last].Attribute == Const {
		if c, ok := s.Values[last].(*Constant); ok {
			s.Variables[last].Constant, s.Values = c, s.Values[:last]
			// The value before it was not the last, so it must stay a single one.
			if last > 0 {
				s.Values[last-1] = parenthesize(s.Values[last-1].Extent(), s.Values[last-1])
			}
		}
	}
	p.activate(s.Variables...)
	s.Span = p.since(first)
	return &s
}

func (p *parser) attribute() Attribute {
	if !p.accept("<") {
		return Plain
	}
	name := p.expect(nameToken)
	p.expect(">")
	if name.text == "const" {
		return Const
	}
	if name.text != "close" {
		p.fail(name.Span, fmt.Sprintf("unknown attribute '%s'", name.text))
	}
	return ToClose
}

func (p *parser) returnStatement(first Span) Stmt {
	var values []Expr
	if !p.atBlockEnd() && !p.at(";") {
		values = p.expressions()
	}
	s := &Return{p.since(first), values}
	p.accept(";")
	return s
}

func (p *parser) callOrAssignment() Stmt {
	first := p.suffixed()
	if !p.at("=") && !p.at(",") {
		if _, ok := first.(*Call); !ok {
			p.failHere("syntax error")
		}
		return first
	}
	depth := p.depth
	targets := []Expr{first}
	p.noteAssignment(first)
	for p.accept(",") {
		targets = append(targets, p.suffixed())
		p.descend()
		p.noteAssignment(targets[len(targets)-1])
	}
	p.expect("=")
	values := p.expressions()
	p.depth = depth
	for i, value := range values[:min(len(values), len(targets))] {
		nameFunction(value, targets[i])
	}
	return &Assign{p.since(first.Extent()), targets, values, p.lastEnd}
}

// nameFunction names value, if it is a function, after the dotted path that target ends in.
func nameFunction(value, target Expr) {
	function, ok := value.(*Function)
	if !ok {
		return
	}
	var path []string
	for target != nil {
		e := target
		target = nil
		switch e := e.(type) {
		case *Name:
			path = append(path, e.Variable.Name)
		case *Index:
			if key, ok := StringValue(e.Key); ok {
				path = append(path, key)
				if !e.IsGlobal() {
					target = e.Object
				}
			}
		}
	}
	slices.Reverse(path)
	function.Name = strings.Join(path, ".")
}
