package luagen

import "strings"

// boxOperators gives boxes the metamethods that make them fit to be operands.
const boxOperators = `function Box.__add(a, b) return unbox(a) + unbox(b) + $plain end
function Box.__sub(a, b) return unbox(a) - unbox(b) end
function Box.__mul(a, b) hits = hits + 1; return unbox(a) * unbox(b) end
function Box.__div(a, b) return unbox(b) / $plain end
function Box.__mod(a, b) return unbox(a) % $digit end
function Box.__idiv(a, b) return unbox(a) // $digit end
function Box.__pow(a, b) return unbox(a) * $plain end
function Box.__unm(a) return -unbox(a) end
function Box.__lt(a, b) return unbox(a) < unbox(b) end
function Box.__le(a, b) return unbox(a) <= unbox(b) and $digit or nil end
function Box.__concat(a, b) return "<" .. show(unbox(a)) .. show(unbox(b)) end
for _, name in next, {"band", "bor", "bxor", "shl", "shr"} do
  Box["__" .. name] = function(a, b) return weigh(unbox(a)) - weigh(unbox(b)) + #name end
end`

// changeRules break what compiled code may have assumed, while every variable
// still keeps the promise of its kind.
func changeRules() []rule {
	return append(append(valueChanges(), tableChanges()...), functionChanges()...)
}

func valueChanges() []rule {
	const withBoxes = "if not Box.__add then teach() end\n"
	return []rule{
		{8, "${set int} = $oddInt"},
		{3, "${set int} = $digit"},
		{10, "${set num} = $float"},
		{6, "${set num} = $oddFloat"},
		{4, "${set num} = $oddInt"},
		{5, "${set num} = $digit"},
		{5, "${set val} = $float"},
		{8, "${set val} = $numeral"},
		{5, withBoxes + "${set val} = box($plain)"},
		{2, "${set bool} = ${one true false}"},
		{2, `${set str} = ${one "" "7" "abc"} .. ("z"):rep(${one 0 1 45})`},
		{2, "${set text} = ${one 12 1.5 2^53}"},
		{2, withBoxes + "${set text} = box($digit)"},
		{3, "${set stride} = ${one 1 2 3 1.0 1.5 -1 -2.0}"},
		{2, "${set divisor} = ${one -1 -3 0.0 -0.0 2.5 math.huge math.mininteger}"},
		{2, "${set mask} = ${one 3.0 -1 64 2^53 math.mininteger}"},
		{1, withBoxes + "${set mask} = box($digit)"},
		{2, "${set ordered} = ${one 2.5 0/0 2^63 math.maxinteger}"},
		{2, withBoxes + "${set ordered} = box($plain)"},
		{3, `rawset(_G, "${one Gnum Gval}", ${one 0.5 7 -0.0 math.maxinteger})`},
		{1, `Gnum = nil; setmetatable(_G, {__index = function(_, name) if name == "Gnum" then return $plain end end})`},
	}
}

func tableChanges() []rule {
	return []rule{
		{5, "${var obj}.${one x y p q} = ${one 0.5 2.0 3 (-0.0) (0/0) math.mininteger}"},
		{4, "${var obj}.${one n x y v p} = nil"},
		{2, "${var obj}.v = $numeral"},
		{3, "${var obj}.${one extra other more} = $digit"},
		{1, `do local $a = ${var obj}; for $b = 1, 40 do $a["k" .. $b] = $b end end`},
		{4, "${set obj} = ${one shared private}($class, $digit, $plain, $plain)"},
		{4, "objects[#objects + 1] = ${one shared private}($class, $digit, $plain, $plain)"},
		{2, `for $a = 1, 5 do objects[#objects + 1] = setmetatable({["f" .. $a] = $a, x = $plain}, $class) end`},
		{3, "setmetatable(${var obj}, $class)"},
		{2, "setmetatable(${var obj}, {__index = $class})"},
		{3, `do local $a = getmetatable(${var obj}); if not rawget($a, "name") then $a.__index = $class end end`},
		{2, "setmetatable(${var obj}, {__index = function(_, k) hits = hits + 1; return $class[k] end})"},
		{2, "setmetatable(Leaf, {__index = ${one Base Mid}})"},
		{2, "do local $a = $class; $a.__index = function(_, k) hits = hits + 1; return $a[k] end end"},
		{3, "getmetatable(${var obj}).__newindex = function(t, k, v) hits = hits + 1; rawset(t, k, v) end"},
		{2, "getmetatable(${var obj}).__eq = function(a, b) return a.n % 2 == b.n % 2 end"},
		{3, "$class.${one x y v p q} = $plain"},
		{2, `rawset($class, "${one x y v p q}", $plain)`},
		{1, "${one Mid Leaf}.${one x y v p q} = nil"},
		{2, "Box.__len = function(a) return weigh(a.n) + $digit end"},
		{2, "Box.__eq = function(a, b) hits = hits + 1; return $digit end"},
		{2, "if Box.__add then Box.${one __add __sub __mul} = function(a, b) return unbox(a) - $plain * unbox(b) end end"},

		{5, "${var list}[${one 1 2}] = ${one 0.5 7 (-0.0) (0/0) math.maxinteger}"},
		{2, "${var list}[${one 1 2}] = $numeral"},
		{3, "do local $a = ${var list}; for $b = #$a + 1, 12 do $a[$b] = $plain end end"},
		{3, "do local $a = ${var list}; for $b = #$a, 3, -1 do $a[$b] = nil end end"},
		{2, "${set list} = {$plain, $plain, $plain}"},
		{1, "setmetatable(${var list}, {__newindex = function(t, k, v) hits = hits + 1; rawset(t, k, v) end})"},
		{3, "${var holes}[$digit] = nil"},
		{2, "do local $a = ${var holes}; for $b = 1, 20 do $a[$b] = $plain end end"},
		{1, "${var holes}[${one 0 -1 1000 1.5 true}] = $plain"},
		{3, `setmetatable(${var holes}, {__index = function(_, k) if math.type(k) and k < 9 then return k * $plain end end})`},
		{1, "setmetatable(${var holes}, {__index = {$plain, $plain, $plain}, __newindex = {}})"},
	}
}

func functionChanges() []rule {
	wrap := func(name, body string) string {
		return "do local old = " + name + "; " + name + " = function" + body + " end end"
	}
	const counted = "(...) hits = hits + 1; return old(...)"
	rules := []rule{
		{8, "${redo fn} = function${func fn}"},
		{2, "${redo multi} = function${func multi}"},
		{4, "${redo proc} = function${func proc}"},
		{6, "$class.${redo method} = function${func method}"},
		{2, `rawset($class, "${redo method}", function${func method})`},
		{2, "${var obj}.${redo method} = function${func method}"},
		{2, "${one Mid Leaf}.${set method} = nil"},
		{2, "${set fn} = setmetatable({}, {__call = function(_, a, b) return a * $plain + b end})"},
		{1, "${set fn} = math.${one min max}"},
		{2, wrap("math.abs", "(x) return old(x) + $digit")},
		{2, wrap("math.floor", "(x) return old(x) - $digit")},
		{1, wrap("math.sqrt", "(x) return old(x) * $plain")},
		{1, "math.min, math.max = math.max, math.min"},
		{1, `rawset(math, "${one floor ceil}", math.${one floor ceil})`},
		{1, "string.${one upper lower} = string.reverse"},
		{1, wrap("ipairs", "(t) local f, s = old(t); return f, s, 1")},
	}
	for name := range strings.FieldsSeq("pairs select setmetatable type pcall rawget table.insert string.sub") {
		rules = append(rules, rule{1, wrap(name, counted)})
	}
	return rules
}

// faults are changes that make the code fail. Each has a kind of variable, and
// what to put in one for a few steps.
func faults() []struct{ kind, value string } {
	return []struct{ kind, value string }{
		{"val", `${one "x" true Closer print}`},
		{"text", "${one true Closer}"},
		{"fn", "${one nil 1}"},
		{"proc", "nil"},
		{"divisor", "0"},
		{"stride", "0"},
		{"mask", "${one 0.5 2^63 0/0}"},
		{"ordered", `${one "1" nil}`},
	}
}
