//go:build unix

package heap

import "golang.org/x/sys/unix"

// reserve maps size usable bytes at the start of a range that covers every
// 32-bit offset and then some, so that no offset can reach other memory.
func reserve(size int) ([]byte, func() error, error) {
	const span = 1<<32 + 1<<20
	all, err := unix.Mmap(-1, 0, span, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return nil, nil, err
	}
	release := func() error { return unix.Munmap(all) }
	if err := unix.Mprotect(all[:size], unix.PROT_READ|unix.PROT_WRITE); err != nil {
		_ = release()
		return nil, nil, err
	}
	return all[:size:size], release, nil
}

// commit has nothing to do: the kernel supplies pages when they are touched.
func commit([]byte) error { return nil }
