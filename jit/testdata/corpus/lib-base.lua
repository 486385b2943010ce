-- The basic functions, and the errors that they raise.
local function try(...) print(pcall(...)) end

print(1, 2.0, -0.0, 1e100, "s", nil, true)
print(tonumber("0x10"), tonumber(" 1e1 "), tonumber("1 2"), tonumber("z", 36), tonumber(" -ff ", 16), tonumber("8", 8))
try(tonumber, 10, 10)
try(tonumber, "1", 37)
try(tonumber)
print(select("#"), select("#", nil, nil), select(-1, "a", "b"), select(2, "a", "b", "c"))
print(select(9, "a"))
try(select, 0)
try(select, -2, "a")
print(rawlen({1, 2}), rawlen("abc"), rawequal(1, 1.0), rawget({5}, 1))
try(rawlen, 1)
try(rawset, {}, nil, 1)
try(rawset, {}, 0 / 0, 1)
try(type)
try(assert, nil, {} == {})
try(assert, 1, 2, 3)
try(function() assert(false) end)
try(function() assert(nil, "why") end)

local locked = setmetatable({}, {__metatable = "locked", __tostring = function() return "shown" end})
print(getmetatable(locked), locked, getmetatable("").__index == string)
try(setmetatable, locked, {})
try(tostring, setmetatable({}, {__tostring = function() return {} end}))
print((tostring(setmetatable({}, {__name = "Point"})):gsub("0x%x+", "ADDRESS")))

print(load("return 1 +"))
print(load("return x", "=env", "t", {x = 7})())
print(load("return 1", "=text", "b"))
local pieces = {"return ", 4, "2", "", "never read"}
print(load(function() return table.remove(pieces, 1) end)())
try(load, function() error("no more", 0) end)

local offset = 1
local function shifted(x) return x + offset end
local copy = load(string.dump(shifted))
print(debug.setupvalue(copy, 1, 10), copy(1), shifted(1))
try(load(string.dump(function(t) return t + 1 end, true)), {})
print(load(string.dump(shifted), "=dump", "t"))
print(load(string.dump(shifted):sub(1, -2), "=dump"))
try(string.dump, print)

collectgarbage("incremental")
print(collectgarbage("generational"), collectgarbage("incremental"), collectgarbage("isrunning"), collectgarbage())
try(collectgarbage, "bogus")
repeat until collectgarbage("step")
