//go:build !unix

package main

import "os"

// peakBytes returns 0, as this system does not keep the peak of a process that has ended.
func peakBytes(*os.ProcessState) int64 { return 0 }
