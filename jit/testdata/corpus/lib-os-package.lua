-- Dates, and modules that need no file.
local function try(...) print(pcall(...)) end

for _, when in ipairs{0, 951827696, 1609632000, -86400 * 365} do
  print(os.date("!%a %A %b %B %c|%C %d %D %e %F %g %G %H %I %j %m %M %p", when))
  print(os.date("!%r %R %S %T %u %U %V %w %W %x %X %y %Y %z %Z %Ey %Od %%", when))
  local d = os.date("!*t", when)
  print(d.year, d.month, d.day, d.hour, d.min, d.sec, d.wday, d.yday, d.isdst)
end
local overflowing = {year = 2023, month = 14, day = 30, min = -1}
print(os.difftime(os.time(overflowing), os.time{year = 2024, month = 3, day = 1}), overflowing.month, overflowing.yday)
try(os.time, {year = 2000})
try(os.date, "%Q")
print(os.setlocale(), os.setlocale("no such locale"), math.type(os.clock()))

package.preload.greeting = function(...) print("loading", ...) return {text = "hello"} end
package.preload.silent = function() end
print(require("greeting").text, require("greeting") == package.loaded.greeting, require("silent"))
package.searchers = {package.searchers[1], function(name) return "not " .. name .. " either" end}
try(require, "missing")
print(package.searchpath("a.b", "no-such-?.x;?.y", ".", "-"))
