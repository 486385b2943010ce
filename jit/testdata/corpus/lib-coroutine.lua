-- The coroutine library: states, errors and closing.
local function try(...) print(pcall(...)) end

local outer
outer = coroutine.create(function(a, b)
  print(coroutine.status(outer), coroutine.isyieldable(), coroutine.wrap(coroutine.status)(outer))
  print(coroutine.resume(outer))
  try(coroutine.close, outer)
  return coroutine.yield(a + b)
end)
print(coroutine.resume(outer, 1, 2))
print(coroutine.status(outer), coroutine.resume(outer, "x", "y"))
print(coroutine.status(outer), coroutine.resume(outer))
print(coroutine.isyieldable(), select(2, coroutine.running()))

local function guard(name)
  return setmetatable({}, {__close = function(_, err) print("closing", name, err) end})
end
local paused = coroutine.create(function()
  local first <close>, second = guard("first")
  coroutine.yield(second)
end)
coroutine.resume(paused)
print(coroutine.close(paused), coroutine.status(paused))

local failing = coroutine.wrap(function()
  local held <close> = guard("held")
  error("boom")
end)
try(function() failing() end)
try(function() failing() end)
try(coroutine.wrap(function() ("a"):gsub(".", coroutine.yield) end))
try(coroutine.yield)
try(coroutine.resume, 1)
