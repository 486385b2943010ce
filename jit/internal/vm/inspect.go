// Values and frames as events show them: briefly, without addresses, and
// without allocating or running anything, so that looking changes nothing.

package vm

import (
	"strconv"
	"strings"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/trace"
)

// Show renders a value.
func (m *Machine) Show(v Value) string { return m.show(v, true) }

func (m *Machine) show(v Value, contents bool) string {
	const longest, mostEntries = 32, 4
	switch {
	case v.IsNumber():
		return string(m.AppendText(nil, v))
	case v.IsString():
		if text := m.Text(v.Ref()); len(text) > longest {
			return strconv.Quote(text[:longest]) + "..."
		}
		return strconv.Quote(m.Text(v.Ref()))
	case v.Tag == heap.TagClosure:
		return "function " + m.FunctionOf(v.Ref()).Name
	case v.Tag == heap.TagNative:
		return "function " + m.NativeOf(v).Name
	case v.Tag != heap.TagTable:
		return v.Tag.String()
	case !contents:
		return "{...}"
	}
	var entries []string
	for key, item, cursor := m.Next(v.Ref(), 0); !key.IsNil(); key, item, cursor = m.Next(v.Ref(), cursor) {
		text := m.show(item, false)
		switch {
		case len(entries) == mostEntries:
			return "{" + strings.Join(entries, ", ") + ", ...}"
		case key.Tag == heap.TagString && strconv.CanBackquote(m.Text(key.Ref())):
			text = m.Text(key.Ref()) + " = " + text
		case key != heap.Int(int64(len(entries)+1)):
			text = "[" + m.show(key, false) + "] = " + text
		}
		entries = append(entries, text)
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

// Frames returns up to count of the thread's calls after the first skip, with their locals.
func (t *Thread) Frames(skip, count int, rebuilt []Ref) []trace.Frame {
	frames := []trace.Frame{}
	for call := range t.Calls() {
		if t == t.Main && call.base == t.stack+2*slotSize {
			break // Enter's own xpcall
		}
		if skip--; skip >= 0 {
			continue
		} else if len(frames) == count {
			break
		}
		if call.Fn != nil {
			frames = append(frames, trace.Frame{Fn: call.Fn.Name, Line: call.Line(), Locals: t.locals(call, rebuilt)})
		} else if call.Native.Name != "" {
			frames = append(frames, trace.Frame{Fn: call.Native.Name, Locals: []trace.Local{}})
		}
	}
	return frames
}

func (t *Thread) locals(call CallInfo, rebuilt []Ref) []trace.Local {
	locals := []trace.Local{}
	for _, local := range call.Fn.LocalsAt(call.PC) {
		if strings.HasPrefix(local.Name, "(") {
			continue
		}
		v, ok := t.peek(call, call.base+uint32(local.Register)*slotSize)
		if !ok {
			locals = append(locals, trace.Local{Name: local.Name, Value: "(held in registers)"})
			continue
		}
		if v.Tag == heap.TagCell {
			v = t.Load(v.Ref() + heap.CellSlot)
		}
		shown := trace.Local{Name: local.Name, Value: t.Show(v)}
		for _, r := range rebuilt {
			shown.Rebuilt = shown.Rebuilt || v.Tag.IsRef() && v.Ref() == r
		}
		locals = append(locals, shown)
	}
	return locals
}

// Operand returns a register or constant of the innermost call, which must be interpreted.
func (t *Thread) Operand(operand int32) Value { return t.operand(t.frame(), operand) }

// UpvalueValue returns an upvalue of the innermost call, which must be interpreted.
func (t *Thread) UpvalueValue(i uint16) Value { return t.Load(t.upvalue(t.frame(), i)) }
