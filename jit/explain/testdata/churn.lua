-- Field case 3: 72 hot loops in a row, each calling a different function.
-- The argument is how often each goes round.
local lines = {"local rounds, tests, sum = ..."}
local tests = {}
for i = 1, 72 do
  tests[i] = load("local n = ... return n % 7 + " .. i)
  lines[#lines + 1] = ("for n = 1, rounds do sum = sum + tests[%d](n) end"):format(i)
end
lines[#lines + 1] = "return sum"
print(load(table.concat(lines, "\n"), "=loops")(tonumber((...)), tests, 0))
