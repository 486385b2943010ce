package luagen

// The variables of a statement that begins with "local" stay in scope after it.

func dataRules() []rule {
	return []rule{
		{10, "local $a = $int${let a int}"},
		{14, "local $a = $num${let a num}"},
		{2, "local $a = $val${let a val}"},
		{2, "local $a = $str${let a str}"},
		{2, "local $a = $bool${let a bool}"},
		{1, "local $a <const> = $int${fix a int}"},
		{3, "local $a, $b = $nums${let a opt}${let b opt}"},
		{5, "local $a = $newObj${let a obj}"},
		{2, "local $a = $obj${let a obj}"},
		{2, "local $a = $newList${let a list}"},
		{1, "local $a = $holes${let a holes}"},
		{4, "local $a = {x = $num, y = $int}${let a.x num}${let a.y int}"},
		{2, "local $a = {$num, $num, at = {x = $num}}${let a[1] num}${let a[2] num}${let a.at.x num}"},
		{3, "${effect}local $a = {x = $num, y = $num}${let a.x num}${let a.y num}\nif $rare then escaped = $a end"},

		{12, "${set int} = $int"},
		{12, "${set num} = $num"},
		{2, "${set val} = $val"},
		{2, "${set str} = ($str):sub(-10)"},
		{1, "${set bool} = $bool"},
		{1, "${set opt} = $opt"},
		{2, "${set obj} = $obj"},
		{2, "${set int}, ${set num} = $int, $num"},
		{2, "local $a, $b = $num, $num${let a num}${let b num}\nif $bool then $a, $b = $b, $a end"},

		{8, "${effect}mix($any)"},
		{8, "${effect}sum = sum * 31 + $int"},
		{2, "${effect}mixall($nums)"},
		{1, "${effect}mixall(escaped.x, escaped.y)"},
		{6, "${effect}${var obj}.${one x y} = $num"},
		{4, "${effect}${var obj}.n = $int"},
		{2, "${effect}${var obj}.${one p q r} = $opt"},
		{1, "${effect}${var obj}.v = $val"},
		{1, `${effect}rawset($obj, "${one x y p}", $num)`},
		{3, "${effect}do local $a, $b = $obj, $obj; local $c = $a.x; $b.x = $num; mix($c - $a.x) end"},
		{4, "${effect}do local $a = $list; $a[$int % #$a + 1] = $val end"},
		{2, "${effect}do local $a = $list; if #$a < 12 then $a[#$a + 1] = $num end end"},
		{2, "${effect}do local $a = $list; if #$a > 2 then $a[#$a] = nil end end"},
		{1, "${effect}do local $a = $list; if #$a < 12 then table.insert($a, ${one 1 2 3}, $val) end end"},
		{1, "${effect}do local $a = $list; if #$a < 12 then table.insert($a, $val) end end"},
		{2, "${effect}do local $a = $list; if #$a > 2 then mix(table.remove($a${one ,1 ,2})) end end"},
		{1, "${effect}do local $a = $list; if #$a > 2 then mix(table.remove($a)) end end"},
		{1, "${effect}mixall(table.unpack($list, 1, 3))"},
		{1, "${effect}mix(table.pack($nums).n)"},
		{1, "${effect}table.move($list, 1, 2, $digit, ${var holes})"},
		{1, "local $a = {$int, $int, $int}\ntable.sort($a, function($b, $c) return $b ${one < >} $c end)${let a[1] int}"},
		{4, "${effect}${var holes}[$key] = $val"},
		{2, "${effect}${var holes}[$key] = nil"},
	}
}

func controlRules() []rule {
	return []rule{
		{8, "if $bool then${block}end"},
		{6, "if $bool then${block}else${block}end"},
		{2, "if $bool then${block}elseif $bool then${block}else${block}end"},
		{4, "if $rare then${block}end"},
		{8, "if $bool then ${var exit} end"},
		{2, "if $rare then return ${result} end"},
		{2, "do${exit goto a}${block}end\n::$a::"},

		{4, "for $a = 1, ${one 2 3 4} do${fix a int}${loop 3}end"},
		{2, "for $a = $int % 5, 1, -${one 1 2} do${let a int}${loop 3}end"},
		{2, "for $a = small($num), 3, ${var stride} do${fix a num}${loop 5}end"},
		{1, "for $a = 1, small($num) do${fix a int}${loop 3}end"},
		{1, "for $a = ${one 0.0 0.5 1}, 2, ${one 0.5 0.75 1.0} do${fix a num}${loop 4}end"},
		{1, "for $a = math.maxinteger - $int % 4, ${one math.maxinteger math.huge 2^63}, ${one 1 2} do${fix a int}${loop 3}end"},
		{1, "for $a = math.mininteger + $int % 4, ${one math.mininteger -math.huge}, -${one 1 3} do${fix a int}${loop 3}end"},
		{3, "do local $a = $list; for $b = 1, #$a do\n  local $c = $a[$b] or 0${fix a list}${fix b int}${let c val}${loop 6}end end"},
		{3, "local $a, $b = $list, $num\nfor $c = 1, #$a do $b = $b ${one + - *} $a[$c] end${let b num}"},
		{1, "local $a, $b = $list, 0\nfor $c = #$a + ${one 0 1}, ${one 0 1}, -1 do $b = $b + ($a[$c] or $num) end${let b num}"},
		{3, "for $a, $b in ipairs($list) do${fix a int}${let b val}${loop 6}end"},
		{1, "for $a, $b in ipairs(${var holes}) do${fix a int}${let b val}${loop 6}end"},
		{1, "for $a, $b in upto, $int % 4, 0 do${fix a int}${fix b num}${loop 3}end"},
		{3, "for $a, $b in ipairs({${var dots}}) do${fix a int}${fix b num}${loop 3}end"},
		{2, "local $a = 0\nfor $b, $c in pairs($table) do $a = $a + (weigh($b) ~ weigh($c)) end${let a int}"},
		{1, "${effect}do local $a = ${var holes}; for $b, $c in pairs($a) do $a[$b] = weigh($c) % 3 > 0 and weigh($b) or nil end end"},
		{2, "local $a = 0${fix a int}\nwhile $a < 3 and $bool do\n  $a = $a + 1${loop 3}end"},
		{2, "local $a = 0${fix a int}\nrepeat\n  $a = $a + 1\n  local $b = $bool${loop 3}until $b or $a > 2"},
		{2, "for $a = 1, 3 do do${fix a int}${exit goto b}${loop 3}end ::$b:: end"},
		{1, "do\n  local $a = 0${fix a int}\n  ::$b:: $a = $a + 1\n  do${block}end\n  if $a < 2 then goto $b end\nend"},
		// Two ways into one loop, which no structured statement can express.
		{1, "do\n  local $a = 0${fix a int}\n  if $bool then goto $c end\n  ::$b:: do${block}end\n" +
			"  ::$c:: $a = $a + 1\n  if $a < 3 then goto $b end\nend"},
	}
}

// callRules call functions that have effects only where nothing else is being evaluated.
func callRules() []rule {
	return []rule{
		{12, "${effect}local $a = ${var proc}($obj, $num)${let a num}"},
		{4, "${effect}${var proc}($obj, $num)"},
		{1, "${effect}if $rare then return ${var proc}($obj, $num) end"},
		{3, "${effect}settle(pcall(${var proc}, $obj, $num))"},
		{3, "local function $a${func fn}${fix a fn}\nlocal $b = $a($num, $int)${let b num}"},
		{1, "local $a = function${func multi}${fix a multi}\nlocal $b, $c = $a($nums)${let b opt}${let c opt}"},
		{3, "${effect}local function $a${func proc}${fix a proc}\nmix($a($obj, $num))"},
		{1, "local $a = {}\nfor $b = 1, 2 do $a[$b] = function($c) $b = $b + $c; return $b end end\n" +
			"$a[1]($digit)\nlocal $c = $a[1](1) * $a[2]($int)${let c int}"},
		{2, "local function $a($b, $c)${enter} if $b <= 0 then return $c end return $a($b - 1, $c ${one + - *} $val) end\n" +
			"local $c = $a($int % 5, $num)${let c num}"},
		{1, "local function $a($b)${enter} if $b < 2 then return $num end return $a($b - 1) + $a($b - 2) end\n" +
			"local $c = $a($int % 4)${let c num}"},

		{3, "${effect}settle(pcall(function${func thunk}))"},
		{1, "${effect}settle(xpcall(function${func thunk}, function($a) hits = hits + 1; return $a end))"},
		{2, "${effect}settle(pcall(function()${enter} if $bool then $throw end${block}end))"},
		{2, "${effect}if $rare then $throw end"},
		{1, `assert(not $rare, "thrown by assert")`},
		{1, "${effect}settle(pcall(function()${enter} return $val ${one // % & < ..} $int end))"},
		{3, "${effect}do\n  local $a <close> = $bool and closer($int)${block}end"},
		{1, "${effect}for $a in upto, 2, 0, closer($int) do${fix a int}${loop 2}end"},

		{3, "${effect}pause($any)"},
		{3, "${effect}tick()"},
		{1, "${effect}for $a in coroutine.wrap(function()${enter} for $b = 1, 2 do coroutine.yield($num + $b) end end) do${fix a num}${loop 2}end"},
		{2, "${effect}do\n  local $a = coroutine.create(function${func thunk})\n" +
			"  for _ = 1, ${one 1 2 3} do settle(coroutine.resume($a)) end\n  mix(coroutine.status($a))\n  mix((coroutine.close($a)))\nend"},
		{1, "${effect}settle(coroutine.resume(ticker, $num))"},
	}
}
