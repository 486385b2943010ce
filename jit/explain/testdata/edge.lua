-- Field case 5: a calls b calls c, under pcall, and c throws only late in the run.
local mg = require "moonglass"
local c = mg.boundary(function(i)
  if i > 4000 and i % 100 == 0 then error("late", 0) end
  return i
end)
local function b(i) return c(i) + 1 end
local function a(i)
  local ok, value = pcall(b, i)
  return ok and value or #value, mg.tier()
end
local sum, tier = 0, 0
mg.boundary(a)
for i = 1, 9000 do
  local value
  value, tier = a(i)
  sum = sum + value
end
print(sum)
