package stdlib

import (
	"strings"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/number"
	"github.com/moonglass/moonglass/jit/internal/vm"
)

func (l *Library) openBase() {
	m, b := l.m, &l.m.Builtins
	for tag := range heap.NumTags {
		l.typeNames[tag] = l.keep(m.NewString(tag.TypeName()))
	}
	l.gc = collectorSettings{mode: "incremental", pause: 200, stepMultiplier: 100}
	m.Warn = l.warning

	for _, f := range []vm.Value{b.Error, b.IPairs, b.Next, b.Pairs, b.PCall, b.GetMetatable, b.SetMetatable, b.XPCall} {
		m.SetNamed(m.Globals, m.NativeOf(f).Name, f)
	}
	l.define(m.Globals, "", functions{
		{"assert", assert}, {"collectgarbage", l.collectGarbage}, {"dofile", l.doFile},
		{"load", l.load}, {"loadfile", l.loadFile}, {"print", l.print}, {"rawequal", rawEqual}, {"rawget", rawGet},
		{"rawlen", rawLen}, {"rawset", rawSet}, {"select", selectArgs}, {"tonumber", toNumber}, {"tostring", toString},
		{"type", l.typeOf}, {"warn", l.warn},
	})
	m.SetNamed(m.Globals, "_G", heap.Table(m.Globals))
	m.SetNamed(m.Globals, "_VERSION", m.NewString("Lua 5.4"))
	m.SetNamed(l.Loaded, "_G", heap.Table(m.Globals))
}

func assert(t *vm.Thread) int {
	if t.CheckAny(1).Truthy() {
		return t.NumArgs()
	} else if t.NumArgs() == 1 {
		return t.Raise(t.NewString(t.Where(1) + "assertion failed!"))
	}
	return t.Raise(located(t, t.Arg(2)))
}

// located puts the caller's position before an error, if that is a string.
func located(t *vm.Thread, err vm.Value) vm.Value {
	if !err.IsString() {
		return err
	}
	return t.NewString(t.Where(1) + t.Text(err.Ref()))
}

func (l *Library) print(t *vm.Thread) int {
	// Like C's, it has no way to report that the output is gone.
	put := func(v vm.Value) { _, _ = l.stdout.Write(l.bytesOf(t, v)) }
	for i := 1; i <= t.NumArgs(); i++ {
		v := printable(t, t.Slot(i))
		if i > 1 {
			put(t.NewString("\t"))
		}
		put(v)
	}
	put(t.NewString("\n"))
	return 0
}

func (l *Library) warn(t *vm.Thread) int {
	b := append(l.buffer(), t.CheckString(1)...)
	for i := 2; i <= t.NumArgs(); i++ {
		b = append(b, t.CheckString(i)...)
		checkSize(t, int64(len(b)))
	}
	switch text := t.Text(l.finish(b).Ref()); {
	case t.NumArgs() > 1 || !strings.HasPrefix(text, "@"):
		l.warning(text)
	case text == "@on" || text == "@off":
		l.warnings = text == "@on"
	}
	return 0
}

func (l *Library) warning(message string) {
	if l.warnings {
		_, _ = l.stderr.Write([]byte("Lua warning: " + message + "\n")) // There is nowhere left to report to.
	}
}

func (l *Library) typeOf(t *vm.Thread) int { return one(t, l.typeNames[t.CheckAny(1).Tag]) }

func toString(t *vm.Thread) int { return one(t, t.ToString(t.CheckAny(1))) }

func toNumber(t *vm.Thread) int {
	if t.Arg(2).IsNil() {
		if v, ok := t.ToNumber(t.CheckAny(1)); ok {
			return one(t, v)
		}
		return one(t, heap.Nil())
	}
	base := uint64(t.CheckInt(2))
	if !t.Arg(1).IsString() {
		t.ArgTypeError(1, "string")
	}
	checkArg(t, base >= 2 && base <= 36, 2, "base out of range")
	digits, negative := number.CutSign(strings.Trim(t.CheckString(1), number.Spaces))
	var n uint64
	valid := digits != ""
	for i := range len(digits) {
		d := number.Digit(digits[i])
		n, valid = n*base+d, valid && d < base
	}
	if !valid {
		return one(t, heap.Nil())
	} else if negative {
		n = -n
	}
	return one(t, heap.Int(int64(n)))
}

func selectArgs(t *vm.Thread) int {
	n := int64(t.NumArgs() - 1)
	if v := t.Arg(1); v.IsString() && strings.HasPrefix(t.Text(v.Ref()), "#") {
		return one(t, heap.Int(n))
	}
	i := t.CheckInt(1)
	checkArg(t, i != 0 && i >= -n, 1, "index out of range")
	if i < 0 {
		return int(-i)
	}
	return int(max(n-i+1, 0))
}

func tableOrNil(table vm.Ref) vm.Value {
	if table == 0 {
		return heap.Nil()
	}
	return heap.Table(table)
}

func rawEqual(t *vm.Thread) int { return one(t, heap.Bool(t.Equal(t.CheckAny(1), t.CheckAny(2)))) }

func rawGet(t *vm.Thread) int { return one(t, t.Get(t.CheckTable(1), t.CheckAny(2))) }

func rawSet(t *vm.Thread) int {
	t.RawSet(t.CheckTable(1), t.CheckAny(2), t.CheckAny(3))
	return one(t, t.Arg(1))
}

func rawLen(t *vm.Thread) int {
	v := t.Arg(1)
	if v.IsString() {
		return stringLen(t)
	} else if v.Tag != heap.TagTable {
		t.ArgTypeError(1, "table or string")
	}
	return one(t, heap.Int(t.Length(v.Ref())))
}

// collectorSettings are remembered so that they can be reported. There is one
// collector, and they do not tune it.
type collectorSettings struct {
	mode                  string
	pause, stepMultiplier int64
	stepped               int64 // bytes of work that "step" has been asked for
}

func (l *Library) collectGarbage(t *vm.Thread) int {
	options := [...]string{"collect", "count", "step", "stop", "restart", "isrunning", "incremental", "generational", "setpause", "setstepmul"}
	option := options[checkOption(t, 1, t.OptString(1, "collect"), options[:]...)]
	if t.Finalizing() {
		return one(t, heap.Nil())
	}
	result := heap.Int(0)
	switch option {
	case "collect":
		t.CollectGarbage()
	case "count":
		result = heap.Float(float64(t.Used()) / 1024)
	case "step":
		result = heap.Bool(l.step(t, t.OptInt(2, 0)))
	case "stop", "restart":
		t.Pause(option == "stop")
	case "isrunning":
		result = heap.Bool(!t.Paused())
	case "incremental", "generational":
		result, l.gc.mode = t.NewString(l.gc.mode), option
	case "setpause":
		result, l.gc.pause = heap.Int(l.gc.pause), t.OptInt(2, 0)
	case "setstepmul":
		result, l.gc.stepMultiplier = heap.Int(l.gc.stepMultiplier), t.OptInt(2, 0)
	}
	return one(t, result)
}

// step collects once the steps so far add up to the heap's size, so that a
// program that steps often does not pay for a whole collection each time.
func (l *Library) step(t *vm.Thread, kilobytes int64) (finished bool) {
	const smallestStep = 256
	l.gc.stepped += min(max(kilobytes, smallestStep), heap.MaxLimit) << 10
	if l.gc.stepped < t.Used() && l.gc.mode != "generational" {
		return false
	}
	l.gc.stepped = 0
	t.CollectGarbage()
	return true
}
