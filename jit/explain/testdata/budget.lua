-- Field case 2: a kernel builds a text and compares it. The text's constructor has an
-- error path, and the error's constructor builds a text. The argument defines that one.
local mg = require "moonglass"
local Text = {}
function Text.new(first, length)
  if length < 0 then
    --[[head]]
    error(RangeError.new(length))
  end
  return {first = first, length = length}
end
local function equals(a, b)
  local same_start = a.first == b.first
  local same_length = a.length == b.length
  local same_end = a.first + a.length == b.first + b.length
  return same_start and same_length and same_end
end
if ... == "defined" then
  RangeError = {}
  function RangeError.new(index) return {message = Text.new(index, 18)} end
end
local wanted = Text.new(3, 5)
local found = 0
for _, same in ipairs(mg.offload(400, function(i) return equals(Text.new(i % 10, 5), wanted) end)) do
  if same then found = found + 1 end
end
print(found)
