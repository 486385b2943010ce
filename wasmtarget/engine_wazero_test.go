//go:build !js

package wasmtarget

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"testing"

	"github.com/moonglass/moonglass/jit/target"
)

func TestReleasedModulesAreShed(t *testing.T) {
	var tg target.Target
	churn := func(uint32, uint32, int32) int32 {
		for i := range int64(deadWeight/moduleWeight + 1) {
			install(t, tg, 3, adder(i)).Release()
		}
		return 40
	}
	tg, _ = withObjects(t, churn)
	install(t, tg, 100, parse(t, "b0:\n v1 = CallHost 0 request=1\n v2 = CallCode 2, v1\n Return v2"))
	install(t, tg, 200, adder(2))
	engine := tg.(*wasmTarget).engine
	first := engine.core

	expect(t, "status", tg.Run(100, testBase, 0, 0), 40)
	expect(t, "the core is kept under a live frame", engine.core == first, true)
	expect(t, "status of live code", tg.Run(200, testBase, 1, 0), 3)
	expect(t, "the core is kept afterwards", engine.core == first, false)
	expect(t, "status of a released entry", tg.Run(3, testBase, 0, 0), 40)
	expect(t, "status of a call between modules", tg.Run(100, testBase, 0, 0), 40)
}

func TestAddressesAbove2GiB(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs memory that costs nothing until it is touched")
	}
	const high = 1<<31 + pageSize
	size := uint64(high + 2*pageSize)
	mem := make([]byte, size)
	tg := mustNew(mem, noHost(t))
	install(t, tg, 1, parse(t, fmt.Sprintf(`b0:
		v1 = Base
		v2:i32 = Load %d offset=4
		v3:i32 = Load v2
		Store v1, v3 offset=-8
		Return v3`, high)))
	top := mem[size-2*pageSize:]
	binary.LittleEndian.PutUint32(top[4:], high+8)
	top[8] = 42
	expect(t, "status", tg.Run(1, high+32, 0, 0), 42)
	expect(t, "stored byte", top[24], 42)
	expect(t, "error from Close", tg.Close(), nil)
}
