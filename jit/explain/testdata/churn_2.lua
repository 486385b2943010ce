-- The stages of a pipeline, as loops of every kind in one function.
local function pipeline(n)
  local data, total, i = {}, 0, 1
  for k = 1, n do data[k] = k end
  while i <= n do data[i], i = data[i] * 3, i + 1 end
  repeat i = i - 1; data[i] = data[i] % 101 until i == 1
  for _, v in ipairs(data) do total = total + v end
  for k, v in pairs(data) do data[k] = v ~ 5 end
  for k = n, 1, -1 do total = total + data[k] end
  for k = 2, n do data[k] = data[k] + data[k - 1] end
  return total + data[n]
end
print(pipeline(tonumber((...))))
