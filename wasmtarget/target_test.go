package wasmtarget

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/target"
	"github.com/moonglass/moonglass/jit/target/targettest"
	"github.com/moonglass/moonglass/wasmtarget/nodetest"
)

func mustNew(mem target.Memory, host target.Host) target.Target {
	t, err := New(mem, host)
	if err != nil {
		panic(err)
	}
	return t
}

func parse(t testing.TB, text string) *ir.Func {
	t.Helper()
	f, err := ir.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func TestConformance(t *testing.T) { targettest.Run(t, mustNew) }

func TestUnderNode(t *testing.T) { nodetest.Run(t, ".") }

func TestVacantEntriesCallTheHost(t *testing.T) {
	tg, _ := withObjects(t, func(request, base uint32, arg int32) int32 { return int32(request+base) - arg })
	install(t, tg, 1, parse(t, "b0:\n v1 = ArgCount\n v2 = CallCode v1, 5 offset=16\n Return v2"))
	install(t, tg, 3, parse(t, "b0:\n v1 = ArgCount\n TailCall v1, 5"))
	install(t, tg, 4, adder(1)).Release()
	for _, entry := range []target.Entry{target.HostEntry, 4, 5, 1000, 1<<32 - 1} {
		expect(t, fmt.Sprint("Run of ", entry), tg.Run(entry, 100, 5, 0), 95)
		expect(t, fmt.Sprint("call of ", entry), tg.Run(1, 100, int32(entry), 0), 111)
		expect(t, fmt.Sprint("tail call of ", entry), tg.Run(3, 100, int32(entry), 0), 95)
	}
	install(t, tg, 1000, adder(1))
	expect(t, "call after the table grew", tg.Run(1, 100, 1000, 0), 6)
}

func TestBadInput(t *testing.T) {
	if _, err := New(make([]byte, 100), nil); err == nil {
		t.Error("New accepted 100 bytes of memory")
	}
	tg, _ := withObjects(t, noHost(t))
	luaLevel := parse(t, "b0:\n v1 = StackTag slot=0\n Return v1")
	for _, c := range []struct {
		f       *ir.Func
		entries []target.Entry
		want    string
	}{
		{luaLevel, []target.Entry{1}, "v1 is StackTag"},
		{adder(0), nil, "each needs one"},
		{adder(0), []target.Entry{target.HostEntry}, "at entry 0"},
		{adder(0), []target.Entry{maxEntries}, "at entry 10000000"},
	} {
		if _, err := tg.Install([]*ir.Func{c.f}, c.entries); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Install gave %v, want %q", err, c.want)
		}
	}
}

func TestLocations(t *testing.T) {
	f := parse(t, "b0:\n v1 = ArgCount\n v2 = Mul v1, v1\n v3 = Spill v1, v2, 7 stores=0:4,8:4,16:1\n Check v1, v3 request=9\n Return v2")
	tg, _ := withObjects(t, noHost(t))
	code := install(t, tg, 1, f)
	if got, want := code.Locations(9), []string{"local 1", "local 6", "i32.const 7"}; !slices.Equal(got, want) {
		t.Errorf("Locations = %q, want %q", got, want)
	}
	expect(t, "locations of no check", len(code.Locations(10)), 0)
}

// Each host yields to the other goroutines, grows its stack and collects, all
// with compiled frames below it.
func TestManyTargetsAtOnce(t *testing.T) {
	f := parse(t, `b0:
		v1 = ArgCount
		v2 = CallHost v1 request=1
		v3:i32 = Load 0 offset=128
		v4 = Add v2, v3
		Return v4`)
	var wg sync.WaitGroup
	for i := range int32(4) {
		var tg target.Target
		tg, mem := withObjects(t, func(_, base uint32, arg int32) int32 {
			runtime.Gosched()
			if arg == 0 {
				runtime.GC()
				return 0
			}
			return tg.Run(1, base, arg-1, 0)
		})
		binary.LittleEndian.PutUint32(mem[128:], uint32(i))
		install(t, tg, 1, f)
		wg.Go(func() { expect(t, "sum", tg.Run(1, testBase, 100+i, 0), i*(101+i)) })
	}
	wg.Wait()
}

// Under Node, printing and growing Go's memory both call JavaScript.
func TestHostMayPrintAndAllocate(t *testing.T) {
	var kept []byte
	tg, _ := withObjects(t, func(uint32, uint32, int32) int32 {
		kept = make([]byte, 64<<20)
		n, _ := fmt.Println()
		return int32(n)
	})
	install(t, tg, 1, parse(t, fmt.Sprintf("b0:\n v1 = CallHost 0 request=1\n v2:i32 = Load %d\n v3 = Add v1, v2\n Return v3", testObjects)))
	expect(t, "status", tg.Run(1, testBase, 0, 0), 1+testShape)
	runtime.KeepAlive(kept)
}

func TestCallsDoNotAllocate(t *testing.T) {
	tg, _ := withObjects(t, func(uint32, uint32, int32) int32 { return 0 })
	expect(t, "allocations", testing.AllocsPerRun(100, func() { tg.Run(target.HostEntry, testBase, 0, 0) }), 0)
}
