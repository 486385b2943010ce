//go:build !linux || !(amd64 || arm64)

package server

import (
	"syscall"

	"github.com/moonglass/moonglass/playground"
)

// Confined reports whether workers are confined by the kernel on this platform.
const Confined = false

func workerAttributes() *syscall.SysProcAttr { return nil }

// confine leaves a worker to the engine's sandbox and the session's limits.
func confine(playground.Limits) error { return nil }
