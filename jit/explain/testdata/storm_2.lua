-- One hot function depends on eight settings, which change one at a time.
local function weigh(x) return x + a + b + c + d + e + f + g + h end
local names = {"a", "b", "c", "d", "e", "f", "g", "h"}
local settings = _G
for _, name in ipairs(names) do settings[name] = 0 end
local sum = 0
for _, name in ipairs(names) do
  for x = 1, 1500 do sum = sum + weigh(x) end
  settings[name] = 1
end
print(sum)
