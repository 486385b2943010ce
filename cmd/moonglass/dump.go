package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/moonglass/moonglass/jit"
	"github.com/moonglass/moonglass/jit/trace"
)

type dumpCmd struct {
	Stage string `required:"" enum:"bytecode,ir,asm,wat" placeholder:"bytecode|ir|asm|wat" help:"The form to print."`
	Fn    string `placeholder:"NAME" help:"Only the function with this name."`
	Pass  string `placeholder:"NAME" help:"With --stage ir: after this pass, or 'build' or 'lower'. The default is after all passes."`
	script
}

// Run runs the script with its output on standard error, and prints the listings.
func (c *dumpCmd) Run() error {
	if c.Pass != "" && c.Stage != "ir" {
		return fmt.Errorf("--pass goes with --stage ir, not %s", c.Stage)
	}
	var compiles []*trace.Compile
	cfg := jit.Config{Stdout: os.Stderr, KeepListings: true, OnEvent: func(e trace.Event) {
		if compile, ok := e.(*trace.Compile); ok && (c.Fn == "" || compile.Fn == c.Fn) {
			compiles = append(compiles, compile)
		}
	}}
	return c.run(cfg, func(engine *jit.Engine) error {
		if c.Stage == "bytecode" {
			return c.printBytecode()
		}
		return c.printCompiles(engine, compiles)
	})
}

func (c *dumpCmd) printBytecode() error {
	name, source := "=(command line)", strings.Join(c.Execute, "\n")
	if len(c.Args) > 0 {
		name, source = c.name(), c.source
	}
	functions, err := jit.Bytecode(name, source)
	if err != nil {
		return err
	}
	functions = slices.DeleteFunc(functions, func(f jit.Function) bool { return c.Fn != "" && f.Name != c.Fn })
	if len(functions) == 0 {
		return fmt.Errorf("the script has no function named %q", c.Fn)
	}
	for _, f := range functions {
		printLines(f.Lines)
	}
	return nil
}

func (c *dumpCmd) printCompiles(engine *jit.Engine, compiles []*trace.Compile) error {
	var failure error
	printed := false
	for _, compile := range compiles {
		lines, err := engine.Listing(compile.Code, c.Stage, c.Pass)
		if err != nil { // tier 1 goes through no passes
			failure = err
			continue
		}
		printed = true
		fmt.Printf(";; code %d: %s (%s:%d), tier %d\n", compile.Code, compile.Fn, compile.Chunk, compile.Line, compile.Tier)
		printLines(lines)
	}
	switch {
	case printed:
		return nil
	case failure != nil:
		return failure
	case c.Fn != "":
		return fmt.Errorf("no function named %q was compiled; it may not have got hot, or have been inlined", c.Fn)
	}
	fmt.Fprintln(os.Stderr, "moonglass: nothing got hot enough to be compiled; try --stress compile")
	return nil
}

// printLines prints a listing, noting the source line wherever that changes.
func printLines(lines []jit.Line) {
	var text strings.Builder
	var last jit.Line
	for _, line := range lines {
		if line.Line != 0 && (line.Line != last.Line || line.Fn != last.Fn) {
			fmt.Fprintf(&text, "%-64s ;; %s:%d\n", line.Text, line.Fn, line.Line)
			last = line
		} else {
			text.WriteString(line.Text + "\n")
		}
	}
	fmt.Println(text.String())
}

type optionsCmd struct{}

// Run prints the option table.
func (optionsCmd) Run() error {
	for _, info := range jit.OptionTable() {
		fmt.Printf("%s=%s  (%s)\n    %s\n", info.Name, info.Default, allowedValues(info), info.Help)
	}
	return nil
}

func allowedValues(info jit.OptionInfo) string {
	if len(info.Values) == 0 {
		return fmt.Sprintf("%d to %d", info.Min, info.Max)
	}
	return strings.Join(info.Values, ", ")
}
