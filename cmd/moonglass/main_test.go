package main

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"moonglass": main}) }

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "sametrace": sameTrace},
	})
}

// exits CODE PROGRAM ARG... is exec, with a check of the exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d", code)
	}
}

// sametrace FILE FILE checks that two traces are well formed, and differ only in their times.
func sameTrace(ts *testscript.TestScript, _ bool, args []string) {
	var traces [2]string
	for i := range traces {
		seq := 0
		for line := range strings.Lines(ts.ReadFile(args[i])) {
			var event map[string]any
			ts.Check(json.Unmarshal([]byte(line), &event))
			if seq > 0 && event["seq"] != float64(seq) {
				ts.Fatalf("event %d is %s", seq, line)
			}
			for field := range event {
				if strings.HasSuffix(field, "_ns") {
					delete(event, field)
				}
			}
			timeless, err := json.Marshal(event)
			ts.Check(err)
			traces[i], seq = traces[i]+string(timeless)+"\n", seq+1
		}
	}
	if traces[0] != traces[1] {
		ts.Fatalf("the traces differ:\n%s\n%s", traces[0], traces[1])
	}
}

func TestEndlessOutputEndsWhenNobodyReads(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "moonglass", "run", "-e", "while true do assert(io.write 'y') end")
	cmd.Stdout = writer
	if err := errors.Join(cmd.Start(), writer.Close(), reader.Close()); err != nil {
		t.Fatal(err)
	}
	if cmd.Wait() == nil {
		t.Error("the run succeeded")
	}
}
