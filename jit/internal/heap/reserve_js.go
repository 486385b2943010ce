package heap

// reserve puts the heap inside Go's own linear memory, which generated modules import.
func reserve(size int) ([]byte, func() error, error) {
	return make([]byte, size), func() error { return nil }, nil
}

func commit([]byte) error { return nil }
