-- One call that goes to five functions.
local steps = {
  function(n) return n + 1 end,
  function(n) return n * 3 end,
  function(n) return n - 7 end,
  function(n) return n % 1000 end,
  function(n) return n ~ 5 end,
}
local n = 0
for i = 1, 6000 do n = steps[i % 5 + 1](n) end
print(n)
