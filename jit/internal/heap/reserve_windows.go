package heap

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// reserve takes address space only. Only wasm runs here, which checks its own bounds.
func reserve(size int) ([]byte, func() error, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_READWRITE)
	if err != nil {
		return nil, nil, err
	}
	release := func() error { return windows.VirtualFree(address, 0, windows.MEM_RELEASE) }
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), release, nil
}

// commit makes part of the reserved range usable.
func commit(part []byte) error {
	_, err := windows.VirtualAlloc(uintptr(unsafe.Pointer(&part[0])), uintptr(len(part)), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}
