-- A captured variable's only cell dies before its function is compiled.
local function once(n)
  local held = { n = n }
  local never = function() return held end
  local sum = 0
  for _ = 1, 3000 do sum = sum + held.n end
  return sum, never ~= nil
end
print(once(1))
collectgarbage()
local litter = {}
for i = 1, 5000 do litter[i] = "s" .. i * 1000003 end
print(once(2))
-- The outcome of a test on a type is not itself the name of a type.
local function odd(x) return (type(x) == "nothing") == "table" end
local hits = 0
for _ = 1, 3000 do if odd(litter) then hits = hits + 1 end end
print(hits)
