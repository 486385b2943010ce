-- The cycle is a pair of functions in a module, and the constructor is a method.
local mg = require "moonglass"
local Locale = {}
function Locale.resolve(name, depth)
  if depth > 3 then return name end
  return (Locale.fallback(name, depth))
end
function Locale.fallback(name, depth) return (Locale.resolve(name, depth + 1)) end
local function translate(name) return (Locale.resolve(name, 0)) end
--[[boundary]]
local Matrix = {}
function Matrix:cell(row)
  if row > self.rows then
    --[[head]]
    return nil, translate("out of range")
  end
  return row * self.stride
end
local matrix = setmetatable({rows = 5000, stride = 3}, {__index = Matrix})
local function offset(i) return matrix:cell(i) + 1 end

local last
if ... == "loop" then
  for i = 1, 1500 do last = offset(i) end
else
  last = mg.offload(400, offset)[400]
end
print(last)
