-- This runs before every program in this folder.
local boundary = require("moonglass").boundary

-- Renders values without their addresses.
show = boundary(function(...)
  local words = table.pack(...)
  for i = 1, words.n do
    local v = words[i]
    words[i] = v ~= v and "nan" or string.format("%p", v) ~= "(null)" and type(v) ~= "string" and type(v) or tostring(v)
  end
  return "(" .. table.concat(words, ", ") .. ")"
end)

-- Calls f often enough to optimize it under low thresholds, and prints its outcome whenever that changes.
function hot(f, ...)
  local last
  for i = 1, 60 do
    local outcome = show(pcall(f, ...))
    if outcome ~= last then print(i, outcome) end
    last = outcome
  end
end
