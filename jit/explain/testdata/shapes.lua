-- Five ways to make what is meant to be one kind of table.
local function x_of(p) return p.x end
local points = {
  {x = 1, y = 2},
  {y = 2, x = 1},
  setmetatable({x = 1, y = 2}, {}),
  {x = 1},
  {z = 3, x = 1},
}
points[4].label = "late"
--[[alike]]
local sum = 0
for i = 1, 6000 do sum = sum + x_of(points[i % 5 + 1]) end
print(sum)
