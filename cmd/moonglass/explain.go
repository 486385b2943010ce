package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/moonglass/moonglass/jit"
	"github.com/moonglass/moonglass/jit/explain"
	"github.com/moonglass/moonglass/jit/trace"
)

type explainCmd struct {
	JSON bool `name:"json" help:"Print one JSON object. The script's own output goes to standard error."`
	script
}

// Run runs the script, and prints what the JIT did with it.
func (c *explainCmd) Run() error {
	var events []trace.Event
	cfg := jit.Config{Stdout: os.Stdout, OnEvent: func(e trace.Event) { events = append(events, e) }}
	if c.JSON {
		cfg.Stdout = os.Stderr
	}
	return c.run(cfg, func(engine *jit.Engine) error {
		report := explain.Explain(engine.Start(), events, c.sourceOf)
		if c.JSON {
			return trace.WriteJSON(os.Stdout, report)
		}
		_, err := fmt.Print("\n", report)
		return err
	})
}

// sourceOf returns the text of the script or of a module, given the name that events have for it.
func (c *explainCmd) sourceOf(chunk string) string {
	tail, shortened := strings.CutPrefix(chunk, "...")
	switch {
	case len(c.Args) > 0 && (chunk == c.name()[1:] || shortened && strings.HasSuffix(c.name(), tail)):
		return c.source
	case chunk == "(command line)" && len(c.Execute) == 1:
		return c.Execute[0]
	case c.Sandbox || !strings.HasSuffix(chunk, ".lua"): // a program can give a chunk any name
		return ""
	}
	text, _ := os.ReadFile(chunk) // without it, a finding only lacks its excerpt
	return string(text)
}
