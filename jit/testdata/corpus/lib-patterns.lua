-- find, match, gmatch and gsub.
local function try(...) print(pcall(...)) end

print(("a.b"):find(".", 1, true), ("abc"):find("", 4), ("abc"):find("", 5), ("abc"):find("(b)()", -2))
print(("key = value"):match("^(%w+)%s*=%s*(.-)$"))
print(("f(a(b)c)d"):match("%b()"), ("THE (quick) fox"):match("%f[%a]%l+"), ("abab"):match("(..)%1"))
for word, at in ("one ^two"):gmatch("(^?%a+)()") do print(word, at) end
for caret in ("a^b"):gmatch("^.") do print(caret) end
for empty in ("ab"):gmatch("x*", 2) do print("[" .. empty .. "]") end

print(("abc"):gsub("", "-"))
print(("abc d"):gsub("%w*", "<%0>"))
print(("aaa"):gsub("^a", "b"), ("aaa"):gsub("a", "%1%%", 2))
print(("a b"):gsub("()(%a)", "%2%1"))
print(("$x $y $z"):gsub("%$(%a)", {x = 1.5, y = false}))
print(("a-b c-d"):gsub("%S+", function(pair) return (pair:gsub("(.)-(.)", "%2%1")) end))
for _, p in ipairs{"%", "[a", "(a", "a)", "%1", "%f", "%b(", ("()"):rep(33)} do try(string.match, "a", p) end
for _, with in ipairs{"%", "%2", true, {a = {}}} do try(string.gsub, "a", "a", with) end

-- Generated patterns, summed up so that a single wrong answer changes the total.
math.randomseed(1)
local function join(parts)
  local text = ""
  for _ = 1, math.random(0, 7) do text = text .. parts[math.random(#parts)] end
  return text
end
local items = {"a", "b", ".", "%a", "%S", "[^a]", "[a-]", "[]b]", "*", "+", "-", "?", "(", ")", "^", "$", "%1", "%bab", "%f[b]"}
local sum = 0
for i = 1, 4000 do
  local p, s = join(items), join{"a", "b", " ", "-"}
  for _, result in ipairs{{pcall(string.find, s, p)}, {pcall(string.gsub, s, p, "<%1>")}} do
    for _, v in ipairs(result) do
      for _, c in ipairs{tostring(v):byte(1, -1)} do sum = sum * 31 + c end
    end
  end
  if i % 1000 == 0 then print(sum) end
end
