//go:build amd64 && (linux || darwin)

package amd64

import (
	"encoding/binary"
	"fmt"
	"io"
	"runtime/pprof"
	"runtime/trace"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/moonglass/moonglass/jit/ir"
	"github.com/moonglass/moonglass/jit/target"
	"github.com/moonglass/moonglass/jit/target/targettest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func factory(t testing.TB) targettest.Factory {
	return func(mem target.Memory, host target.Host) target.Target {
		m, err := New(mem, host)
		must(t, err)
		t.Cleanup(func() { must(t, m.Close()) })
		return m
	}
}

// echo is a host that returns the request plus the argument.
func echo(request, _ uint32, arg int32) int32 { return int32(request) + arg }

func install(t testing.TB, m target.Target, entry target.Entry, source string) target.Code {
	t.Helper()
	code, err := m.Install([]*ir.Func{parse(t, source)}, []target.Entry{entry})
	must(t, err)
	return code
}

func expectRun(t *testing.T, m target.Target, entry target.Entry, count, want int32) {
	t.Helper()
	if got := m.Run(entry, 1024, count, 0); got != want {
		t.Errorf("entry %d with count %d returned %d, want %d", entry, count, got, want)
	}
}

func TestConformance(t *testing.T) { targettest.Run(t, factory(t)) }

func TestMoreRandomPrograms(t *testing.T) { targettest.Compare(t, factory(t), 1000, 400) }

// hostLoop calls the host count times, and returns count.
const hostLoop = `func loop
b0:
  v1 = ArgCount
  Jump -> b1
b1 <- b0, b1:
  v2:i32 = Phi 0, v3
  v3 = CallHost v2 request=1
  v4 = Lt v3, v1
  Branch v4 -> b1, b2
b2:
  Return v3`

// Signals must be able to arrive at any instruction of the stack switch.
func TestProfilerAndTracer(t *testing.T) {
	if pprof.StartCPUProfile(io.Discard) == nil {
		defer pprof.StopCPUProfile()
	}
	if trace.Start(io.Discard) == nil {
		defer trace.Stop()
	}
	m := factory(t)(make([]byte, 1<<16), echo)
	install(t, m, 1, hostLoop)
	expectRun(t, m, 1, 30_000_000, 30_000_000)
}

func TestUnusualGraphs(t *testing.T) {
	m := factory(t)(make([]byte, 1<<16), echo)
	install(t, m, 1, `func odd
b0:
  v1 = ArgCount
  v2 = Lt v1, 0
  Branch v2 -> b4, b1
b1:
  Branch v1 -> b3, b3
b2:
  Jump -> b3
b3 <- b1, b2, b1:
  v3:i32 = Phi 10, 20, 30
  Return v3
b4:
  Jump -> b5
b5:
  Jump -> b4`)
	expectRun(t, m, 1, 1, 10)
	expectRun(t, m, 1, 0, 30)
}

func TestAddressesAbove2GiB(t *testing.T) {
	mem, err := unix.Mmap(-1, 0, 1<<32-1<<16, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	must(t, err)
	defer func() { must(t, unix.Munmap(mem)) }()
	m := factory(t)(mem, echo)
	install(t, m, 1, `func high
b0:
  v1 = ArgCount
  Store v1, 5
  Store -1073741824, 81985529216486895L offset=8
  v2:i32 = Load -1073741824
  Return v2`)
	expectRun(t, m, 1, -1<<30, 5)
	if got := binary.LittleEndian.Uint64(mem[3<<30+8:]); got != 0x0123456789abcdef {
		t.Errorf("stored %#x", got)
	}
}

func TestReleasedEntriesReachTheHostAndTheirSpaceIsReused(t *testing.T) {
	m := factory(t)(make([]byte, 1<<16), echo)
	install(t, m, 1, "func call\nb0:\n v1 = ArgCount\n v2 = CallCode v1, 3 frame=0\n Return v2")
	const last = maxEntries - 1
	expectRun(t, m, 1, last, 3)
	code := install(t, m, last, "func nine\nb0:\n Return 9")
	expectRun(t, m, 1, last, 9)
	where := code.(*installed).where
	code.Release()
	expectRun(t, m, 1, last, 3)
	if again := install(t, m, 2, "func eight\nb0:\n Return 8").(*installed).where; again != where {
		t.Errorf("new code is at %v, though %v was free", again, where)
	}
	expectRun(t, m, 1, 2, 8)
}

func TestLocations(t *testing.T) {
	code := install(t, factory(t)(make([]byte, 1<<16), echo), 1, `func where
b0:
  v1:i64 = Load 128
  v2 = CallCode 0, 0 frame=0
  v3:f64 = Load 136
  v4 = Spill v1, v2, v3, 7 stores=0:8,8:4,16:8,24:1
  Check v2, v4 request=5
  Return 0`)
	if got, want := code.Locations(5), []string{"[rsp+0x0]", "rbp", "xmm0", "constant 7"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestInstallErrors(t *testing.T) {
	m := factory(t)(make([]byte, 1<<16), echo)
	install(t, m, 1, hostLoop)
	var loads, stores strings.Builder
	for i := range maxSlots + 20 {
		fmt.Fprintf(&loads, "v%d:i64 = Load 128\n", i+1)
		fmt.Fprintf(&stores, "Store 128, v%d\n", i+1)
	}
	for _, c := range []struct {
		entry      target.Entry
		body, want string
	}{
		{0, "", "not between"},
		{maxEntries, "", "not between"},
		{1, "", "still belongs to loop"},
		{2, "v1 = New size=8\n", "not a machine-level op"},
		{2, "v1 = Base\nStore v1, 0 offset=3000000000\n", "does not fit"},
		{2, loads.String() + stores.String(), "stack slots"},
	} {
		f, err := ir.Parse("func bad\nb0:\n" + c.body + "Return 0")
		must(t, err)
		if _, err := m.Install([]*ir.Func{f}, []target.Entry{c.entry}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got error %v, want one with %q", err, c.want)
		}
	}
	install(t, m, 2, hostLoop)
	expectRun(t, m, 2, 5, 5)
}

func BenchmarkCallHost(b *testing.B) {
	m := factory(b)(make([]byte, 1<<16), echo)
	install(b, m, 1, hostLoop)
	b.ResetTimer()
	m.Run(1, 1024, int32(b.N), 0)
}

func BenchmarkRun(b *testing.B) {
	m := factory(b)(make([]byte, 1<<16), echo)
	install(b, m, 1, "func zero\nb0:\n Return 0")
	for b.Loop() {
		m.Run(1, 1024, 0, 0)
	}
}

func BenchmarkInstall(b *testing.B) {
	m := factory(b)(make([]byte, 1<<16), echo)
	funcs := []*ir.Func{parse(b, hostLoop)}
	for b.Loop() {
		code, err := m.Install(funcs, []target.Entry{1})
		must(b, err)
		code.Release()
	}
}

func BenchmarkNew(b *testing.B) {
	mem := make([]byte, 1<<16)
	for b.Loop() {
		m, err := New(mem, echo)
		must(b, err)
		must(b, m.Close())
	}
}
