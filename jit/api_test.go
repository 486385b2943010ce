package jit_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
	"sync"
	"testing"

	"github.com/moonglass/moonglass/jit"
)

func apiEngine(t *testing.T, cfg jit.Config) *jit.Engine {
	t.Helper()
	engine, err := jit.New(cfg)
	apiMust(t, err)
	t.Cleanup(func() { apiMust(t, engine.Close()) })
	return engine
}

func apiMust(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func apiWantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the error is %v, want one with %q", err, want)
	}
}

// apiWant checks what source returns, as fmt prints it.
func apiWant(t *testing.T, engine *jit.Engine, source, want string) {
	t.Helper()
	if results, err := engine.Eval(t.Context(), source); err != nil || fmt.Sprint(results) != want {
		t.Errorf("%s\ngives %v, %v\nwant  %s", source, results, err, want)
	}
}

// apiEachTier runs test in the interpreter, and with early compiles on each target.
func apiEachTier(t *testing.T, test func(*testing.T, jit.Config)) {
	var interpreted jit.Config
	apiMust(t, interpreted.Options.SetMaxTier(0))
	t.Run("interpreter", func(t *testing.T) { test(t, interpreted) })
	for _, target := range jit.Targets() {
		t.Run(target, func(t *testing.T) { test(t, jit.Config{Target: target, Stress: []string{"compile"}}) })
	}
}

func TestValuesCrossBothWays(t *testing.T) {
	type celsius float32
	long := strings.Repeat("long\x00\xff", 20)
	engine := apiEngine(t, jit.Config{Stress: []string{"gc"}})
	apiWant(t, engine, "function echo(v) collectgarbage() return v end", "[]")
	for _, c := range []struct{ in, out any }{
		{nil, nil}, {true, true}, {false, false}, {"", ""}, {long, long}, {[]byte("bytes"), "bytes"},
		{int8(-3), int64(-3)}, {uint64(math.MaxInt64), int64(math.MaxInt64)}, {int64(math.MinInt64), int64(math.MinInt64)},
		{2.0, 2.0}, {celsius(0.5), 0.5}, {math.Inf(-1), math.Inf(-1)},
		{[]int(nil), []any{}}, {[2]string{"a", long}, []any{"a", long}}, {[][]bool{{true}, {}}, []any{[]any{true}, []any{}}},
		{[]any{"a", nil, "c"}, map[any]any{int64(1): "a", int64(3): "c"}},
		{map[string]int{"x": 1, long: 2}, map[any]any{"x": int64(1), long: int64(2)}},
		{map[float64]bool{2: true, 1: false}, []any{false, true}},
	} {
		if results, err := engine.Call(t.Context(), "echo", c.in); err != nil || !reflect.DeepEqual(results[0], c.out) {
			t.Errorf("%#v comes back as %#v, %v", c.in, results, err)
		}
		apiMust(t, engine.Set(long, c.in))
		if got, err := engine.Get(long); err != nil || !reflect.DeepEqual(got, c.out) {
			t.Errorf("the global %#v reads as %#v, %v", c.in, got, err)
		}
	}
}

func TestValuesThatCannotCross(t *testing.T) {
	engine := apiEngine(t, jit.Config{})
	cycle := []any{nil}
	cycle[0] = cycle
	for want, value := range map[string]any{
		"cannot pass a Go struct {} to Lua": struct{}{},
		"too large for a Lua integer":       uint64(1 << 63),
		"containing itself":                 cycle,
		"index is NaN":                      map[float64]int{math.NaN(): 1},
	} {
		apiWantError(t, engine.Set("v", value), want)
	}
	_, err := engine.Eval(t.Context(), "local t for i = 1, 1000 do t = {t} end return t")
	apiWantError(t, err, "nested more than 200 deep")
}

func TestCyclicTableKeepsItsCycle(t *testing.T) {
	results, err := apiEngine(t, jit.Config{}).Eval(t.Context(), "local t = {} t.self = t return t")
	apiMust(t, err)
	table := results[0].(map[any]any)
	table["mark"] = true
	if table["self"].(map[any]any)["mark"] != true {
		t.Error("t.self is not t")
	}
}

func TestObjectLivesUntilReleased(t *testing.T) {
	engine := apiEngine(t, jit.Config{})
	results, err := engine.Eval(t.Context(), `
		local state = setmetatable({n = 0}, {__gc = function() collected = true end})
		return function(step) state.n = state.n + step return state.n end`)
	apiMust(t, err)
	counter := results[0].(*jit.Object)
	apiWant(t, engine, "collectgarbage() return collected", "[<nil>]")
	if results, err := counter.Call(t.Context(), 5); err != nil || results[0] != int64(5) {
		t.Errorf("the call gives %v, %v", results, err)
	}
	apiWantError(t, apiEngine(t, jit.Config{}).Set("f", counter), "belongs to another engine")

	counter.Release()
	apiWant(t, engine, "collectgarbage() return collected", "[true]")
	_, err = counter.Call(t.Context(), 1)
	apiWantError(t, err, "has been released")
}

func TestGoAndLuaCallEachOther(t *testing.T) {
	apiEachTier(t, func(t *testing.T, cfg jit.Config) {
		engine := apiEngine(t, cfg)
		apiMust(t, engine.Register("viaGo", func(ctx context.Context, args []any) ([]any, error) {
			return engine.Call(ctx, args[0].(string), args[1:]...)
		}))
		apiMust(t, engine.Register("setScale", func(_ context.Context, args []any) ([]any, error) {
			return nil, engine.Set("scale", args[0])
		}))
		apiWant(t, engine, "function sum(n) return n == 0 and 0 or n + viaGo('sum', n - 1) end return sum(40)", "[820]")
		apiWant(t, engine, "return coroutine.wrap(sum)(10)", "[55]")
		apiWant(t, engine, "return select(2, pcall(sum, 1000)):match 'C stack overflow', sum(3)", "[C stack overflow 6]")
		apiWant(t, engine, "return pcall(viaGo, 'error', 'inner')", "[false inner]")
		apiWant(t, engine, "yield = coroutine.yield return coroutine.wrap(pcall)(viaGo, 'yield')", "[false attempt to yield across a C-call boundary]")
		apiWant(t, engine, `
			scale = 1
			local total = 0
			for i = 1, 200 do
				total = total + scale
				if i % 100 == 0 then setScale(1000) end
			end
			return total`, "[100100]")

		_, err := engine.Eval(t.Context(), "exit = os.exit pcall(viaGo, 'exit', 7)")
		if exit, ok := errors.AsType[*jit.ExitError](err); !ok || exit.Code != 7 {
			t.Errorf("os.exit under a Go function gives %v", err)
		}
	})
}

func TestErrorsHavePositions(t *testing.T) {
	apiEachTier(t, func(t *testing.T, cfg jit.Config) {
		engine := apiEngine(t, cfg)
		for source, want := range map[string]jit.Error{
			"x = 1\n  y = = 2": {Message: "a.lua:2: unexpected symbol near '='", Line: 2, Col: 7, Syntax: true},
			"local function f(t) return t.x end\nfor i = 1, 99 do f(i < 99 and {} or nil) end": {
				Message: "a.lua:1: attempt to index a nil value (local 't')", Line: 1, Col: 28,
			},
			"\uFEFF#!/bin/lua\r\n\r\n error 'mine'": {Message: "a.lua:3: mine", Line: 3, Col: 2},
			"error {}":                              {Message: "(error object is a table value)", Line: 1, Col: 1},
			"error(setmetatable({}, {__tostring = function() return 'told' end}))": {Message: "told", Line: 1, Col: 1},
		} {
			got, ok := errors.AsType[*jit.Error](engine.Run(t.Context(), "a.lua", source))
			if !ok || strings.Contains(got.Traceback, "in main chunk") == want.Syntax {
				t.Fatalf("%q gives %#v", source, got)
			}
			if got.Traceback = ""; *got != want {
				t.Errorf("%q\ngives %#v\nwant  %#v", source, *got, want)
			}
		}
		_, err := engine.Call(t.Context(), "missing")
		apiWantError(t, err, "attempt to call a nil value (global 'missing')")
		apiWant(t, engine, "return 6 * 7", "[42]")
	})
}

func TestPanicInFuncIsALuaError(t *testing.T) {
	apiEachTier(t, func(t *testing.T, cfg jit.Config) {
		engine := apiEngine(t, cfg)
		apiMust(t, engine.Register("first", func(_ context.Context, args []any) ([]any, error) { return []any{args[0]}, nil }))
		apiWant(t, engine, "local n = 0 for i = 1, 50 do n = n + (pcall(first) and 0 or first(1)) end return n", "[50]")
		apiWantError(t, engine.Run(t.Context(), "a.lua", "first()"), "a.lua:1: panic in a Go function: runtime error: index out of range")
	})
}

func TestEngineSurvivesCancellation(t *testing.T) {
	apiEachTier(t, func(t *testing.T, cfg jit.Config) {
		var cancel context.CancelCauseFunc
		stopped, polls := errors.New("stopped"), 0
		cfg.OnPoll = func() {
			if polls++; polls%2 == 0 {
				cancel(stopped)
			}
		}
		engine := apiEngine(t, cfg)
		for _, source := range []string{
			"while true do end",
			"::again:: goto again",
			"local function f() return f() end f()",
			"while true do pcall(function() while true do end end) end",
			"coroutine.wrap(function() local _ <close> = setmetatable({}, {__close = error}) while true do end end)()",
			"table.sort({1, 2, 3}, function() while true do end end)",
			"xpcall(error, function() while true do end end)",
			"setmetatable({}, {__gc = function() while true do end end}) collectgarbage()",
		} {
			var ctx context.Context
			ctx, cancel = context.WithCancelCause(t.Context())
			if err := engine.Run(ctx, "spin", source); !errors.Is(err, stopped) {
				t.Errorf("%s ends with %v", source, err)
			}
			if err := engine.Run(ctx, "late", "ran = true"); !errors.Is(err, stopped) {
				t.Errorf("a run with a cancelled context ends with %v", err)
			}
			cancel(nil)
			apiWant(t, engine, "collectgarbage() local n = 0 for i = 1, 100 do n = n + i end return n, ran, coroutine.isyieldable()", "[5050 <nil> false]")
		}
	})
}

func TestInnerCancellationLeavesTheOuterRun(t *testing.T) {
	apiEachTier(t, func(t *testing.T, cfg jit.Config) {
		cancel := func() {}
		cfg.OnPoll = func() { cancel() }
		engine := apiEngine(t, cfg)
		apiMust(t, engine.Register("briefly", func(ctx context.Context, args []any) ([]any, error) {
			ctx, cancel = context.WithCancel(ctx)
			defer cancel()
			_, err := args[0].(*jit.Object).Call(ctx)
			return []any{errors.Is(err, context.Canceled)}, nil
		}))
		apiWant(t, engine, `
			local function spin() while true do end end
			local n = 0
			for i = 1, 20 do n = n + (briefly(spin) and i or 0) end
			return n`, "[210]")
	})
}

func TestUseAfterClose(t *testing.T) {
	engine := apiEngine(t, jit.Config{KeepListings: true})
	apiMust(t, engine.Register("close", func(context.Context, []any) ([]any, error) { return nil, engine.Close() }))
	apiWantError(t, engine.Run(t.Context(), "a", "close()"), "cannot be closed while it is running")
	results, err := engine.Eval(t.Context(), "return print")
	apiMust(t, err)
	object := results[0].(*jit.Object)
	apiMust(t, engine.Close())

	second := func(_ any, err error) error { return err }
	for i, err := range []error{
		engine.Run(t.Context(), "a", ""), engine.Set("x", 1), engine.Finalize(t.Context()), second(engine.Get("x")),
		second(engine.Eval(t.Context(), "")), second(engine.Call(t.Context(), "print")),
		second(object.Call(t.Context())), second(engine.Listing(1, "ir", "")),
	} {
		if !errors.Is(err, jit.ErrClosed) {
			t.Errorf("call %d gives %v", i, err)
		}
	}
	if object.Release(); engine.Stack() != nil || engine.Passes(1) != nil {
		t.Error("a closed engine still has a stack or passes")
	}
}

func TestFinalizeRunsFinalizers(t *testing.T) {
	var out strings.Builder
	engine := apiEngine(t, jit.Config{Stdout: &out})
	apiWant(t, engine, "for i = 1, 3 do _G[i] = setmetatable({}, {__gc = function() io.write(i) end}) end", "[]")
	if apiMust(t, engine.Finalize(t.Context())); out.String() != "321" {
		t.Errorf("the finalizers print %q", out.String())
	}
}

func TestBadConfig(t *testing.T) {
	for want, cfg := range map[string]jit.Config{
		`target "arm" cannot run here`:        {Target: "arm"},
		`unknown stress mode "all"`:           {Stress: []string{"all"}},
		"heap limit must be from 1 to 3072 M": {Limits: jit.Limits{Heap: 1000}},
	} {
		_, err := jit.New(cfg)
		apiWantError(t, err, want)
	}
}

func TestEnginesRunInParallel(t *testing.T) {
	var group sync.WaitGroup
	for id := range 16 {
		engine := apiEngine(t, jit.Config{Target: jit.Targets()[id%len(jit.Targets())], Limits: jit.Limits{Heap: 4 << 20}})
		apiMust(t, engine.Set("id", id))
		group.Go(func() {
			apiWant(t, engine, `
				string.mine = id
				local sum = 0
				for i = 1, 20000 do sum = sum + #{i, tostring(i)} * string.mine end
				return sum`, fmt.Sprint([]int{40000 * id}))
		})
	}
	group.Wait()
}

// apiCallArgument is a Func that calls its argument.
func apiCallArgument(ctx context.Context, args []any) ([]any, error) {
	function := args[0].(*jit.Object)
	defer function.Release()
	return function.Call(ctx)
}
