// Package server serves the playground over HTTP, and runs each program in a
// worker process of its own. No guest code runs in the server's process.
package server

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzhttp"

	"github.com/moonglass/moonglass/lessons"
	"github.com/moonglass/moonglass/playground"
)

// DefaultSessions is how many runs may be open at once.
const DefaultSessions = 32

// The editor writes a style element, so styles may be inline. Scripts may not.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; " +
	"img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

const (
	networkTimeout  = 10 * time.Second // to read a request or write a message
	shutdownTimeout = 2 * time.Second
)

// Config describes a server.
type Config struct {
	Worker   []string // the command line of a program that calls Work
	Host     string   // a name to answer to, besides localhost and the server's own address
	Lessons  []lessons.Lesson
	Limits   playground.Limits
	Sessions int
	Log      *slog.Logger
}

type server struct {
	Config
	site     map[string][]byte
	workers  *pool
	slots    chan struct{} // holds a token for each open session
	sessions sync.WaitGroup
}

// Serve answers on listener until ctx is done. It then tells the open sessions,
// and returns when their workers are gone.
func Serve(ctx context.Context, listener net.Listener, config Config) error {
	site, err := playground.Site(config.Lessons, config.Limits)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &server{
		Config:  config,
		site:    site,
		workers: newPool(ctx, config.Worker, config.Limits),
		slots:   make(chan struct{}, config.Sessions),
	}
	web := &http.Server{
		Handler:      s.routes(),
		BaseContext:  func(net.Listener) context.Context { return ctx },
		ReadTimeout:  networkTimeout,
		WriteTimeout: networkTimeout,
		IdleTimeout:  time.Minute,
		ErrorLog:     slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- web.Serve(listener) }()
	select {
	case err = <-failed:
		cancel()
	case <-ctx.Done():
	}

	grace, stop := context.WithTimeout(context.Background(), shutdownTimeout)
	defer stop()
	if web.Shutdown(grace) != nil {
		err = errors.Join(err, web.Close())
	}
	s.sessions.Wait()
	s.workers.wait()
	return err
}

func (s *server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "ok\n")
	})
	mux.HandleFunc("GET /session", s.serveSession)
	mux.Handle("GET /{name...}", gzhttp.GzipHandler(http.HandlerFunc(s.serveFile)))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		switch origin := r.Header.Get("Origin"); {
		case !s.ownHost(r):
			http.Error(w, "This server does not answer to that host name. Open the address that it printed.", http.StatusForbidden)
		case origin != "" && !strings.EqualFold(origin, "http://"+r.Host):
			http.Error(w, "This server takes requests only from its own page.", http.StatusForbidden)
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

// ownHost reports whether a request was addressed to this server. Any site can
// point its own name at 127.0.0.1, and its pages would then pass the check of
// Origin. The port is not compared, so that tunnels work.
func (s *server) ownHost(r *http.Request) bool {
	name := (&url.URL{Host: r.Host}).Hostname()
	if ip, err := netip.ParseAddr(name); err == nil {
		local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
		return ip.IsLoopback() || ip.IsUnspecified() || ok && ip == local.AddrPort().Addr().Unmap()
	}
	return strings.EqualFold(name, "localhost") || name != "" && strings.EqualFold(name, s.Host)
}

func (s *server) serveFile(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.PathValue("name"), "index.html")
	content, ok := s.site[name]
	if !ok {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`W/"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
