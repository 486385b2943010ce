package server

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/gorilla/websocket"

	"github.com/moonglass/moonglass/playground"
)

// maxReply bounds what a worker can make the server hold. The longest honest
// replies are listings.
const maxReply = 16 << 20

// refuse returns a reason to end a session that the page should hear.
func refuse(outcome playground.Outcome, format string, args ...any) error {
	return &playground.Ended{Outcome: outcome, Message: fmt.Sprintf(format, args...)}
}

// serveSession gives a WebSocket a worker, for one run.
func (s *server) serveSession(w http.ResponseWriter, r *http.Request) {
	s.sessions.Add(1)
	defer s.sessions.Done()
	conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return // Upgrade has answered
	}

	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	requests := make(chan playground.Request)
	hungUp := make(chan struct{})
	go func() {
		defer close(hungUp)
		cancel(s.readRequests(ctx, conn, requests))
		// Closing a socket with unread data resets it, and our last words could be lost.
		for err := error(nil); err == nil; {
			_, _, err = conn.NextReader()
		}
	}()

	err = s.relay(ctx, conn, requests)
	cancel(err)
	if r.Context().Err() != nil {
		err = refuse(playground.OutcomeStopped, "The server is shutting down.")
	}
	// From here on a failure only means that the page has left already.
	deadline := time.Now().Add(time.Second)
	_ = conn.SetWriteDeadline(deadline)
	if reason, ok := errors.AsType[*playground.Ended](err); ok {
		_ = conn.WriteJSON(playground.Reply{Ended: reason})
	}
	_ = conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""), deadline)
	select {
	case <-hungUp:
	case <-time.After(time.Until(deadline)):
	}
	_ = conn.Close()
}

// readRequests decodes the page's messages until one is wrong or the page leaves.
func (s *server) readRequests(ctx context.Context, conn *websocket.Conn, requests chan<- playground.Request) error {
	// JSON takes up to six bytes for a byte of source, and options take the rest.
	longest := int64(6*s.Limits.Source + 16<<10)
	for {
		_, reader, err := conn.NextReader()
		if err != nil {
			return err
		}
		message, err := io.ReadAll(io.LimitReader(reader, longest))
		if err != nil {
			return err
		}
		if int64(len(message)) == longest {
			return s.Limits.Passed(playground.LimitSource)
		}
		var request playground.Request
		if err := json.Unmarshal(message, &request); err != nil {
			return refuse(playground.OutcomeRefused, "That is not a request: %v.", err)
		}
		select {
		case requests <- request:
		case <-ctx.Done():
			return nil
		}
	}
}

// relay carries requests to a worker and its replies back, until either side is
// done. The worker is gone when it returns.
func (s *server) relay(ctx context.Context, conn *websocket.Conn, requests <-chan playground.Request) error {
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	default:
		return refuse(playground.OutcomeRefused, "The server is full: it has %d runs open. Try again in a moment.", s.Sessions)
	}
	worker, err := s.workers.take(ctx)
	if err != nil {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		s.Log.Error("cannot start a worker", "error", err)
		return refuse(playground.OutcomeCrashed, "The server could not start a process for this run.")
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	context.AfterFunc(ctx, worker.kill)
	go worker.forward(ctx, requests)

	// A session keeps its own limits, but only while the engine heeds it.
	overtime := s.Limits.Passed(playground.LimitRunTime)
	patience := s.Limits.Idle + s.Limits.RunTime
	watchdog := time.AfterFunc(patience, func() { cancel(overtime) })
	defer watchdog.Stop()

	replies := bufio.NewScanner(worker.stdout)
	replies.Buffer(nil, maxReply)
	replies.Split(wholeLines)
	for replies.Scan() {
		watchdog.Reset(patience)
		if err := errors.Join(
			conn.SetWriteDeadline(time.Now().Add(networkTimeout)),
			conn.WriteMessage(websocket.TextMessage, replies.Bytes()),
		); err != nil {
			cancel(err)
		}
	}
	if err := replies.Err(); err != nil {
		cancel(refuse(playground.OutcomeCrashed, "The engine sent a message that is too long to show."))
	}

	err = worker.cmd.Wait()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err == nil:
		return nil
	case worker.cpuTime() >= cpuLimit(s.Limits)-time.Second:
		return overtime
	}
	s.Log.Error("a worker crashed", "error", err, "stderr", string(worker.stderr))
	return refuse(playground.OutcomeCrashed, "The engine's process ended unexpectedly (%v). The server's log has the details.", err)
}

// wholeLines is bufio.ScanLines without the half line that a dying worker may leave.
func wholeLines(data []byte, _ bool) (int, []byte, error) {
	return bufio.ScanLines(data, false)
}
