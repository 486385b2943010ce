-- A loop validates records, and it is a library function that throws.
local function label(record) return #string.rep("xy", record.width) end
local records, good, bad = {}, 0, 0
for i = 1, 7000 do records[i] = {width = i > 5000 and i % 50 == 0 and math.maxinteger or 2} end
for _, record in ipairs(records) do
  if pcall(label, record) then good = good + 1 else bad = bad + 1 end
end
print(good, bad)
