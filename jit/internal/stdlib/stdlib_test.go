package stdlib

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/moonglass/moonglass/jit/internal/heap"
	"github.com/moonglass/moonglass/jit/internal/vm"
)

// world is a small machine whose two output streams go to one place.
type world struct {
	*Library
	out *strings.Builder
}

func newWorld(tb testing.TB, cfg Config) world {
	m, err := vm.New(vm.Config{HeapLimit: 16 << 20, CacheWidth: 4})
	if err != nil {
		tb.Fatal(err)
	}
	out := new(strings.Builder)
	cfg.Stdout, cfg.Stderr = out, out
	l := Open(m, cfg)
	tb.Cleanup(func() {
		if err := errors.Join(l.Close(), m.Close()); err != nil {
			tb.Error(err)
		}
	})
	return world{l, out}
}

// run returns what source prints, followed by its error if it has one.
func (w world) run(ctx context.Context, source string, args ...string) (output string, aborted error) {
	w.out.Reset()
	failure, failed, aborted := w.m.Enter(ctx, heap.Nil(), func(t *vm.Thread) int {
		f, err := w.Load(source, "=test", "t", heap.Table(t.Globals))
		must(t, err)
		t.Push(f)
		for _, arg := range args {
			t.Push(t.NewString(arg))
		}
		return t.Call(len(args))
	})
	aborted = errors.Join(aborted, w.Flush())
	if failed {
		w.out.WriteString("error: " + w.m.ErrorText(failure))
	}
	return w.out.String(), aborted
}

func (w world) expect(t *testing.T, source, want string, args ...string) {
	t.Helper()
	if got, err := w.run(t.Context(), source, args...); err != nil || !strings.Contains(got, want) {
		t.Errorf("%s\ngives %q, %v\nwant  %q", source, got, err, want)
	}
}

func TestSandbox(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "secret.lua")
	if err := os.WriteFile(path, []byte("print 'escaped'"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("LUA_PATH", filepath.Join(dir, "?.lua"))
	w := newWorld(t, Config{Sandbox: true})
	for _, call := range []string{
		"io.open(...)", "io.open(..., 'w')", "io.lines(...)", "io.input(...)", "io.output(...)", "io.tmpfile()", "io.popen('echo')",
		"loadfile(...)", "dofile(...)", "os.remove(...)", "os.rename(..., ... .. '2')", "os.tmpname()", "os.execute('echo')",
	} {
		w.expect(t, "assert("+call+")", "not available in the sandbox", path)
	}
	w.expect(t, "package.path = ... require 'secret'", "module 'secret' not found", path)
	w.expect(t, "print(os.getenv 'LUA_PATH', (package.searchpath('', ...)))", "nil\tnil\n", path)
	w.expect(t, "io.write(math.type(os.clock()), ' ', math.type(os.time()), os.date(' %H', 0))", "float integer 00")

	const draw = "print(math.random(0)) math.randomseed() print(math.random(0))"
	first, _ := w.run(t.Context(), draw)
	newWorld(t, Config{Sandbox: true}).expect(t, draw, first)
}

func TestLimitsAreNamed(t *testing.T) {
	const outOfMemory = "not enough memory (the heap limit is 16 MiB)"
	w := newWorld(t, Config{Sandbox: true})
	w.expect(t, "big = ('x'):rep(1 << 20)", "")
	for source, want := range map[string]string{
		"big:rep(1 << 40)":                                          "resulting string too large (the limit is",
		"big:rep(100)":                                              outOfMemory,
		"big:gsub('.', big)":                                        outOfMemory,
		"big:gsub('.+', ('%0'):rep(1e4))":                           outOfMemory,
		"string.pack('c2000000000', '')":                            outOfMemory,
		"table.concat({('1'):rep(100):byte(1, -1)}, big)":           outOfMemory,
		"package.searchpath(big, ('?'):rep(100))":                   outOfMemory,
		"assert(load(function() return big end))":                   "chunk too large (the limit is 131072 bytes)",
		"big:byte(1, -1)":                                           "stack overflow (string slice too long)",
		"big:match(('x?'):rep(300))":                                "pattern too complex",
		"local function f() return assert(pcall(f)) end f()":        "C stack overflow (the limit is 200",
		"local function f() ('a'):gsub('a', f) end f()":             "C stack overflow (the limit is 200",
		"print(xpcall(error, function(e) error(e) end))":            "error in error handling",
		"print(load(function() return string.rep() end))":           "nil\t",
		"assert(load('\\27Lua\\x54\\0\\x19\\x93\\r\\n', '=bytes'))": "bytes: bad binary format (not dumped by Moonglass)",
	} {
		w.expect(t, source, want)
	}
}

// Each of these would run for hours without returning to Lua.
func TestLongCallsCanBeCancelled(t *testing.T) {
	for _, call := range []string{"table.move({}, 1, 1 << 50, 2)", "string.find(a, p)"} {
		w := newWorld(t, Config{Sandbox: true})
		ctx, cancel := context.WithCancel(t.Context())
		w.define(w.m.Globals, "", functions{{"cancel", func(*vm.Thread) int { cancel(); return 0 }}})
		if _, err := w.run(ctx, "a, p = ('a'):rep(50), ('a*'):rep(50) .. 'b' cancel() "+call); !errors.Is(err, context.Canceled) {
			t.Errorf("%s ends with %v", call, err)
		}
		cancel()
	}
}

func TestExit(t *testing.T) {
	output, err := newWorld(t, Config{}).run(t.Context(), "io.write 'bye' pcall(os.exit, 3) print 'still here'")
	if exit, ok := errors.AsType[*ExitError](err); !ok || exit.Code != 3 || output != "bye" {
		t.Errorf("got %q, %v", output, err)
	}
}

func TestFilesAndModules(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("LUA_PATH", "ignored")
	t.Setenv("LUA_PATH_5_4", "?.mod;;")
	w := newWorld(t, Config{Stdin: strings.NewReader("42 rest\r\n")})
	w.expect(t, `unclosed = io.open("a.mod", "w"):write("\u{FEFF}#!lua\r\nreturn debug.getinfo(1).currentline")`, "")
	w.expect(t, "print(require 'a')", "2\ta.mod\n")
	w.expect(t, "require 'b'", "no file '/usr/share/lua/5.4/b.lua'")
	w.expect(t, "unclosed:close() print(os.rename('a.mod', 'c'), dofile 'c', os.remove 'c', (io.open 'c'))", "true\t2\ttrue\tnil\n")
	w.expect(t, "print(io.read('n', 'L'))", "42\t rest\r\n")
}

func TestOutputKeepsItsOrder(t *testing.T) {
	if runtime.GOOS == "windows" || runtime.GOOS == "js" {
		t.Skip("needs a POSIX shell")
	}
	newWorld(t, Config{}).expect(t, `
		io.stdout:setvbuf "full"
		io.write "1" io.stderr:write "2" io.write "3" os.execute "printf 4"
		io.write(io.popen "printf 5":read "a")
		print(os.execute "exit 6")`, "12345nil\texit\t6\n")
}

func TestSortAgreesWithItself(t *testing.T) {
	newWorld(t, Config{Sandbox: true}).expect(t, `
		local kinds = {
			function() return math.random(-50, 50) end,
			function() return math.random() - 0.5 end,
			function() return ("ab\0"):rep(math.random(4)):sub(math.random(3)) end,
		}
		for n = 0, 300 do
			local natural, compared = {}, {}
			for i = 1, n do natural[i] = kinds[n % 3 + 1]() compared[i] = natural[i] end
			table.sort(natural)
			table.sort(compared, function(a, b) return a < b end)
			assert(table.concat(natural, " ") == table.concat(compared, " "), n)
		end
		print "agreed"`, "agreed")
}

func TestHotCallsDoNotAllocate(t *testing.T) {
	w := newWorld(t, Config{Sandbox: true})
	allocations := func(rounds string) float64 {
		return testing.AllocsPerRun(1, func() {
			w.expect(t, `
				local t = {"a", "b"}
				for i = 1, tonumber((...)) do
					local s = ("%5d %s %.2f"):format(1, "x", 0.5):gsub("%s+", "%0"):upper():rep(2)
					table.insert(t, s:match("(%u)") .. s:find("%d"))
					table.remove(t, 1)
					table.unpack(t, 1, #table.concat(t, ",") // 3)
					string.unpack("<i4", string.pack("<i4", 7))
				end
				print "done"`, "done", rounds)
		})
	}
	if few, many := allocations("10"), allocations("2000"); many > few+100 {
		t.Errorf("10 rounds allocate %v times, and 2000 rounds %v times", few, many)
	}
}

// fuzzLua runs source on two strings. Library errors are expected, and caught; source's own assertions are not.
func fuzzLua(f *testing.F, source string) {
	w := newWorld(f, Config{Sandbox: true})
	f.Fuzz(func(t *testing.T, a, b string) {
		if output, err := w.run(t.Context(), source, a, b); output != "" || err != nil {
			t.Error(output, err)
		}
	})
}

func FuzzFormat(f *testing.F) {
	f.Add("%-5d %.3s %q %#a %c%%", "12")
	fuzzLua(f, `
		local format, s = ...
		pcall(string.format, format, s, s, -1, 0.5, math.mininteger, {}, nil)
		assert(load("return " .. ("%q"):format(s))() == s)`)
}

func FuzzPack(f *testing.F) {
	f.Add("<!4 b Xi4 s1 z >I3 c2 d", "\x01\x00\x00\x00\x02abc\x00123xy12345678")
	fuzzLua(f, `
		local format, data = ...
		pcall(string.packsize, format)
		pcall(string.pack, format, data, 1, -1, data)
		local values = table.pack(pcall(string.unpack, format, data))
		if values[1] then
			assert(#string.pack(format, table.unpack(values, 2, values.n - 1)) == values[values.n] - 1)
		end`)
}

func FuzzLoadDump(f *testing.F) {
	f.Add("\x00\x01\x00\x00\x00\x01\x00\x00\x00\x10\x00\x00\x00n", "function f() end")
	w := newWorld(f, Config{Sandbox: true})
	f.Fuzz(func(t *testing.T, header, source string) {
		const load = `local loaded, why = load(...) print(type(loaded) == "function" or type(why) == "string")`
		w.expect(t, load, "true", string(seal([]byte(signature+header+source))))
	})
}
