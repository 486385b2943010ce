-- The utf8 library, strict and lax.
local function try(...) print(pcall(...)) end

local text = "aé€😀"
print(utf8.len(text), #text, utf8.char(97, 233, 8364, 128512) == text, utf8.codepoint(text, 1, -1))
for at, code in utf8.codes(text) do print(at, code) end
for n = -5, 6 do print(n, utf8.offset(text, n)) end
print(utf8.offset(text, 0, 5), select(2, text:gsub(utf8.charpattern, "")))
for _, odd in ipairs{"a\x80", "\xC0\x80", "\xE2\x82", "\u{D800}", "\u{7FFFFFFF}"} do
  print(utf8.len(odd, 1, -1, true), utf8.len(odd))
  try(function() for _ in utf8.codes(odd) do end end)
end
try(utf8.offset, text, 1, 3)
try(utf8.codepoint, text, 20)
try(utf8.len, text, 20)
try(utf8.char, -1)
