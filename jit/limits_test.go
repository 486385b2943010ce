package jit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moonglass/moonglass/jit"
)

// apiWantLimit checks that pcall catches source's error, twice over, and that the program can then go on.
func apiWantLimit(t *testing.T, engine *jit.Engine, source, want string) {
	t.Helper()
	results, err := engine.Eval(t.Context(), `
		local function attempt() `+source+` end
		local _, first = pcall(attempt)
		local _, second = pcall(attempt)
		local list = {}
		for i = 1, 5000 do list[i] = {tostring(i)} end
		return first, second, #list`)
	if err != nil || !strings.Contains(fmt.Sprint(results[0]), want) || !strings.Contains(fmt.Sprint(results[1]), want) || results[2] != int64(5000) {
		t.Errorf("%s\ngives %.200v, %v\nwant  %q", source, results, err, want)
	}
}

func TestHeapLimit(t *testing.T) {
	apiEachTier(t, func(t *testing.T, cfg jit.Config) {
		cfg.Sandbox, cfg.Limits.Heap = true, 2<<20
		for _, source := range []string{
			"local t = {} for i = 1, 1e9 do t[i] = i end",
			"local t = {} for i = 1, 1e9 do t['k' .. i] = i end",
			"local list while true do list = {list} end",
			"local s = 'x' while true do s = s .. s end",
			"string.rep('x', 1e9)",
			"local f while true do local g = f f = function() return g end end",
			"local t = {} for i = 1, 1e9 do t[i] = coroutine.wrap(coroutine.yield) t[i]() end",
			"local t = {} for i = 1, 1e9 do t[i] = setmetatable({}, {__index = {}}) end",
			"local t = {} for i = 1, 1e9 do t[i] = load('return {a' .. i .. ' = 1}') end",
			"local function f() return 1 + f() end f()",
			// These hold memory of Go's, which has to count too.
			"local t, comment = {}, ('-'):rep(1e4) for i = 1, 1000 do t[i] = assert(load(comment)) end",
			"local t, name = {}, ('x'):rep(1e5) for i = 1, 100 do t[i] = load('', name) end",
			"local t, pattern = {}, ('a?'):rep(5000) for i = 1, 100 do t[i] = string.gmatch('', pattern) end",
			"local s = ('x'):rep(1e5) .. 'y' local function f() s:gsub('y', f) end f()",
			"local s, t = ('x'):rep(1e5), {} local function f() return ('%s%s'):format(s, t) end setmetatable(t, {__tostring = f}) f()",
		} {
			apiWantLimit(t, apiEngine(t, cfg), source, "not enough memory (the heap limit is 2 MiB)")
		}
	})
}

func TestFullHeapLeavesRoomToRecover(t *testing.T) {
	apiEachTier(t, func(t *testing.T, cfg jit.Config) {
		cfg.Limits.Heap = 8 << 20
		apiWant(t, apiEngine(t, cfg), `
			local collections, list = 0
			local function count() setmetatable({}, {__gc = function() collections = collections + 1 count() end}) end
			count()
			local _, why = pcall(function() while true do list = {list} end end)
			local report = why:upper():sub(1, 17)
			list = nil
			for i = 1, 1e5 do list = {i} end
			return report, collections < 20`, "[NOT ENOUGH MEMORY true]")
	})
}

func TestDepthAndSizeLimits(t *testing.T) {
	const stack, nesting = "stack overflow (the limit is 1000000 slots)", "C stack overflow (the limit is 200 nested calls)"
	apiEachTier(t, func(t *testing.T, cfg jit.Config) {
		engine := apiEngine(t, cfg)
		apiMust(t, engine.Register("viaGo", apiCallArgument))
		for _, c := range []struct{ source, want string }{
			{"local function f(a, b, c, d, e) return 1 + f() end f()", stack},
			{"local function f(a, b, c, d, e) return 1 + f() end coroutine.wrap(f)()", stack},
			{"return setmetatable({}, {__index = function(t, k, a, b, c) return t[k] end}).x", stack},
			{"table.unpack({}, 1, 1e7)", "too many results to unpack"},
			{"local function f() assert(pcall(f)) end f()", nesting},
			{"local function f() assert(coroutine.resume(coroutine.create(f))) end f()", nesting},
			{"local function f() string.gsub('a', 'a', f) end f()", nesting},
			{"local function f() table.sort({1, 2}, f) end f()", nesting},
			{"tostring(setmetatable({}, {__tostring = tostring}))", nesting},
			{"local function f() viaGo(f) end f()", nesting},
			{"local t = {} return setmetatable(t, {__index = t}).x", "'__index' chain too long"},
			{"local t = {} setmetatable(t, {__newindex = t}).x = 1", "'__newindex' chain too long"},
			{"assert(load('return ' .. ('('):rep(1e5)))", "limit is 200"},
			{"assert(load('return ' .. ('{'):rep(1e5)))", "limit is 200"},
			{"assert(load(('do '):rep(1e5)))", "limit is 200"},
			{"assert(load('return ' .. ('1 .. '):rep(1e4) .. '1'))", "limit is 200"},
			{"assert(load(('local a '):rep(300)))", "too many local variables (limit is 200)"},
			{"string.rep('x', 1 << 40)", "resulting string too large (the limit is 2147483646 bytes)"},
			{"string.match('', ('()'):rep(40))", "too many captures"},
			{"string.match(('a'):rep(300), ('a?'):rep(300))", "pattern too complex"},
		} {
			apiWantLimit(t, engine, c.source, c.want)
		}
	})
}

// The matcher is the same in every tier, and using up its allowance takes a while.
func TestPatternWorkLimit(t *testing.T) {
	apiWant(t, apiEngine(t, jit.Config{}), `
		local _, why = pcall(string.find, ("a"):rep(4000), ("a*"):rep(8) .. "%f[b]")
		return why:match "pattern too complex", why:match "limit", ("ab"):find "a*b"`, "[pattern too complex limit 1 2]")
}

func TestSandboxIsClosed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "module.lua")
	apiMust(t, os.WriteFile(path, []byte("return 1"), 0o600))
	t.Setenv("MOONGLASS_TEST_VALUE", "set")
	const draw = "return math.random(0), math.random(0)"
	var draws []string
	apiEachTier(t, func(t *testing.T, cfg jit.Config) {
		var out strings.Builder
		cfg.Sandbox, cfg.Stdout = true, &out
		engine := apiEngine(t, cfg)
		results, err := engine.Eval(t.Context(), draw)
		apiMust(t, err)
		if draws = append(draws, fmt.Sprint(results)); draws[0] != fmt.Sprint(results) || results[0] == results[1] {
			t.Errorf("the random numbers are %v", draws)
		}
		apiMust(t, engine.Set("path", path))
		for _, call := range []string{"io.open(path)", "dofile(path)", "os.remove(path)", "os.execute 'exit'", "io.popen 'exit'"} {
			apiWantLimit(t, engine, "assert("+call+")", "not available in the sandbox")
		}
		apiWantLimit(t, engine, "package.path = path require 'module'", "module 'module' not found")
		apiWant(t, engine, "io.write(math.type(os.clock())) return os.getenv 'MOONGLASS_TEST_VALUE'", "[<nil>]")
		if out.String() != "float" {
			t.Errorf("the output is %q", out.String())
		}
	})
	apiWant(t, apiEngine(t, jit.Config{}), fmt.Sprintf("return dofile %q, os.getenv 'MOONGLASS_TEST_VALUE'", path), "[1 set]")
}

func TestTamperedDumpIsRefused(t *testing.T) {
	apiWant(t, apiEngine(t, jit.Config{}), `
		local dump = string.dump(load "return 6 * 7")
		for i = 1, #dump do
			assert(not load(dump:sub(1, i - 1), "cut", "b"), i)
			for bit = 0, 7 do
				local changed = dump:sub(1, i - 1) .. string.char(dump:byte(i) ~ 1 << bit) .. dump:sub(i + 1)
				assert(not load(changed, "changed", "b"), i)
			end
		end
		return load(dump)(), load(dump:gsub("6", "5"), "=five")`, "[42 <nil> five: bad binary format (corrupted chunk)]")
}
