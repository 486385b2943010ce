-- Tracebacks, getinfo, locals and upvalues.
local function try(...) print(pcall(...)) end

local count = 0
local function inspect(a, b, ...)
  count = count + 1
  local here = debug.getinfo(1)
  print(here.name, here.namewhat, here.what, here.short_src, here.currentline, here.linedefined, here.lastlinedefined)
  print(here.nups, here.nparams, here.isvararg, here.istailcall, here.func == inspect)
  print(debug.getlocal(1, 2))
  print(debug.getlocal(1, -1))
  print(debug.setlocal(1, 1, "changed"), a, b)
end
inspect(1, 2, "extra")
print(debug.getinfo(print).what, debug.getinfo(1, "S").what, debug.getinfo(100), debug.getlocal(inspect, 2))
try(debug.getinfo, 1, "?")
try(debug.getlocal, 100, 1)

local other = 10
local function read() return other end
print(debug.getupvalue(inspect, 1))
debug.upvaluejoin(read, 1, inspect, 1)
print(read(), debug.upvalueid(read, 1) == debug.upvalueid(inspect, 1), debug.setupvalue(read, 1, 5), count, other)

debug.setmetatable(0, {__index = math})
print((2.5):floor(), debug.getmetatable(1).__index == math)
debug.setmetatable(0, nil)
print(debug.getregistry()._LOADED == package.loaded, debug.getuservalue(1))

local object = {}
function object:method() error("deep") end
function global() object:method() end
local function tail() return global() end
local function recurse(n) if n == 0 then tail() else recurse(n - 1) end end
for _, depth in ipairs{1, 18, 19, 40} do
  local co = coroutine.create(recurse)
  print(debug.traceback(co, select(2, coroutine.resume(co, depth))))
end
print(debug.traceback(object) == object)
