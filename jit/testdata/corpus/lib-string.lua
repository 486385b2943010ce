-- Slices, repetition, coercion, format and pack.
local function try(...) print(pcall(...)) end

for _, i in ipairs{math.mininteger, -6, -2, 0, 1, 3, 6, math.maxinteger} do
  print(("hello"):sub(i), ("hello"):sub(2, i), ("hello"):byte(i, -3))
end
print(("ab"):rep(3, ", "), ("x"):rep(0), (""):rep(1000), #("abc"):rep(100, "-"), (""):rep(3, "-"))
print(("MiXed 1"):upper(), ("MiXed 1"):lower(), ("abc"):reverse(), string.len(12.5), string.char(76, 117, 97))
print(("Long enough not to be interned, by a fair margin."):upper():reverse())
try(string.char, 256)
try(string.rep)
try(function() return ("x"):rep(1.5) end)
print("10" + 1, "3" * "0x2", -"2.0", "7" // 2, "2" ^ 2)
try(function() return "a" + 1 end)
try(function() return {} + "1" end)

for _, spec in ipairs{"%d", "%5i", "%-5d|", "%+.3d", "% 05d", "%x", "%#X", "%#o", "%.0d", "%#8.4x"} do
  print(spec:format(0), spec:format(42), spec:format(-42))
end
for _, spec in ipairs{"%f", "%.0f", "%#.0f", "%10.3e", "%g", "%#g", "%.3G", "%+010.2f", "%-9g|", "%a", "%.1A", "%.17g"} do
  local row = {}
  for i, x in ipairs{0.0, -1.5, 1e-5, 123456.789, 2.5e6, 1e21, 5e-324, math.huge} do row[i] = spec:format(x) end
  print(table.concat(row, " "))
end
print(("%s %5s %-5s| %.2s %c%%"):format(1.0, true, nil, "abc", 65))
print(("%q %q %q %q %q"):format("a\0001\n\"\r", 0.1, math.mininteger, -math.huge, false))
for _, spec in ipairs{"%", "%y", "%100d", "%#d", "%5q", "%.3c"} do try(string.format, spec, 1) end
try(string.format, "%d", 1.5)
try(string.format, "%d %d", 1)
try(string.format, "%q", {})

print(string.pack("<!4 b i4 >I2 z s1 c3", -1, 258, 258, "z", "ab", "c"):byte(1, -1))
print(string.unpack("<i3 f d s2", string.pack("<i3 f d s2", -5, 0.5, 0.1, "text")))
print(string.packsize("!8 b d Xi8 i2"), string.unpack("B", "abc", -1))
try(string.pack, "b", 128)
try(string.pack, "B", -1)
try(string.unpack, "i4", "abc")
try(string.unpack, "<i9", "\0\0\0\0\0\0\0\0\1")
try(string.packsize, "z")
