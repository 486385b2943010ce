package trace

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// WriteJSON writes a Start or an Event as one line.
func WriteJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// Notable reports whether an event belongs in a log that a person reads. Every
// instruction that runs has a first observation, and that is no news.
func Notable(event Event) bool {
	switch e := event.(type) {
	case *Feedback:
		return e.From != Unseen && e.From != e.To
	case *Profile:
		return e.Samples > 0
	}
	return true
}

// Log returns an event as readable lines, without a final newline.
func Log(e Event) string {
	h := e.Head()
	return fmt.Sprintf("%9.3f ms  %-10s %s (%s:%d)  %s", float64(h.AtNS)/1e6, h.Kind, h.Fn, h.Chunk, h.Line, details(e))
}

// Operation names a bytecode instruction as a Lua programmer would.
func Operation(op string) string {
	switch op {
	case "GetField", "GetGlobal":
		return "field read"
	case "SetField", "SetGlobal":
		return "field write"
	case "GetIndex":
		return "indexed read"
	case "SetIndex":
		return "indexed write"
	case "Self":
		return "method look-up"
	case "Call", "TailCall":
		return "call"
	case "GetUpval", "GetCell":
		return "variable read"
	case "ForPrep", "ForInPrep", "ForInCall":
		return "for loop"
	case "Eq", "Ne", "Lt", "Le":
		return "comparison"
	case "Concat":
		return "concatenation"
	case "Vararg":
		return "use of ..."
	}
	return "operator"
}

func details(event Event) string {
	switch e := event.(type) {
	case *Feedback:
		return fmt.Sprintf("the %s at column %d is now %s: %s", Operation(e.Op), e.Col, e.To, e.Seen)
	case *Compile:
		kind := ""
		if e.OSR {
			kind = ", for a running loop"
		} else if e.Target == "kernel" {
			kind = ", as a kernel"
		}
		unit := map[string]string{"calls": "calls", "loop": "iterations", "offload": "items"}[e.Trigger]
		return fmt.Sprintf("#%d: tier %d%s, after %d %s; size %d, guards %d, %.2f ms",
			e.Code, e.Tier, kind, e.Count, unit, e.Size, e.Guards, float64(e.TimeNS)/1e6)
	case *Inline:
		call := fmt.Sprintf("#%d: %s%s", e.Code, strings.Repeat("  ", min(e.Depth-1, 20)), e.Callee)
		if e.Inlined {
			return fmt.Sprintf("%s inlined (%s); costs %d, %d left", call, e.Reason, e.Cost, e.BudgetLeft)
		} else if e.Cost > 0 {
			return fmt.Sprintf("%s not inlined (%s); costs %d, %d left", call, e.Reason, e.Cost, e.BudgetLeft)
		}
		return fmt.Sprintf("%s not inlined (%s)", call, e.Reason)
	case *OSR:
		return fmt.Sprintf("#%d: the loop moves into tier %d", e.Code, e.Tier)
	case *Deopt:
		text := fmt.Sprintf("#%d guard %d, %s -> %s: expected %s; saw %s", e.Code, e.Guard, e.Reason, e.Action, e.Expected, e.Actual)
		for _, frame := range e.Frames {
			text += fmt.Sprintf("\n%25sin %s", "", describeFrame(frame))
		}
		return text
	case *Invalidate:
		if e.By != nil {
			return fmt.Sprintf("#%d: %s, in %s (%s:%d)", e.Code, e.Cause, e.By.Fn, e.By.Chunk, e.By.Line)
		}
		return fmt.Sprintf("#%d: %s", e.Code, e.Cause)
	case *Offload:
		return fmt.Sprintf("#%d: %d items, of which %d left the kernel", e.Code, e.Items, e.Deopts)
	case *Bailout:
		text := e.Reason + ": " + e.Message
		for _, callee := range e.Callees[:min(len(e.Callees), 5)] {
			text += fmt.Sprintf("\n%25s%5d x %s", "", callee.Count, callee.Fn)
		}
		return text
	case *Profile:
		code := "interpreted"
		if e.Code != 0 {
			code = fmt.Sprintf("#%d, tier %d", e.Code, e.Tier)
		}
		return fmt.Sprintf("%s: about %.1f ms; samples: %d", code, float64(e.TimeNS)/1e6, e.Samples)
	case *Exits:
		return fmt.Sprintf("#%d: further exits here, not listed: %d", e.Code, e.Count)
	}
	return ""
}

// describeFrame shows the newest locals. A main chunk's first ones are mostly its functions.
func describeFrame(frame Frame) string {
	const most = 5
	if frame.Line == 0 {
		return frame.Fn
	}
	var locals []string
	if len(frame.Locals) > most {
		locals = []string{"..."}
	}
	for _, local := range frame.Locals[max(len(frame.Locals)-most, 0):] {
		locals = append(locals, local.Name+" = "+local.Value)
	}
	return strings.TrimSuffix(fmt.Sprintf("%s, line %d: %s", frame.Fn, frame.Line, strings.Join(locals, ", ")), ": ")
}
