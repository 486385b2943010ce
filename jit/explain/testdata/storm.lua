-- Sixteen hot functions take a setting for a constant, and then it changes.
scale = 1
--[[early]]
local sum, filters = 0, {}
for i = 1, 16 do filters[i] = load("local x = ... return x * scale + " .. i) end
for _, filter in ipairs(filters) do
  for x = 1, 1100 do sum = sum + filter(x) end
end
scale = 2
print(filters[16](1))
