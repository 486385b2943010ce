package stdlib

import (
	"math"
	"strings"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/vm"
)

func (l *Library) openDebug() {
	l.module("debug", functions{
		{"gethook", getHook}, {"getinfo", getInfo}, {"getlocal", getLocal}, {"getmetatable", debugGetMetatable},
		{"getregistry", getRegistry}, {"getupvalue", getUpvalue}, {"getuservalue", getUserValue}, {"sethook", setHook},
		{"setlocal", setLocal}, {"setmetatable", debugSetMetatable}, {"setupvalue", setUpvalue},
		{"setuservalue", setUserValue}, {"traceback", l.debugTraceback}, {"upvalueid", upvalueID}, {"upvaluejoin", upvalueJoin},
	})
}

// optThread returns the thread that a function is about, and the number of the argument after it.
func optThread(t *vm.Thread) (co *vm.Thread, arg int) {
	if co := t.ThreadOf(t.Arg(1)); co != nil {
		return co, 2
	}
	return t, 1
}

// checkIndex returns an argument that counts levels or variables.
func checkIndex(t *vm.Thread, i int) int {
	return int(min(max(t.CheckInt(i), -math.MaxInt32), math.MaxInt32))
}

func checkLevel(t, co *vm.Thread, i int) vm.CallInfo {
	level := checkIndex(t, i)
	call, ok := co.Level(level)
	checkArg(t, ok && level >= 0, i, "level out of range")
	return call
}

// There are no hooks: compiled code has nowhere to call one from.
func getHook(t *vm.Thread) int { return one(t, heap.Nil()) }

func setHook(t *vm.Thread) int {
	if _, arg := optThread(t); !t.Arg(arg).IsNil() {
		t.Errorf("Moonglass has no debug hooks")
	}
	return 0
}

func getRegistry(t *vm.Thread) int { return one(t, heap.Table(t.Registry)) }

func debugGetMetatable(t *vm.Thread) int { return one(t, tableOrNil(t.MetatableOf(t.CheckAny(1)))) }

func debugSetMetatable(t *vm.Thread) int {
	meta := t.Arg(2)
	if t.NumArgs() < 2 || (!meta.IsNil() && meta.Tag != heap.TagTable) {
		t.ArgTypeError(2, "nil or table")
	}
	t.SetMetatableOf(t.Arg(1), meta.Ref())
	return one(t, t.Arg(1))
}

// userValue returns the user value that argument i numbers, or nil.
func userValue(t *vm.Thread, i int) *vm.Value {
	n, u := t.OptInt(i, 1), t.UserdataOf(t.Arg(1))
	if u == nil || n < 1 || n > int64(len(u.Values)) {
		return nil
	}
	return &u.Values[n-1]
}

func getUserValue(t *vm.Thread) int {
	if v := userValue(t, 2); v != nil {
		return t.Return(*v, heap.Bool(true))
	}
	return one(t, heap.Nil())
}

func setUserValue(t *vm.Thread) int {
	if t.Arg(1).Tag != heap.TagUserdata {
		t.ArgTypeError(1, "userdata")
	}
	if v, value := userValue(t, 3), t.CheckAny(2); v != nil {
		*v = value
		return one(t, t.Arg(1))
	}
	return one(t, heap.Nil())
}

func nameOrNil(t *vm.Thread, name string) vm.Value {
	if name == "" {
		return heap.Nil()
	}
	return t.NewString(name)
}

func getLocal(t *vm.Thread) int {
	co, arg := optThread(t)
	n := checkIndex(t, arg+1)
	if f := t.Arg(arg); f.IsFunction() {
		if fn := luaFunction(t, f); fn != nil && n >= 1 && n <= fn.NumParams && !fn.Chunk.Stripped {
			return one(t, t.NewString(fn.Locals[n-1].Name))
		}
		return one(t, heap.Nil())
	}
	if name, v := co.Local(checkLevel(t, co, arg), n); name != "" {
		return t.Return(t.NewString(name), v)
	}
	return one(t, heap.Nil())
}

func setLocal(t *vm.Thread) int {
	co, arg := optThread(t)
	return one(t, nameOrNil(t, co.SetLocal(checkLevel(t, co, arg), checkIndex(t, arg+1), t.CheckAny(arg+2))))
}

// luaFunction returns the function of a closure, or nil for any other value.
func luaFunction(t *vm.Thread, f vm.Value) *vm.Function {
	if f.Tag != heap.TagClosure {
		return nil
	}
	return t.FunctionOf(f.Ref())
}

// upvalue finds the upvalue that argument i and the next name. Its cell is 0 if there is none.
func upvalue(t *vm.Thread, i int) (name string, cell vm.Ref) {
	n, f := checkIndex(t, i+1), t.CheckFunction(i)
	if name, cell = t.Upvalue(f, n); cell != 0 && luaFunction(t, f).Chunk.Stripped {
		name = "(no name)"
	}
	return name, cell
}

// heldValue finds the upvalue of a Go function. It can be read but not changed.
func heldValue(t *vm.Thread) (vm.Value, bool) {
	if f, n := t.Arg(1), checkIndex(t, 2); f.Tag == heap.TagNative && n >= 1 && n <= len(t.NativeOf(f).Held) {
		return t.NativeOf(f).Held[n-1], true
	}
	return heap.Nil(), false
}

func getUpvalue(t *vm.Thread) int {
	if name, cell := upvalue(t, 1); cell != 0 {
		return t.Return(t.NewString(name), t.Load(cell+heap.CellSlot))
	} else if v, ok := heldValue(t); ok {
		return t.Return(t.NewString(""), v)
	}
	return 0
}

func setUpvalue(t *vm.Thread) int {
	v := t.CheckAny(3)
	name, cell := upvalue(t, 1)
	if cell == 0 {
		return 0
	}
	t.SetCell(cell, v)
	return one(t, t.NewString(name))
}

func upvalueID(t *vm.Thread) int {
	if _, cell := upvalue(t, 1); cell != 0 {
		return one(t, heap.Object(heap.TagLight, cell))
	} else if _, ok := heldValue(t); ok {
		return one(t, vm.Value{Tag: heap.TagLight, Bits: uint64(t.CheckInt(2))<<32 | t.Arg(1).Bits})
	}
	return one(t, heap.Nil())
}

func upvalueJoin(t *vm.Thread) int {
	var cell vm.Ref
	for _, i := range []int{1, 3} {
		_, cell = upvalue(t, i)
		checkArg(t, t.Arg(i).Tag == heap.TagClosure, i, "Lua function expected")
		checkArg(t, cell != 0, i+1, "invalid upvalue index")
	}
	t.JoinUpvalue(t.Arg(1), checkIndex(t, 2), cell)
	return 0
}

// definedAt returns the first and last line of a function, which are 0 for a main chunk.
func definedAt(fn *vm.Function) (first, last int) {
	if fn.Index > 0 {
		first, _ = fn.Chunk.Position(fn.Span.Start)
		last, _ = fn.Chunk.Position(fn.Span.End)
	}
	return first, last
}

// info is the result of debug.getinfo, being filled in.
type info struct {
	t     *vm.Thread
	table vm.Ref
}

func (in info) set(name string, v vm.Value) { in.t.SetNamed(in.table, name, v) }

func getInfo(t *vm.Thread) int {
	co, arg := optThread(t)
	options := t.OptString(arg+1, "flnSrtu")
	checkArg(t, !strings.HasPrefix(options, ">"), arg+1, "invalid option '>'")

	var call vm.CallInfo
	var nameKind, name string
	f, line := t.Arg(arg), -1
	if f.IsFunction() {
		if call.Fn = luaFunction(t, f); call.Fn == nil {
			call.Native = t.NativeOf(f)
		}
	} else {
		level, ok := checkIndex(t, arg), false
		if call, ok = co.Level(level); !ok || level < 0 {
			return one(t, heap.Nil())
		}
		line = call.Line()
		nameKind, name = co.CallName(level)
		if strings.Contains(options, "f") {
			f = co.Function(call) // This may cost compiled code its frame, so only when asked.
		}
	}

	in := info{t, t.NewTable(0, 0)}
	for _, option := range []byte(options) {
		switch option {
		case 'S':
			in.source(call.Fn)
		case 'l':
			in.set("currentline", count(line))
		case 'u':
			in.parameters(call)
		case 'n':
			in.set("name", nameOrNil(t, name))
			in.set("namewhat", t.NewString(nameKind))
		case 'r':
			in.set("ftransfer", count(0))
			in.set("ntransfer", count(0))
		case 't':
			in.set("istailcall", heap.Bool(call.IsTailCall()))
		case 'L':
			in.activeLines(call.Fn)
		case 'f':
			in.set("func", f)
		default:
			t.ArgError(arg+1, "invalid option")
		}
	}
	return one(t, heap.Table(in.table))
}

func (in info) source(fn *vm.Function) {
	source, short, what, first, last := "=[C]", "[C]", "C", -1, -1
	if fn != nil {
		source, short, what = fn.Chunk.Name, fn.Chunk.ShortName, "Lua"
		if first, last = definedAt(fn); fn.Index == 0 {
			what = "main"
		}
	}
	in.set("source", in.t.NewString(source))
	in.set("short_src", in.t.NewString(short))
	in.set("linedefined", count(first))
	in.set("lastlinedefined", count(last))
	in.set("what", in.t.NewString(what))
}

func (in info) parameters(call vm.CallInfo) {
	upvalues, parameters, vararg := 0, 0, true
	if fn := call.Fn; fn != nil {
		upvalues, parameters, vararg = len(fn.Upvalues), fn.NumParams, fn.IsVararg
	} else {
		upvalues = len(call.Native.Held)
	}
	in.set("nups", count(upvalues))
	in.set("nparams", count(parameters))
	in.set("isvararg", heap.Bool(vararg))
}

func (in info) activeLines(fn *vm.Function) {
	if fn == nil {
		return
	}
	lines := in.t.NewTable(0, 0)
	if !fn.Chunk.Stripped {
		for _, line := range fn.Lines {
			in.t.SetInt(lines, int64(line), heap.Bool(true))
		}
	}
	in.set("activelines", heap.Table(lines))
}
