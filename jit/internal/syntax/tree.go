// Package syntax parses Lua 5.4 into a tree whose nodes know their place in
// the source.
//
// The parser also settles everything that Lua decides by reading alone: which
// declaration a name means, which label a goto means, and which expressions
// are constants. So when the bytecode compiler meets a declaration, it already
// knows whether a closure further down captures it.
//
// Nesting is limited, with one exception: a+b+c and a.b(c).d lean to the left
// as deeply as they are long. Walk those with a loop.
package syntax

// File is a parsed chunk.
type File struct {
	Name, Source string
	Lines        LineMap
	Main         *Function // its one upvalue is _ENV
}

// Attribute is what stands in angle brackets after a local's name.
type Attribute uint8

// The attributes.
const (
	Plain Attribute = iota
	Const
	ToClose
)

// Variable is one declaration of a local.
type Variable struct {
	Span
	Name      string
	Attribute Attribute
	Captured  bool      // a nested function uses it
	Assigned  bool      // some statement other than its declaration sets it
	Constant  *Constant // its value, if that is known; then no Name refers to it

	owner   *functionScope
	shadows *Variable
}

// Expr is an expression: a pointer to one of the types from Constant to Concat.
type Expr interface{ Extent() Span }

type (
	// Constant is a literal, or an expression that was folded into one.
	Constant struct {
		Span
		Value any // nil, bool, int64, float64 or string
	}

	// Vararg is "...".
	Vararg struct{ Span }

	// Name is a use of a local of this function or of an enclosing one.
	Name struct {
		Span
		Variable *Variable
	}

	// Index is Object[Key] or Object.key. A global is an Index of _ENV.
	Index struct {
		Span
		Object, Key Expr
	}

	// Call is Callee(Args), or Callee:Method(Args).
	Call struct {
		Span
		Callee Expr
		Method *Constant
		Args   []Expr
		Open   Span // the first token of the arguments
	}

	// Paren cuts Inner to one value.
	Paren struct {
		Span
		Inner Expr
	}

	// Function is a function's definition.
	Function struct {
		Span
		Name     string // empty if the source gives it none
		Line     int    // where it is said to be defined; 0 for the main function
		Params   []*Variable
		IsVararg bool
		Upvalues []*Variable // in order of first use
		Body     Block
	}

	// Table is a constructor.
	Table struct {
		Span
		Fields []Field
	}

	// Unary is an operator with one operand.
	Unary struct {
		Span
		Operator string
		Operand  Expr
	}

	// Binary is an arithmetic, bitwise or comparison operator.
	Binary struct {
		Span
		Operator    string
		At          Span // of the operator
		Left, Right Expr
	}

	// Logical is a run of two or more operands, all joined by "or" or all by "and".
	Logical struct {
		Span
		IsOr     bool
		Operands []Expr
	}

	// Concat is a run of two or more operands joined by "..".
	Concat struct {
		Span
		At       Span // of the last operator
		Operands []Expr
	}
)

// Field is one entry of a constructor. A list item has no Key.
type Field struct {
	Key, Value Expr
}

// Block is a list of statements with a scope of its own.
type Block struct {
	Statements []Stmt
	Closer     Span // the token after it
}

// Stmt is a statement: a *Call, or a pointer to one of the types from Local to Label.
type Stmt interface{ Extent() Span }

type (
	// Local declares variables. A last one that is a Constant has no entry in Values.
	Local struct {
		Span
		Variables []*Variable
		Values    []Expr
	}

	// LocalFunction declares a variable that is in scope within its own value.
	LocalFunction struct {
		Span
		Variable *Variable
		Function *Function
	}

	// Assign is an assignment, or a function statement. A target is a *Name or an *Index.
	Assign struct {
		Span
		Targets, Values []Expr
		At              int32 // the offset that a failed store is reported at
	}

	// Do is a block on its own.
	Do struct {
		Span
		Body Block
	}

	// If runs the first of its clauses whose condition holds.
	If struct {
		Span
		Clauses []Clause
	}

	// While tests Condition before each run of Body.
	While struct {
		Span
		Clause
	}

	// Repeat tests Condition after each run of Body, within its scope.
	Repeat struct {
		Span
		Clause
	}

	// NumericFor counts. Its Values are the start, the limit and the step.
	NumericFor struct{ For }

	// GenericFor calls an iterator.
	GenericFor struct{ For }

	// Return leaves the function.
	Return struct {
		Span
		Values []Expr
	}

	// Break leaves the innermost loop.
	Break struct{ Span }

	// Goto jumps to Label.
	Goto struct {
		Span
		Label *Label
	}

	// Label is a place to jump to.
	Label struct {
		Span
		Name    string
		IsLoop  bool // a goto further down jumps back to it
		AtEnd   bool // only labels follow in its block, whose locals are out of scope here
		Closing int  // how many of the function's to-be-closed values are in scope
	}
)

// Clause is a condition and the block that it controls. An else has no Condition.
type Clause struct {
	Condition Expr
	Body      Block
}

// For is what the two kinds of for loop share.
type For struct {
	Span
	Header    Span  // from "for" to the last value
	At        int32 // the offset that unfit values are reported at
	Variables []*Variable
	Values    []Expr
	Body      Block
}

// StringValue returns the value of e if that is a constant string.
func StringValue(e Expr) (string, bool) {
	if c, ok := e.(*Constant); ok {
		s, ok := c.Value.(string)
		return s, ok
	}
	return "", false
}

// IsTrue reports whether c counts as true in a condition.
func (c *Constant) IsTrue() bool { return c.Value != nil && c.Value != false }

// EnvName is the name of the variable that holds the globals.
const EnvName = "_ENV"

// IsGlobal reports whether e indexes a variable named _ENV.
func (e *Index) IsGlobal() bool {
	name, ok := e.Object.(*Name)
	return ok && name.Variable.Name == EnvName
}
