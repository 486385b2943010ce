-- The math library: kinds of result, digits, and the random sequence.
local function try(...) print(pcall(...)) end

for _, x in ipairs{3, -3.5, -0.0, 1e100, math.mininteger, "2.5"} do
  print(math.floor(x), math.ceil(x), math.abs(x), math.tointeger(x), math.type(x), math.modf(x))
end
print(math.fmod(-7, 2), math.fmod(7, -2.0), math.fmod(math.mininteger, -1), math.fmod(1e300, 7), 5.5 % -2)
print(math.max(1, 2.5, 2), math.min(1, 1.0), math.ult(1, -1))
try(math.fmod, 1, 0)
try(math.max)
try(math.floor, {})

for _, name in ipairs{"sin", "cos", "tan", "asin", "acos", "atan", "exp", "log", "sqrt", "deg", "rad"} do
  local f = math[name]
  print(name, ("%.17g %.17g %.17g"):format(f(0.1), f(0.75), f(1)))
end
print(("%.17g %.17g %.17g"):format(math.sin(1e22), 1.1 ^ 300, math.atan(-1, -3)))
print(math.log(8, 2), math.log(1000, 10), math.log(81, 3), math.log(0), 10 ^ -5 == 1e-5)

print(math.randomseed(2024, 7))
for _ = 1, 4 do print(math.random(), math.random(6), math.random(-1000, 1000), math.random(0)) end
print(math.random(math.mininteger, math.maxinteger))
try(math.random, 2, 1)
try(math.random, 1, 2, 3)
