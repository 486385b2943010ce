// Package playground is the page, and the logic of the runs that it shows.
//
// A session is one run of one program. It knows nothing of sockets or processes:
// requests arrive on a channel and replies leave through a function.
//
// All of it happens on the goroutine that runs the engine. The engine calls a hook
// at each event and at each poll, and the session does its work there:
//
//	engine ... hook ..... hook ..... hook                  ..... hook ... end
//	            |          |          |                    |               |
//	          collect    send a     pause: answer requests until         answer
//	                     batch      one of them resumes or stops         requests
//
// To pause is simply not to return from the hook. So the stack that the page shows
// is the real one, nothing needs a lock, and the session needs no second thread,
// which a browser would not give it.
//
// Only the end of a run can come from outside, by cancelling its context. A long
// library call, such as a hopeless pattern match, watches that but calls no hook.
package playground

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/moonglass/moonglass/jit"
	"github.com/moonglass/moonglass/jit/trace"
)

// Chunk is the program's name in events and error messages.
const Chunk = "main.lua"

const (
	batchInterval  = 16 * time.Millisecond // a frame of the page
	batchEvents    = 1000
	queuedRequests = 64
	shownFrames    = 20      // of a paused stack, which may be very deep
	shownMessage   = 8 << 10 // bytes of an error, which may be any string
)

type session struct {
	limits   Limits
	requests <-chan Request
	send     func(Reply)
	engine   *jit.Engine

	// The cause of ctx is how the run ended: an *Ended, and the first one wins.
	// From then on, nothing more that the program does is reported.
	ctx context.Context
	end context.CancelCauseFunc

	until  []string // the kinds of event to pause at
	paused bool
	over   bool // no more requests will be read

	started  time.Time // moved forward by each pause
	overtime *time.Timer
	batch    Progress
	sentAt   time.Duration
	events   int
	output   int
}

// Serve runs a session. It returns when requests is closed, when the run is
// refused, or when it has waited for a request for longer than the idle limit.
func Serve(requests <-chan Request, send func(Reply), limits Limits) error {
	s := &session{limits: limits, send: send}
	s.ctx, s.end = context.WithCancelCause(context.Background())
	defer s.end(nil)
	done := make(chan struct{})
	defer close(done)
	s.requests = s.screen(requests, done)

	first, ok := s.await()
	if !ok {
		return nil
	}
	if refusal := s.prepare(first.Run); refusal != nil {
		send(Reply{Ended: refusal})
		return nil
	}
	s.started = time.Now()
	s.overtime = time.AfterFunc(limits.RunTime, func() { s.end(limits.Passed(LimitRunTime)) })
	defer s.overtime.Stop()
	err := s.engine.Run(s.ctx, Chunk, first.Run.Source)
	if err == nil {
		err = s.engine.Finalize(s.ctx)
	}
	s.end(s.outcome(err))
	s.flush()
	send(Reply{Ended: context.Cause(s.ctx).(*Ended)})
	for !s.over {
		if request, ok := s.await(); ok {
			s.handle(request)
		}
	}
	return s.engine.Close()
}

// screen passes requests on, but acts on a stop at once.
func (s *session) screen(requests <-chan Request, done <-chan struct{}) <-chan Request {
	screened := make(chan Request, queuedRequests)
	go func() {
		defer close(screened)
		defer s.end(&Ended{Outcome: OutcomeStopped})
		for request := range requests {
			if request.Stop != nil {
				s.end(&Ended{Outcome: OutcomeStopped})
			}
			select {
			case screened <- request:
			case <-done:
				return
			}
		}
	}()
	return screened
}

// prepare makes the engine for a run, or says why there will be none.
func (s *session) prepare(run *Run) *Ended {
	if run == nil {
		return &Ended{Outcome: OutcomeRefused, Message: `The first request must be "run".`}
	}
	if len(run.Source) > s.limits.Source {
		return s.limits.Passed(LimitSource)
	}
	options, err := run.options()
	if err == nil {
		s.engine, err = jit.New(jit.Config{
			Target:       run.Target,
			Options:      options,
			Sandbox:      true,
			Stdout:       s,
			Stderr:       s,
			Limits:       jit.Limits{Heap: s.limits.Memory},
			OnEvent:      s.onEvent,
			OnPoll:       s.onPoll,
			KeepListings: true,
		})
	}
	if err != nil {
		return &Ended{Outcome: OutcomeRefused, Message: err.Error()}
	}
	s.until = run.Until
	return nil
}

func (r *Run) options() (jit.Options, error) {
	var options jit.Options
	for _, name := range slices.Sorted(maps.Keys(r.Options)) {
		if err := options.Set(name, r.Options[name]); err != nil {
			return options, err
		}
	}
	if r.MaxTier == nil {
		return options, nil
	}
	err := options.SetMaxTier(*r.MaxTier)
	return options, err
}

// outcome says what the result of Engine.Run means.
func (s *session) outcome(err error) *Ended {
	if err == nil {
		return &Ended{Outcome: OutcomeFinished}
	}
	if exit, ok := errors.AsType[*jit.ExitError](err); ok {
		return &Ended{Outcome: OutcomeFinished, Message: fmt.Sprintf("The program exited with status %d.", exit.Code)}
	}
	failure, ok := errors.AsType[*jit.Error](err)
	if !ok {
		return &Ended{Outcome: OutcomeCrashed, Message: err.Error()}
	}
	ended := &Ended{Outcome: OutcomeError, Message: shorten(failure.Message)}
	if strings.HasPrefix(failure.Message, "not enough memory") {
		ended = s.limits.Passed(LimitMemory)
	}
	ended.Line, ended.Col, ended.Traceback = failure.Line, failure.Col, shorten(failure.Traceback)
	return ended
}

func shorten(text string) string {
	if len(text) > shownMessage {
		return text[:shownMessage] + "..."
	}
	return text
}

func (s *session) live() bool { return s.ctx.Err() == nil }

func (s *session) clock() time.Duration { return time.Since(s.started) }

// Write collects the program's output.
func (s *session) Write(p []byte) (int, error) {
	if s.live() {
		kept := p[:min(len(p), s.limits.Output-s.output)]
		s.batch.Output = append(s.batch.Output, kept...)
		s.output += len(kept)
		if len(kept) < len(p) {
			s.end(s.limits.Passed(LimitOutput))
		}
		s.flushIfDue()
	}
	return len(p), nil
}

func (s *session) onEvent(event trace.Event) {
	if s.events == s.limits.Events {
		s.end(s.limits.Passed(LimitEvents))
	}
	if !s.live() {
		return
	}
	s.events++
	event.Head().AtNS = int64(s.clock()) // the engine's clock runs on during pauses
	s.batch.Events = append(s.batch.Events, event)
	s.paused = slices.Contains(s.until, event.Head().Kind)
	s.attend(true)
}

func (s *session) onPoll() {
	if s.live() {
		s.attend(false)
	}
}

// attend does what is due, and returns when the engine may go on.
func (s *session) attend(atEvent bool) {
	s.flushIfDue()
	if !s.paused && len(s.requests) == 0 {
		return
	}
	stoppedAt := s.clock()
	s.overtime.Stop()
	if !s.paused {
		s.handle(<-s.requests)
	}
	if s.paused {
		s.pause(atEvent)
	}
	s.started = time.Now().Add(-stoppedAt)
	s.overtime.Reset(s.limits.RunTime - stoppedAt)
}

func (s *session) pause(atEvent bool) {
	s.flush()
	stack := s.engine.Stack()
	s.send(Reply{Paused: &Paused{AtEvent: atEvent, Stack: stack[:min(len(stack), shownFrames)], Deeper: len(stack) > shownFrames}})
	for s.paused && s.live() {
		if request, ok := s.await(); ok {
			s.handle(request)
		}
	}
}

func (s *session) flushIfDue() {
	if s.clock()-s.sentAt >= batchInterval || len(s.batch.Events) >= batchEvents {
		s.flush()
	}
}

func (s *session) flush() {
	s.sentAt = s.clock()
	batch := s.batch
	batch.ClockNS = int64(s.sentAt)
	s.batch = Progress{}
	s.send(Reply{Progress: &batch})
}

// await waits for a request. If none will come, it ends the session.
func (s *session) await() (request Request, ok bool) {
	select {
	case request, ok = <-s.requests:
		s.over = !ok
	case <-time.After(s.limits.Idle):
		s.quit(s.limits.Passed(LimitIdle))
	}
	return request, ok
}

func (s *session) quit(cause *Ended) {
	s.over = true
	s.end(cause)
}

func (s *session) handle(request Request) {
	switch {
	case request.Listing != nil:
		s.send(Reply{Listing: s.listing(*request.Listing)})
	case request.Pause != nil:
		s.paused = true
	case request.Resume != nil:
		s.paused, s.until = false, request.Resume.Until
	case request.Stop != nil: // screen has done it
	default:
		s.quit(&Ended{Outcome: OutcomeRefused, Message: `A request after the first must be "pause", "resume", "stop" or "listing".`})
	}
}

func (s *session) listing(query ListingQuery) *Listing {
	lines, err := s.engine.Listing(query.Code, query.Stage, query.Pass)
	if err != nil {
		return &Listing{Query: query, Error: err.Error()}
	}
	return &Listing{Query: query, Lines: lines, Passes: s.engine.Passes(query.Code)}
}
