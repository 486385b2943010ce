//go:build amd64 && (linux || darwin)

package amd64

import (
	"testing"

	"github.com/moonglass/moonglass/jit/target"
	"github.com/moonglass/moonglass/jit/target/targettest"
)

func factory(t testing.TB) targettest.Factory {
	return func(mem target.Memory, host target.Host) target.Target {
		m, err := New(mem, host)
		if err != nil {
			t.Fatal(err)
		}
		return m
	}
}

func TestConformance(t *testing.T) { targettest.Run(t, factory(t)) }

func TestMoreRandomPrograms(t *testing.T) { targettest.Compare(t, factory(t), 1000, 1000) }
