-- The Mandelbrot set on a square grid: float arithmetic in a tight loop.
local LIMIT = 100

local function steps(cx, cy)
  local x, y = 0.0, 0.0
  for step = 1, LIMIT do
    local xx, yy = x * x, y * y
    if xx + yy > 4.0 then return step - 1 end
    x, y = xx - yy + cx, 2.0 * x * y + cy
  end
  return LIMIT
end

local size = tonumber(arg[1] or 1200)
local inside, checksum = 0, 0
for row = 0, size - 1 do
  local cy = 2.5 * row / size - 1.25
  for column = 0, size - 1 do
    local n = steps(2.5 * column / size - 2.0, cy)
    if n == LIMIT then inside = inside + 1 end
    checksum = (checksum * 31 + n) % 1000003
  end
end
print(string.format("%d of %d points are inside; checksum %d", inside, size * size, checksum))
