// Package tier is the policy: when to compile, enter, leave and give up.
package tier

import (
	"github.com/moonglass/moonglass/jit/internal/vm"
	"github.com/moonglass/moonglass/jit/target"
)

// Config is what a Policy is made with.
type Config struct {
	Options       Options
	TargetName    string
	NewTarget     func(target.Memory, target.Host) (target.Target, error)
	KeepListings  bool
	Verify        bool
	StressCompile bool // compile as early as possible
	StressDeopt   bool // fail guards on a seeded schedule
}

// Policy implements vm.Tiers.
type Policy struct {
	Config
	records map[int]*record
}

// New returns the policy of m.
func New(_ *vm.Machine, cfg Config) *Policy { return &Policy{Config: cfg} }

// Close frees all compiled code.
func (p *Policy) Close() error { return nil }
