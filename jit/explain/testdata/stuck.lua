-- One long loop, in a function that is called once.
local function count(n, skip)
  local i, sum = 0, 0
  --[[goto]]
  ::top::
  sum = sum + i % 3
  ::middle::
  i = i + 1
  if i < n then goto top end
  return sum
end
print(count(150000, false))
