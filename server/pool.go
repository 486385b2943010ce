package server

import (
	"context"
	"encoding/json"
	"io"
	"os/exec"
	"time"

	"github.com/moonglass/moonglass/playground"
)

// worker is the server's side of a worker process.
type worker struct {
	cmd    *exec.Cmd
	stdin  *json.Encoder
	stdout io.Reader
	stderr head
}

func startWorker(command []string, limits playground.Limits) (*worker, error) {
	w := &worker{cmd: exec.Command(command[0], command[1:]...)}
	w.cmd.Env = []string{} // nil would mean ours
	w.cmd.Stderr = &w.stderr
	w.cmd.SysProcAttr = workerAttributes()
	stdin, err := w.cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	if w.stdout, err = w.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	if err := w.cmd.Start(); err != nil {
		return nil, err
	}
	w.stdin = json.NewEncoder(stdin)
	_ = w.stdin.Encode(limits) // a worker that has died is reported by its session
	return w, nil
}

// forward writes requests to the worker for as long as it lives.
func (w *worker) forward(ctx context.Context, requests <-chan playground.Request) {
	for {
		select {
		case request := <-requests:
			if w.stdin.Encode(request) != nil {
				return
			}
		case <-ctx.Done():
			return
		}
	}
}

func (w *worker) kill() {
	_ = w.cmd.Process.Kill() // fails only if it has ended
}

// cpuTime is what the worker used, once it has been waited for.
func (w *worker) cpuTime() time.Duration {
	return w.cmd.ProcessState.UserTime() + w.cmd.ProcessState.SystemTime()
}

// head keeps the start of what is written to it: enough for a panic and its stack.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), 4096-len(*h))]...)
	return len(p), nil
}

// pool keeps one worker started, so that Run does not wait for a process to load.
// A worker serves one run and is never used again.
type pool struct {
	ready chan started
	done  chan struct{}
}

type started struct {
	worker *worker
	err    error
}

func newPool(ctx context.Context, command []string, limits playground.Limits) *pool {
	p := &pool{ready: make(chan started), done: make(chan struct{})}
	go func() {
		defer close(p.done)
		for {
			spare, err := startWorker(command, limits)
			select {
			case p.ready <- started{spare, err}:
			case <-ctx.Done():
				if err == nil {
					spare.kill()
					_ = spare.cmd.Wait() // says that it was killed
				}
				return
			}
		}
	}()
	return p
}

// take returns a worker, which the caller must wait for.
func (p *pool) take(ctx context.Context) (*worker, error) {
	select {
	case next := <-p.ready:
		return next.worker, next.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// wait returns when the pool's context is done and its spare worker is gone.
func (p *pool) wait() { <-p.done }
