//go:build !unix

package stdlib

import "time"

// processorClock returns a clock of elapsed time, which is also what C's is on Windows.
func processorClock() func() time.Duration { return stopwatch() }
