package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

const luaJIT = "LuaJIT"

// table is one quantity for every program and engine.
type table struct {
	title   string
	format  string
	samples func(result) []float64
	ratio   func(value, base float64) float64
}

// report returns the results as markdown tables.
func report(engines []engine, rows []row) string {
	times := table{
		"Median time, and speed as a multiple of %s's (higher is better):", "%.3f s",
		func(r result) []float64 { return r.seconds }, func(value, base float64) float64 { return base / value },
	}
	memory := table{
		"Median peak memory, and as a multiple of %s's (lower is better):", "%.1f MB",
		func(r result) []float64 { return r.megabytes }, func(value, base float64) float64 { return value / base },
	}
	tables := []string{times.text(engines, rows, 0)}
	if i := slices.IndexFunc(engines, func(e engine) bool { return e.name == luaJIT }); i >= 0 {
		tables = append(tables, times.text(engines, rows, i))
	}
	return strings.Join(append(tables, memory.text(engines, rows, 0)), "\n")
}

// text compares every engine with the one at index base.
func (t table) text(engines []engine, rows []row, base int) string {
	var b strings.Builder
	line := func(first string, cell func(engine int) string) {
		b.WriteString("| " + first + " |")
		for i := range engines {
			b.WriteString(" " + cell(i) + " |")
		}
		b.WriteString("\n")
	}
	// What is missing is NaN, and so is every ratio and mean that it is part of.
	value := func(r row, i int) float64 {
		if r.results[i].err != nil {
			return math.NaN()
		}
		return median(t.samples(r.results[i]))
	}
	ratio := func(r row, i int) float64 { return t.ratio(value(r, i), value(r, base)) }

	fmt.Fprintf(&b, t.title+"\n\n", engines[base].name)
	line("Program", func(i int) string { return engines[i].name })
	line("---", func(int) string { return "---:" })
	for _, r := range rows {
		line(r.name, func(i int) string {
			if r.results[i].err != nil {
				return "failed"
			}
			return fmt.Sprintf(t.format+" (%s)", value(r, i), multiple(ratio(r, i)))
		})
	}
	for _, set := range []string{own, awfy, large} {
		members := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return !r.isOneOf(set) })
		if len(members) == 0 {
			continue
		}
		line(fmt.Sprintf("**Geometric mean, %s (%d)**", set, len(members)), func(i int) string {
			sum := 0.0
			for _, r := range members {
				sum += math.Log(ratio(r, i))
			}
			return "**" + multiple(math.Exp(sum/float64(len(members)))) + "**"
		})
	}
	return b.String()
}

func multiple(ratio float64) string {
	if math.IsNaN(ratio) {
		return "n/a"
	}
	return fmt.Sprintf("%.2fx", ratio)
}

func median(samples []float64) float64 {
	sorted := slices.Sorted(slices.Values(samples))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
