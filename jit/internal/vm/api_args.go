package vm

import "github.com/moonglass/moonglass/jit/internal/heap"

// ArgError raises an error about argument i of the running Go function.
func (t *Thread) ArgError(i int, message string) {
	call, _ := t.Level(0)
	kind, name := t.CallName(0)
	if kind == "method" {
		if i--; i == 0 {
			t.Errorf("calling '%s' on bad self", name)
		}
	}
	if name == "" {
		name = call.Native.Name
	}
	if name == "" {
		name = "?"
	}
	t.Errorf("bad argument #%d to '%s' (%s)", i, name, message)
}

// ArgTypeError raises an error that argument i is not of the expected type.
func (t *Thread) ArgTypeError(i int, expected string) {
	actual := t.TypeName(t.Arg(i))
	if i > t.NumArgs() {
		actual = "no value"
	} else if t.Arg(i).Tag == heap.TagLight {
		actual = "light userdata"
	}
	t.ArgError(i, expected+" expected, got "+actual)
}

// CheckAny returns argument i, which must be there.
func (t *Thread) CheckAny(i int) Value {
	if i > t.NumArgs() {
		t.ArgError(i, "value expected")
	}
	return t.Slot(i)
}

// CheckTable returns argument i, which must be a table.
func (t *Thread) CheckTable(i int) Ref {
	v := t.Arg(i)
	if v.Tag != heap.TagTable {
		t.ArgTypeError(i, "table")
	}
	return v.Ref()
}

// CheckFunction returns argument i, which must be a function.
func (t *Thread) CheckFunction(i int) Value {
	v := t.Arg(i)
	if !v.IsFunction() {
		t.ArgTypeError(i, "function")
	}
	return v
}

// CheckNumber returns argument i as an integer or a float.
func (t *Thread) CheckNumber(i int) Value {
	v, ok := t.ToNumber(t.Arg(i))
	if !ok {
		t.ArgTypeError(i, "number")
	}
	return v
}

// CheckFloat returns argument i as a float.
func (t *Thread) CheckFloat(i int) float64 { return AsFloat(t.CheckNumber(i)) }

// CheckInt returns argument i as an integer.
func (t *Thread) CheckInt(i int) int64 {
	if v := t.Arg(i); v.Tag == heap.TagInt {
		return v.Int()
	}
	n, ok := t.ToInteger(t.CheckNumber(i))
	if !ok {
		t.ArgError(i, "number has no integer representation")
	}
	return n
}

// OptInt is CheckInt, or fallback if the argument is nil or missing.
func (t *Thread) OptInt(i int, fallback int64) int64 {
	if t.Arg(i).IsNil() {
		return fallback
	}
	return t.CheckInt(i)
}

// CheckString returns the bytes of argument i, which becomes a string if it was
// a number. They are not a copy, and are good while the argument is in place.
func (t *Thread) CheckString(i int) string {
	v := t.Arg(i)
	if !v.IsString() {
		if !v.IsNumber() {
			t.ArgTypeError(i, "string")
		}
		t.text = t.AppendText(t.text[:0], v)
		v = t.NewBytes(t.text)
		t.SetSlot(i, v)
	}
	return t.Text(v.Ref())
}

// OptString is CheckString, or fallback if the argument is nil or missing.
func (t *Thread) OptString(i int, fallback string) string {
	if t.Arg(i).IsNil() {
		return fallback
	}
	return t.CheckString(i)
}
