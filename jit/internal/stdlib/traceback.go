package stdlib

import (
	"fmt"
	"iter"
	"strings"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/vm"
)

// A long traceback shows this many calls at each end.
const innerCalls, outerCalls = 10, 11

func (l *Library) debugTraceback(t *vm.Thread) int {
	co, arg := optThread(t)
	var prefix string
	if message := t.Arg(arg); vm.Joinable.Has(message.Tag) {
		prefix = t.CheckString(arg) + "\n"
	} else if !message.IsNil() {
		return one(t, message)
	}
	level := 0
	if !t.Arg(arg + 1).IsNil() {
		level = checkIndex(t, arg+1)
	} else if co == t {
		level = 1
	}
	return one(t, t.NewString(prefix+l.Traceback(co, level)))
}

// Traceback lists a thread's calls from a level outwards, in PUC Lua's words.
func (l *Library) Traceback(t *vm.Thread, level int) string {
	var b strings.Builder
	b.WriteString("stack traceback:")
	total := 0
	for range t.Calls() {
		total++
	}
	if t == t.Main {
		total-- // The outermost is the protected call through which Go entered.
	}
	if level < 0 {
		level = total
	}
	skipped := func(i int) bool {
		return total-level > innerCalls+outerCalls+1 && i >= level+innerCalls && i < total-outerCalls
	}
	var callee vm.CallInfo
	i := -1
	for caller := range withEnd(t.Calls()) {
		if i >= total {
			break
		} else if i >= level && !skipped(i) {
			l.describeCall(&b, callee, caller)
		} else if i == level+innerCalls {
			fmt.Fprintf(&b, "\n\t...\t(skipping %d levels)", total-outerCalls-i-1)
		}
		callee = caller
		i++
	}
	return b.String()
}

// withEnd adds an empty call, to stand as the caller of the outermost.
func withEnd(calls iter.Seq[vm.CallInfo]) iter.Seq[vm.CallInfo] {
	return func(yield func(vm.CallInfo) bool) {
		for call := range calls {
			if !yield(call) {
				return
			}
		}
		yield(vm.CallInfo{})
	}
}

func (l *Library) describeCall(b *strings.Builder, call, caller vm.CallInfo) {
	switch {
	case call.Fn == nil:
		b.WriteString("\n\t[C]: in ")
	case call.Line() > 0:
		fmt.Fprintf(b, "\n\t%s:%d: in ", call.Fn.Chunk.ShortName, call.Line())
	default:
		fmt.Fprintf(b, "\n\t%s: in ", call.Fn.Chunk.ShortName)
	}
	kind, name := call.NameFrom(caller)
	switch global := l.globalName(call); {
	case global != "":
		fmt.Fprintf(b, "function '%s'", global)
	case kind != "":
		fmt.Fprintf(b, "%s '%s'", kind, name)
	case call.Fn == nil:
		b.WriteString("?")
	case call.Fn.Index == 0:
		b.WriteString("main chunk")
	default:
		line, _ := definedAt(call.Fn)
		fmt.Fprintf(b, "function <%s:%d>", call.Fn.Chunk.ShortName, line)
	}
	if call.IsTailCall() {
		b.WriteString("\n\t(...tail calls...)")
	}
}

// globalName looks for a call's function among the loaded modules and their
// fields. Any closure of the same code counts: asking for the closure itself
// could force compiled code to give up its frame.
func (l *Library) globalName(call vm.CallInfo) string {
	m := l.m
	same := func(v vm.Value) bool {
		return (v.Tag == heap.TagClosure && m.FunctionOf(v.Ref()) == call.Fn) ||
			(v.Tag == heap.TagNative && m.NativeOf(v) == call.Native)
	}
	for moduleName, module := range l.namedFields(l.Loaded) {
		if same(module) {
			return moduleName
		} else if module.Tag != heap.TagTable {
			continue
		}
		for name, v := range l.namedFields(module.Ref()) {
			if same(v) {
				return strings.TrimPrefix(moduleName+"."+name, "_G.")
			}
		}
	}
	return ""
}

func (l *Library) namedFields(table vm.Ref) iter.Seq2[string, vm.Value] {
	return func(yield func(string, vm.Value) bool) {
		for key, v, cursor := l.m.Next(table, heap.CursorSlots); !key.IsNil(); key, v, cursor = l.m.Next(table, cursor) {
			if key.IsString() && !yield(l.m.Text(key.Ref()), v) {
				return
			}
		}
	}
}
