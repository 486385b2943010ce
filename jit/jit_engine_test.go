package jit_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/moonglass/moonglass/jit"
	"github.com/moonglass/moonglass/jit/trace"
)

func TestGoInvalidatesRunningCode(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target string) {
		w := watch(t, configure(t, target, ""))
		noError(t, w.Set("K", 1))
		noError(t, w.Register("change", func(_ context.Context, args []any) ([]any, error) {
			if args[0] == int64(2500) {
				return nil, w.Set("K", 100)
			}
			return nil, nil
		}))
		w.run(t, "loop.lua", "local sum = 0; for i = 1, 2600 do change(i); sum = sum + K end; print(sum)")
		sameText(t, "output", w.output.String(), fmt.Sprintln(2499+101*100))
		w.expectInOrder(t, "osr tier=2", "invalidate cause~K", "deopt reason=assumption")
	})
}

func TestGoInvalidatesIdleCode(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target string) {
		w := watch(t, configure(t, target, "")).run(t, "f.lua", "K = 1; function f() return K end")
		for want := range int64(3) {
			noError(t, w.Set("K", want))
			for range 1500 {
				if got, err := w.Call(t.Context(), "f"); err != nil || got[0] != want {
					t.Fatalf("f() = %v, %v; want %d", got, err, want)
				}
			}
		}
		w.expectInOrder(t, "compile fn=f tier=2", "invalidate fn=f cause~K", "compile fn=f tier=2")
	})
}

// The loop is cancelled only once Go has collected, which needs every goroutine to stop.
func TestEndlessCodeCanBeStopped(t *testing.T) {
	for name, source := range map[string]string{
		"loop":       "while true do end",
		"goto":       "::again:: goto again",
		"tail calls": "local function f() return f() end f()",
		"pcall":      "while true do pcall(function() for _ = 1, math.huge do end end) end",
	} {
		t.Run(name, func(t *testing.T) {
			onEachTarget(t, func(t *testing.T, target string) {
				if runtime.GOOS == "js" {
					t.Skip("there is no second thread to collect on")
				}
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				cfg := configure(t, target, "")
				cfg.OnEvent = func(e trace.Event) {
					if c, ok := e.(*trace.Compile); ok && c.Tier == 2 {
						go func() { runtime.GC(); runtime.GC(); cancel() }()
					}
				}
				w := watch(t, cfg)
				if err := w.Run(ctx, "endless.lua", source); !errors.Is(err, context.Canceled) {
					t.Fatalf("the run ended with %v", err)
				}
				sameText(t, "output afterwards", w.run(t, "next.lua", "print(1)").output.String(), "1\n")
			})
		})
	}
}

// It measures the whole process's heap, so it does not run in parallel with other tests.
func TestDeadCodeIsReclaimed(t *testing.T) {
	const rounds = 100
	for _, target := range jit.Targets() {
		engine, err := jit.New(configure(t, target, "tier1.calls=3 tier2.calls=3"))
		noError(t, err)
		heapAfter := func(keep bool) int64 {
			noError(t, engine.Set("kept", map[string]bool{"on": keep}))
			noError(t, engine.Run(t.Context(), "churn.lua", fmt.Sprintf(`
				for round = 1, %d do
					local f = load("local t = ... return t.x + t.y * t.z, require('moonglass').tier()")
					for i = 1, 4 do f { x = i, y = 2, z = 3 } end
					assert(select(2, f { x = 1, y = 2, z = 3 }) == 2)
					kept[round] = kept.on and f
					if round %% 20 == 0 then collectgarbage() end
				end`, rounds)))
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			return int64(stats.HeapAlloc)
		}
		start := heapAfter(false)
		dropped := heapAfter(false) - start
		kept := heapAfter(true) - start - dropped
		t.Logf("%s: bytes a function: %d dropped, %d kept", target, dropped/rounds, kept/rounds)
		if dropped > kept/4 {
			t.Errorf("on %s, %d functions cost %d bytes when dropped and %d when kept", target, rounds, dropped, kept)
		}
		noError(t, engine.Close())
	}
}

func TestPassesCanBeSwitchedOff(t *testing.T) {
	forEachCorpusProgram(t, func(t *testing.T, p corpusProgram) {
		if !p.hot() {
			return
		}
		for _, option := range passOptions() {
			p.check(t, watch(t, configure(t, "", withoutPasses(option))))
		}
		for _, target := range jit.Targets() {
			p.check(t, watch(t, configure(t, target, withoutPasses(passOptions()...))))
		}
	})
}

func TestAPassThatIsOffDoesNotRun(t *testing.T) {
	t.Parallel()
	for _, off := range passOptions() {
		cfg := configure(t, "", withoutPasses(off))
		cfg.KeepListings = true
		w := watch(t, cfg).run(t, "sum.lua", "local t = {} for i = 1, 3000 do t[i] = { i } end")
		stages := w.Passes(w.matching("compile tier=2")[0].(*trace.Compile).Code)
		for _, option := range passOptions() {
			if slices.Contains(stages, strings.TrimPrefix(option, "pass.")) == (option == off) {
				t.Errorf("with %s=off the stages are %v", off, stages)
			}
		}
	}
}
