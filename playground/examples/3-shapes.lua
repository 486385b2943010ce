-- Same fields, different shapes.
local function length2(p)
  return p.x * p.x + p.y * p.y
end

local sum = 0
for i = 1, 5000 do
  sum = sum + length2({ x = i, y = 1 })
end
print(sum)

-- The order of the fields is part of a shape.
print(length2({ y = 4, x = 3 }))
