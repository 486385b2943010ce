package main

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// result is every run of one program on one engine.
type result struct {
	seconds, megabytes []float64
	err                error
}

// row is a program's results, in the order of the engines.
type row struct {
	program
	results []result
}

// measure runs p on each engine in turn. The first engine's output is the right one.
func measure(p program, engines []engine, runs int) row {
	results := make([]result, len(engines))
	var want string
	for run := range runs {
		for i, e := range engines {
			r := &results[i]
			if r.err != nil {
				continue
			}
			got := r.add(p, e)
			if run == 0 && i == 0 {
				want = got
			}
			if r.err == nil {
				r.err = p.check(got, want)
			}
		}
	}
	return row{p, results}
}

// add makes one more run, and returns its output.
func (r *result) add(p program, e engine) string {
	var stdout, stderr strings.Builder
	cmd := exec.Command(e.command[0], slices.Concat(e.command[1:], p.args)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.dir, &stdout, &stderr
	started := time.Now()
	if err := cmd.Run(); err != nil {
		r.err = fmt.Errorf("%w: %.600s", err, stderr.String())
		return ""
	}
	r.seconds = append(r.seconds, time.Since(started).Seconds())
	r.megabytes = append(r.megabytes, float64(peakBytes(cmd.ProcessState))/1e6)
	return stdout.String()
}
