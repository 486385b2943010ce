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

// Log returns an event as readable lines, without a final newline.
func Log(e Event) string {
	h := e.Head()
	return fmt.Sprintf("%9.3f ms  %-10s %s (%s:%d)  %s", float64(h.AtNS)/1e6, h.Kind, h.Fn, h.Chunk, h.Line, details(e))
}

func details(event Event) string {
	switch e := event.(type) {
	case *Feedback:
		return fmt.Sprintf("%s is %s: %s", e.Op, e.To, e.Seen)
	case *Compile:
		kind := ""
		if e.OSR {
			kind = ", for a running loop"
		} else if e.Target == "kernel" {
			kind = ", as a kernel"
		}
		unit := map[string]string{"calls": "calls", "loop": "iterations", "offload": "items"}[e.Trigger]
		return fmt.Sprintf("#%d: tier %d%s, after %d %s; %d IR instructions, %d guards, %.2f ms",
			e.Code, e.Tier, kind, e.Count, unit, e.Size, e.Guards, float64(e.TimeNS)/1e6)
	case *Inline:
		verdict := "not inlined"
		if e.Inlined {
			verdict = "inlined"
		}
		return fmt.Sprintf("#%d: %s%s %s (%s); costs %d, %d left",
			e.Code, strings.Repeat("  ", min(e.Depth-1, 20)), e.Callee, verdict, e.Reason, e.Cost, e.BudgetLeft)
	case *OSR:
		return fmt.Sprintf("#%d: the loop moves into tier %d", e.Code, e.Tier)
	case *Deopt:
		text := fmt.Sprintf("#%d guard %d, %s -> %s: expected %s; saw %s", e.Code, e.Guard, e.Reason, e.Action, e.Expected, e.Actual)
		for _, frame := range e.Frames {
			text += fmt.Sprintf("\n%25sin %s, line %d", "", frame.Fn, frame.Line)
			for i, local := range frame.Locals {
				text += fmt.Sprintf("%s %s = %s", [...]string{":", ","}[min(i, 1)], local.Name, local.Value)
			}
		}
		return text
	case *Invalidate:
		return fmt.Sprintf("#%d: %s", e.Code, e.Cause)
	case *Offload:
		return fmt.Sprintf("#%d: %d items, of which %d left the kernel", e.Code, e.Items, e.Deopts)
	case *Bailout:
		return e.Reason + ": " + e.Message
	}
	return ""
}
