//go:build unix

package stdlib

import (
	"time"

	"golang.org/x/sys/unix"
)

// processorClock returns a clock of the processor time that this process has used.
func processorClock() func() time.Duration {
	return func() time.Duration {
		var used unix.Timespec
		_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &used) // It fails only for an unknown clock.
		return time.Duration(used.Nano())
	}
}
