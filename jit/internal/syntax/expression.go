package syntax

// unaryPower is how tightly a unary operator holds its operand.
const unaryPower = 11

// bindingPower tells how tightly a binary operator holds the operand on each
// side. One that groups to the right holds its right operand more loosely.
func bindingPower(kind string) (left, right int) {
	switch kind {
	case "or":
		return 1, 1
	case "and":
		return 2, 2
	case "<", ">", "<=", ">=", "~=", "==":
		return 3, 3
	case "|":
		return 4, 4
	case "~":
		return 5, 5
	case "&":
		return 6, 6
	case "<<", ">>":
		return 7, 7
	case "..":
		return 8, 7
	case "+", "-":
		return 9, 9
	case "*", "/", "//", "%":
		return 10, 10
	case "^":
		return 12, 11
	}
	return 0, 0
}

func (p *parser) expressions() []Expr {
	list := []Expr{p.expression()}
	for p.accept(",") {
		list = append(list, p.expression())
	}
	return list
}

func (p *parser) expression() Expr { return p.operators(0) }

// operators reads an expression whose operators all bind more tightly than floor.
func (p *parser) operators(floor int) Expr {
	p.descend()
	defer p.ascend()
	first := p.current
	var e Expr
	switch first.kind {
	case "not", "-", "~", "#":
		p.advance()
		operand := p.operators(unaryPower)
		e = unary(p.since(first.Span), first.kind, operand)
	default:
		e = p.simple()
	}
	for {
		left, right := bindingPower(p.current.kind)
		if left <= floor {
			return e
		}
		operator := p.advance()
		operand := p.operators(right)
		e = combine(p.since(first.Span), operator, e, operand)
	}
}

func (p *parser) simple() Expr {
	switch t := p.current; t.kind {
	case numberToken, stringToken, "nil":
		return &Constant{p.advance().Span, t.value}
	case "true", "false":
		return &Constant{p.advance().Span, t.kind == "true"}
	case "...":
		if !p.function.IsVararg {
			p.failHere("cannot use '...' outside a vararg function")
		}
		return &Vararg{p.advance().Span}
	case "{":
		return p.table()
	case "function":
		p.advance()
		return p.functionBody(t.Span, p.line(), false)
	}
	return p.suffixed()
}

func (p *parser) primary() Expr {
	first, line := p.current, p.line()
	if p.accept(nameToken) {
		return p.resolve(first.text, first.Span)
	}
	if !p.accept("(") {
		p.failHere("unexpected symbol")
	}
	inner := p.expression()
	p.expectCloser(")", "(", line)
	return parenthesize(p.since(first.Span), inner)
}

// suffixed reads a primary expression and any indexes and calls after it.
func (p *parser) suffixed() Expr {
	first := p.current.Span
	e := p.primary()
	for {
		switch {
		case p.accept("."):
			key := p.fieldName()
			e = &Index{p.since(first), e, key}
		case p.at("["):
			key := p.bracketed()
			e = &Index{p.since(first), e, key}
		case p.accept(":"):
			e = p.call(e, p.fieldName())
		case p.at("("), p.at("{"), p.at(stringToken):
			e = p.call(e, nil)
		default:
			return e
		}
	}
}

func (p *parser) fieldName() *Constant {
	name := p.expect(nameToken)
	return &Constant{name.Span, name.text}
}

func (p *parser) bracketed() Expr {
	p.expect("[")
	key := p.expression()
	p.expect("]")
	return key
}

func (p *parser) call(callee Expr, method *Constant) Expr {
	call := &Call{Callee: callee, Method: method, Open: p.current.Span}
	switch line := p.line(); {
	case p.accept("("):
		if !p.at(")") {
			call.Args = p.expressions()
		}
		p.expectCloser(")", "(", line)
	case p.at("{"), p.at(stringToken):
		call.Args = []Expr{p.simple()}
	default:
		p.failHere("function arguments expected")
	}
	call.Span = p.since(callee.Extent())
	return call
}

func (p *parser) table() Expr {
	line := p.line()
	first := p.expect("{")
	var fields []Field
	for !p.at("}") {
		fields = append(fields, p.field())
		if !p.accept(",") && !p.accept(";") {
			break
		}
	}
	p.expectCloser("}", "{", line)
	return &Table{p.since(first.Span), fields}
}

func (p *parser) field() Field {
	var key Expr
	switch {
	case p.at("["):
		key = p.bracketed()
	case p.at(nameToken) && p.lookAhead() == "=":
		key = p.fieldName()
	default:
		return Field{Value: p.expression()}
	}
	p.expect("=")
	value := p.expression()
	nameFunction(value, &Index{Key: key})
	return Field{key, value}
}

// functionBody reads from the parameters to "end".
func (p *parser) functionBody(first Span, line int, isMethod bool) *Function {
	f := &Function{Line: line}
	p.openFunction(f)
	open := p.expect("(")
	if isMethod {
		f.Params = append(f.Params, p.declare(token{Span: open.Span, text: "self"}))
	}
	for more := !p.at(")"); more; more = !f.IsVararg && p.accept(",") {
		switch {
		case p.at(nameToken):
			f.Params = append(f.Params, p.declare(p.advance()))
		case p.accept("..."):
			f.IsVararg = true
		default:
			p.failHere("<name> or '...' expected")
		}
	}
	p.activate(f.Params...)
	p.expect(")")
	f.Body = p.statements()
	p.expectCloser("end", "function", line)
	p.closeFunction()
	f.Span = p.since(first)
	return f
}
