//go:build !amd64 || !(linux || darwin)

package amd64

import (
	"errors"

	"github.com/moonglass/moonglass/jit/target"
)

// Available says whether this platform can run amd64 code.
const Available = false

// New fails, since this platform can list amd64 code but not run it.
func New(target.Memory, target.Host) (target.Target, error) {
	return nil, errors.New("amd64: this target needs Linux or macOS on an x86-64 processor; use the wasm target")
}
