package jit_test

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/moonglass/moonglass/jit"
	"github.com/moonglass/moonglass/jit/trace"
)

// TestDebianLibraries compares scripts that use lua-dkjson, lua-argparse and lua-unit with PUC Lua.
func TestDebianLibraries(t *testing.T) {
	const installed = "/usr/share/lua/5.4"
	t.Setenv("LUA_PATH_5_4", installed+"/?.lua")
	for _, library := range []string{"dkjson", "argparse", "luaunit"} {
		t.Run(library, func(t *testing.T) {
			_, noLibrary := os.Stat(filepath.Join(installed, library+".lua"))
			lua, noLua := exec.LookPath(cmp.Or(os.Getenv("MOONGLASS_LUA"), "lua5.4"))
			if err := errors.Join(noLibrary, noLua); err != nil && os.Getenv("CI") == "true" {
				t.Fatal(err)
			} else if err != nil {
				t.Skip(err)
			}
			script := "testdata/libraries/" + library + ".lua"
			want, err := exec.CommandContext(t.Context(), lua, script).Output()
			apiMust(t, err)
			apiCompareTiers(t, script, string(want))
		})
	}
}

func apiCompareTiers(t *testing.T, script, want string) {
	source, err := os.ReadFile(script)
	apiMust(t, err)
	for tier := range 3 {
		for _, target := range jit.Targets() {
			t.Run(fmt.Sprintf("tier%d-%s", tier, target), func(t *testing.T) {
				var out strings.Builder
				highest := 0
				cfg := jit.Config{Target: target, Stdout: &out, Verify: true, OnEvent: func(e trace.Event) {
					if compile, ok := e.(*trace.Compile); ok {
						highest = max(highest, compile.Tier)
					}
				}}
				apiMust(t, errors.Join(cfg.Options.SetMaxTier(tier), cfg.Options.Set("tier2.calls", "300")))
				apiMust(t, apiEngine(t, cfg).Run(t.Context(), script, string(source)))
				if out.String() != want || highest != tier {
					t.Errorf("after reaching tier %d, the output is\n%s\nPUC Lua's is\n%s", highest, &out, want)
				}
			})
		}
	}
}
