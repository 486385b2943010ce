-- A function that now and then meets a float.
local mg = require "moonglass"
local double = mg.boundary(function(x)
  --[[forced]]
  return x + x
end)
local sum = 0
for i = 1, 30000 do sum = sum + double(i > 1500 and i % 500 == 0 and 0.5 or 1) end
print(sum)
