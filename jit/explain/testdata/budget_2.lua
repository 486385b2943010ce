-- The error path is two calls down, and leads to a recursive helper.
local mg = require "moonglass"
local function digits(n)
  if n < 10 then return 1 end
  return digits(n // 10) + digits(n % 10)
end
if ... == "defined" then
  function complain(cell) return digits(cell.size) end
end
local function checked(cell)
  if cell.size > 1000 then
    --[[head]]
    return complain(cell)
  end
  return cell.size
end
local function area(cell) return checked(cell) * 2 end
local function blend(x, y)
  local low, high = x % 7, y % 11
  local mixed = low * high + (low - high) * (low + high)
  return mixed * mixed - low * 3 + high * 5 - (x + y) // 2
end
local cells = {}
for i = 1, 300 do cells[i] = {size = i} end
local function shade(i)
  local a = area(cells[i])
  return blend(a, i)
end
print(mg.offload(#cells, shade)[300])
