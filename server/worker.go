package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"time"

	"github.com/moonglass/moonglass/playground"
)

// Work is the main function of a worker process. It reads the limits and then
// requests from standard input, and writes replies to standard output, each as a
// line of JSON. It confines the process for good, which must exit when it returns.
func Work() error {
	signal.Ignore(os.Interrupt) // Ctrl-C reaches us too, but the server decides
	runtime.GOMAXPROCS(2)       // the guest and Go's collector

	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	var limits playground.Limits
	if err := in.Decode(&limits); err != nil {
		return fmt.Errorf("reading the limits: %w", err)
	}
	if err := confine(limits); err != nil {
		return fmt.Errorf("confining the worker: %w", err)
	}

	// The session starts with its first request, since a spare worker is not idle.
	// Reading goes on beside it, so that when the server dies and our input ends,
	// we exit whatever the engine is doing.
	requests := make(chan playground.Request, 1)
	done := make(chan error, 2)
	go func() {
		for first := true; ; first = false {
			var request playground.Request
			if err := in.Decode(&request); err != nil {
				done <- err
				return
			}
			requests <- request
			if first {
				go func() {
					done <- playground.Serve(requests, func(reply playground.Reply) {
						if err := out.Encode(reply); err != nil {
							done <- err
						}
					}, limits)
				}()
			}
		}
	}()
	if err := <-done; !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// cpuLimit is the processor time at which a worker is killed. It leaves room for
// two busy threads and for listings, so it is reached only if the engine no
// longer heeds the session.
func cpuLimit(limits playground.Limits) time.Duration {
	return 2*limits.RunTime + 5*time.Second
}
