-- Warm up, deoptimize, recover.
local function area(tile)
  return tile.w * tile.h
end

local function price(tile)
  return 10 * area(tile)
end

local tile = { w = 3, h = 4 } -- only integers
for i = 1, 1500 do price(tile) end
print(price(tile))

tile.w = 2.5 -- the surprise
for i = 1, 1500 do price(tile) end
print(price(tile))
