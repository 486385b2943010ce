-- The table library, on plain tables and through metamethods.
local function try(...) print(pcall(...)) end
local function show(t) print(table.concat(t, " ")) end

local function proxy(items)
  return setmetatable({}, {__index = items, __newindex = items, __len = function() return #items end})
end
for _, t in ipairs{{}, proxy{}} do
  for i = 1, 9 do table.insert(t, (i + 1) // 2, i) end
  table.insert(t, "end")
  show(t)
  print(table.remove(t), table.remove(t, 1), table.remove(t, #t + 1), table.unpack(t, 7, 9))
  show(table.move(t, 1, 4, 3))
  show(table.move(t, 4, 8, 2))
  show(table.move(t, 1, 3, 2, {0}))
  table.sort(t)
  show(t)
end
print(table.concat({"a", "", "bc"}, ", "), table.concat({1, 2.0, "x"}, "", 2), table.concat({}, "x"), table.pack(nil, nil).n)
try(table.concat, {1, {}})
try(table.insert, {}, 3, "x")
try(table.insert, {})
try(table.remove, {1}, 3)
try(table.unpack, {}, 1, 1e8)
try(table.move, {}, 1, math.maxinteger, 2)

for _, t in ipairs{
  {3, -1, math.mininteger, 2}, {0.5, -2.5, math.huge, -1e-9}, {1, 0.5, -0.0, 2},
  {"prefix__b", "prefix__a", "", "prefix__", "Z"},
} do
  table.sort(t)
  show(t)
end
try(table.sort, {1, "x"})
try(table.sort, {1, 2, 3, 4, 5}, function() return true end)

-- Ties end up where PUC Lua leaves them.
local numbers = {}
for i = 1, 90 do numbers[i] = i * 37 % 101 end
table.sort(numbers, function(a, b) return a // 20 < b // 20 end)
show(numbers)
