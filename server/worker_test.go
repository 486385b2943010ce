package server

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/moonglass/moonglass/playground"
)

// probe confines itself as a worker does, and fails if it can then do too much or
// too little.
func probe() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	attempts := map[string]func() error{
		"read a file":     func() error { _, err := os.ReadFile(self); return err },
		"open a socket":   func() error { _, err := net.Listen("tcp", "127.0.0.1:0"); return err },
		"start a process": func() error { _, err := os.StartProcess(self, []string{self, "hang"}, &os.ProcAttr{}); return err },
		"raise a limit":   func() error { return confine(playground.DefaultLimits()) },
	}
	if err := confine(playground.DefaultLimits()); err != nil {
		return err
	}
	var failures []error
	if env := os.Environ(); len(env) > 0 {
		failures = append(failures, fmt.Errorf("the environment has %d variables", len(env)))
	}

	// Each attempt takes a new thread, which must start, and must be confined too.
	var lock sync.Mutex
	var threads sync.WaitGroup
	for range 4 {
		for name, attempt := range attempts {
			threads.Go(func() {
				runtime.LockOSThread()
				time.Sleep(time.Millisecond)
				runtime.GC()
				lock.Lock()
				defer lock.Unlock()
				if err := attempt(); !errors.Is(err, os.ErrPermission) {
					failures = append(failures, fmt.Errorf("an attempt to %s gave %v", name, err))
				}
			})
		}
	}
	threads.Wait()
	return errors.Join(failures...)
}

func TestWorkersAreConfined(t *testing.T) {
	if !Confined {
		t.Skip("workers are confined only on Linux")
	}
	w, err := startWorker(command(t, "probe"), playground.DefaultLimits())
	if err != nil {
		t.Fatal(err)
	}
	if err := w.cmd.Wait(); err != nil {
		t.Errorf("%v: %s", err, w.stderr)
	}
}

// When a server dies, the system closes its end of each worker's input.
func TestABusyWorkerExitsWhenItsInputEnds(t *testing.T) {
	limits := playground.DefaultLimits()
	limits.RunTime = time.Hour
	first, err := json.Marshal(limits)
	if err != nil {
		t.Fatal(err)
	}
	line := command(t, "worker")
	cmd := exec.CommandContext(t.Context(), line[0], line[1:]...)
	rest, hangUp := io.Pipe()
	cmd.Stdin = io.MultiReader(strings.NewReader(string(first)+`{"run":{"source":"while true do end"}}`), rest)
	cmd.Stderr = t.Output()
	stdout, err := cmd.StdoutPipe()
	if err := errors.Join(err, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	replies := bufio.NewReader(stdout)
	_, running := replies.ReadString('\n')
	closed := hangUp.Close()
	_, drained := io.Copy(io.Discard, replies)
	if err := errors.Join(running, closed, drained, cmd.Wait()); err != nil {
		t.Error(err)
	}
}
