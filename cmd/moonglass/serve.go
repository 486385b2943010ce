package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"syscall"

	"github.com/moonglass/moonglass/lessons"
	"github.com/moonglass/moonglass/playground"
	"github.com/moonglass/moonglass/server"
)

type serveCmd struct {
	Addr string `default:"127.0.0.1:7070" help:"Address to listen on. Port 0 picks a free port."`
}

// Run serves the playground until the process is interrupted.
func (c *serveCmd) Run() error {
	host, _, err := net.SplitHostPort(c.Addr)
	if err != nil {
		return fmt.Errorf("%w; --addr takes HOST:PORT, such as 127.0.0.1:7070", err)
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	course, err := lessons.Course()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", c.Addr)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --addr", err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	fmt.Printf("Moonglass is at http://%s/ (Ctrl-C stops it)\n", listener.Addr())
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		slog.Warn("anyone who can reach this address can run programs here", "confined", server.Confined)
	}
	return server.Serve(ctx, listener, server.Config{
		Worker:   []string{self, "worker"},
		Host:     host,
		Lessons:  course,
		Limits:   playground.DefaultLimits(),
		Sessions: server.DefaultSessions,
		Log:      slog.Default(),
	})
}

type workerCmd struct{}

// Run serves one run for the server that started this process.
func (*workerCmd) Run() error { return server.Work() }
