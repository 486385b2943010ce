-- Field case 1: a hot function has a cold call of a global that is defined only later.
local function hypot(a, b)
  if a < 0 then return report_negative(a) end
  return math.sqrt(a * a + b * b)
end
--[[early]]
local sum = 0
for i = 1, 1500 do sum = sum + hypot(i, 2) end
function report_negative(a) return -a end
print(math.floor(sum + hypot(-3, 4)))
