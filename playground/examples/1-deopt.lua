-- Warm up, deoptimize, recover.
local function area(s)
  return s.w * s.h
end

local function total(s, n)
  local sum = 0
  for i = 1, n do
    sum = sum + area(s)
  end
  return sum
end

local box = { w = 3, h = 4 }
print(total(box, 5000)) -- only integers

box.w = 2.5 -- the surprise
print(total(box, 5000))
