package wasmtarget

import (
	"strings"
	"testing"

	"github.com/moonglass/moonglass/jit/ir"
)

func TestVerifierRefusesCallsInAKernel(t *testing.T) {
	ordinary, _ := withObjects(t, noHost(t))
	for body, refused := range map[string]bool{
		"v2 = CallCode v1, 5 offset=16\n Return v2": true,
		"TailCall v1, 5":                 true,
		"v2 = CallHost v1\n Return v2":   false,
		"v2 = CurrentThread\n Return v2": false,
	} {
		f := parse(t, "b0:\n v1 = ArgCount\n "+body)
		if err := ir.Verify(f, ir.MachineLevel, ordinary.Supports); err != nil {
			t.Fatal(err)
		}
		err := ir.Verify(f, ir.MachineLevel, kernel{ordinary}.Supports)
		expect(t, "refusal of "+body, err != nil && strings.Contains(err.Error(), "not supported by the target"), refused)
	}
}
