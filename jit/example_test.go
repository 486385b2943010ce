package jit_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/moonglass/moonglass/jit"
	"github.com/moonglass/moonglass/jit/trace"
)

func Example() {
	engine, err := jit.New(jit.Config{Stdout: os.Stdout})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = engine.Close() }()

	if err := engine.Run(context.Background(), "hello.lua", `print("hello, " .. ...)`, "moon"); err != nil {
		log.Fatal(err)
	}
	// Output: hello, moon
}

func ExampleEngine_Call() {
	engine, err := jit.New(jit.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = engine.Close() }()

	ctx := context.Background()
	if err := engine.Run(ctx, "range.lua", `
		function range(list)
			table.sort(list)
			return list[1], list[#list]
		end`); err != nil {
		log.Fatal(err)
	}
	fmt.Println(engine.Call(ctx, "range", []int{5, 2, 9}))
	// Output: [2 9] <nil>
}

func ExampleEngine_Register() {
	engine, err := jit.New(jit.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = engine.Close() }()

	if err := engine.Register("words", func(_ context.Context, args []any) ([]any, error) {
		if len(args) == 1 {
			if text, ok := args[0].(string); ok {
				return []any{strings.Fields(text)}, nil
			}
		}
		return nil, errors.New("words takes one string")
	}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(engine.Eval(context.Background(), `return #words "a tiered JIT", pcall(words, 1)`))
	// Output: [3 false words takes one string] <nil>
}

func ExampleEngine_Run_cancel() {
	engine, err := jit.New(jit.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = engine.Close() }()

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	fmt.Println(engine.Run(ctx, "spin.lua", "while true do end"))
	// Output: context deadline exceeded
}

func ExampleLimits() {
	engine, err := jit.New(jit.Config{Sandbox: true, Limits: jit.Limits{Heap: 4 << 20}})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = engine.Close() }()

	fmt.Println(engine.Run(context.Background(), "greedy.lua", "local list while true do list = {list} end"))
	// Output: not enough memory (the heap limit is 4 MiB)
}

func ExampleConfig_events() {
	cfg := jit.Config{OnEvent: func(event trace.Event) {
		switch e := event.(type) {
		case *trace.Compile:
			fmt.Println("compile", e.Fn, "in tier", e.Tier)
		case *trace.Deopt:
			fmt.Println("deopt", e.Fn, "on line", e.Line, "for", e.Reason)
		}
	}}
	engine, err := jit.New(cfg)
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = engine.Close() }()

	ctx := context.Background()
	if err := engine.Run(ctx, "double.lua", "function double(x) return x + x end"); err != nil {
		log.Fatal(err)
	}
	for i := range 3000 {
		if _, err := engine.Call(ctx, "double", i); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Println(engine.Call(ctx, "double", 0.25))
	// Output:
	// compile double in tier 1
	// compile double in tier 2
	// deopt double on line 1 for type
	// [0.5] <nil>
}

func ExampleError() {
	engine, err := jit.New(jit.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = engine.Close() }()

	err = engine.Run(context.Background(), "oops.lua", "local point\nprint(point.x)")
	if failure, ok := errors.AsType[*jit.Error](err); ok {
		fmt.Println(failure.Line, failure.Col, failure.Message)
	}
	// Output: 2 7 oops.lua:2: attempt to index a nil value (local 'point')
}
