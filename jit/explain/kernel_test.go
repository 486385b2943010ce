package explain_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/moonglass/moonglass/jit"
	"github.com/moonglass/moonglass/jit/explain"
	"github.com/moonglass/moonglass/jit/trace"
)

// kernelOf offloads a function of i with this body over 400 items, and prints all that could show a fault.
func kernelOf(t *testing.T, setup, body string) program {
	return inline(t, `local mg = require "moonglass"
		local input, output = {}, {}
		for i = 1, 400 do input[i], output[i] = i * 3, 0 end
		`+setup+`
		local ok, results = pcall(mg.offload, 400, function(i) `+body+` end)
		collectgarbage()
		for i = 1, 400 do
			local r = ok and results[i] or results
			if ok and type(results[i]) == "table" then print(r.x, r[1], r[2]) elseif ok then print(results[i]) else print(r) end
			print(output[i])
		end`)
}

func TestKernels(t *testing.T) {
	for _, c := range []struct {
		name, setup, body string
		left              int
	}{
		{"arithmetic", "", "return (i * i // 7 ~ 5) + math.sqrt(i) / 3", 0},
		{"reads", "local p = {x = 2}", "return input[i] * p.x + #input", 0},
		{"writes", "local p = {x = 2}", "p.x = p.x + i; output[i] = p.x", 0},
		{"allocation", "", "return {i, i / 2, x = -i}", 0},
		{"a loop", "", "local s = 0 for k = 1, 500 do s = s + k % i end return s", 0},
		{"a method", "local C = {} function C:twice() return 2 * self.x end", "return setmetatable({x = i}, {__index = C}):twice()", 0},
		{"odd types", "input[200], input[300] = 0.5, '7'", "return input[i] + 1", 2},
		{"effects before a deopt happen once", "input[200] = 0.5", "output[i] = output[i] + 1; return input[i] + 1", 1},
		{"a removed object is rebuilt", "", "local p = {x = i} if i == 333 then return p end return p.x", 1},
		{"asked to leave", "", "if i % 100 == 0 then mg.deopt() end return i", 4},
		{"an error that is caught", "local function f(i) return 10 // (i - 250) end", "return select(2, pcall(f, i))", 1},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := kernelOf(t, c.setup, c.body)
			for _, p.target = range jit.Targets() {
				o := p.run().healthy().offloaded(c.left)
				for _, kernel := range eventsOf(o, func(e *trace.Compile) bool { return e.Target == "kernel" }) {
					checkNoCalls(t, o.listing(kernel.Code, "wat"))
				}
			}
		})
	}
}

var wasmCall = regexp.MustCompile(`(?m)^\s*\(?(return_)?call\S*.*`)

// checkNoCalls allows only requests to the host, which serves polls, refills and exits.
func checkNoCalls(t *testing.T, wat string) {
	t.Helper()
	calls := wasmCall.FindAllString(wat, -1)
	for _, call := range calls {
		if !strings.HasPrefix(strings.TrimSpace(call), "call $host") {
			t.Errorf("a kernel has %s", call)
		}
	}
	if len(calls) == 0 {
		t.Errorf("found not even a request to the host in\n%s", wat)
	}
}

func TestKernelIsRecompiledWhenItemsChange(t *testing.T) {
	o := kernelOf(t, "for i = 100, 400 do input[i] = i / 2 end", "return input[i] + 1").run().healthy()
	if runs := eventsOf[*trace.Offload](o, nil); len(runs) != 2 || runs[0].Deopts == 0 || runs[1].Deopts != 0 {
		t.Errorf("there were %d kernels:\n%s", len(runs), o.Report)
	}
}

func TestKernelSeesAnAssumptionBreak(t *testing.T) {
	kernelOf(t, "scale = 1", "if i == 200 then scale = 2 end return i * scale").run().healthy()
}

func TestKernelSurvivesCollections(t *testing.T) {
	inline(t, `local results = require "moonglass".offload(60000, function(i) return {x = i, inner = {i, i, i, i}} end)
		local sum = 0
		for _, r in ipairs(results) do sum = sum + r.x + r.inner[4] end
		print(sum)`).run().healthy().offloaded(0)
}

func TestErrorsInsideAKernel(t *testing.T) {
	for body, message := range map[string]string{
		"if i == 300 then error('stop') end": "t.lua:5: stop",
		"return 1 // (i - 300)":              "divide by zero",
		"return input[i + 101] + 1":          "arithmetic on a nil value",
	} {
		o := kernelOf(t, "", "output[i] = i; "+body).run()
		if lines := strings.Split(o.output, "\n"); !strings.Contains(lines[0], message) || lines[599] != "300" || lines[601] != "0" {
			t.Errorf("%s: the error is %q, and items 300 and 301 wrote %s and %s", body, lines[0], lines[599], lines[601])
		}
		if len(eventsOf[*trace.Deopt](o, nil)) == 0 {
			t.Errorf("%s: no item left a kernel", body)
		}
	}
}

func TestOffloadArguments(t *testing.T) {
	o := inline(t, `local mg = require "moonglass"
		print(#mg.offload(0, error), mg.offload(1, math.abs)[1], mg.offload(50, tostring)[50])
		print(pcall(mg.offload, -1, print))
		print((pcall(mg.offload, 1)), (pcall(mg.offload, math.maxinteger, error)))
		print(mg.offload(40, function(i) return mg.offload(40, function(j) return i * j end)[40] end)[40])`).run()
	if !regexp.MustCompile(`^0\t1\t50\nfalse\t.*negative.*\nfalse\tfalse\n1600\n$`).MatchString(o.output) {
		t.Errorf("it printed %q", o.output)
	}
}

func TestKernelFindings(t *testing.T) {
	kernelOf(t, "local function sum(n) if n == 0 then return 0 end return n + sum(n - 1) end", "return sum(i % 9)").run().
		finds(explain.CallLeft, "recursive").
		curedBy("write sum as a loop", "if n == 0 then return 0 end return n + sum(n - 1)", "local s = 0 for k = 1, n do s = s + k end return s").
		offloaded(0)
	kernelOf(t, "local function big(x) "+strings.Repeat("x = x * 3 % 11 ", 70)+"return x end", "return big(i)").run().
		finds(explain.CallLeft, "too big").curedByItsOptions()
	kernelOf(t, "", "return i + #string.format('%d', input[i])").run().
		finds(explain.OffloadMainPath, "no Go functions").
		curedBy("before or after mg.offload", "#string.format('%d', input[i])", "input[i]").offloaded(0)
}

func TestRandomKernelsAgreeWithTheInterpreter(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 7))
	pick := func(words string) string { list := strings.Fields(words); return list[rng.IntN(len(list))] }
	var expression func(depth int) string
	expression = func(depth int) string {
		if depth == 0 {
			return pick("i input[i] output[i] p.x 3 0.5 #input math.abs(i-250) half(i) ({x=i}).x")
		}
		return fmt.Sprintf("(%s %s %s)", expression(depth-1), pick("+ - * // % /"), expression(rng.IntN(depth)))
	}
	for range 15 {
		setup := fmt.Sprintf("local p = {x = 1} local function half(n) return n // 2 end input[%d] = %s", 30+rng.IntN(370), pick("0 0.25 '4' math.mininteger"))
		body := fmt.Sprintf("%s = %s; if i > %d then return {%s} end return %s", pick("p.x output[i]"), expression(1), rng.IntN(500), expression(1), expression(2))
		// The sign of a NaN is not defined.
		kernelOf(t, setup, body).with(pick("prune=on prune=off inline=everything inline=or-deopt")).
			edit("local input,", "local function print(v) io.write(v ~= v and 'nan' or tostring(v), ' ') end local input,").
			edit("r.x, r[1], r[2]", "r[1]").run()
	}
}
