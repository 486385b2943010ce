-- Parses good and bad command lines, and prints help and a completion script.
local argparse = require "argparse"

local parser = argparse("pack", "Packs files."):epilog "Sizes are in bytes."
parser:flag("-v --verbose", "Say more."):count "0-3"
parser:option("-l --level", "How hard to try.", "6"):convert(tonumber)
parser:option("-f --format", "The kind of archive."):choices { "tar", "zip" }
parser:mutex(parser:flag "--fast", parser:flag "--best")
parser:command_target "command"
local add = parser:command("add a", "Add files.")
add:argument("files", "What to add."):args "+"
add:option("-x --exclude", "What to leave out."):count "*"
parser:command("list", "List the contents.")

local sum = 0
for i = 1, 100 do
  local args = parser:parse { "-vv", "--level=" .. i % 10, "add", "-x", "*.o", "a" .. i, "--", "-b" }
  sum = sum + args.level + args.verbose + #args.files
  if i % 50 == 0 then
    print(args.command, args.level, table.concat(args.files, " "), args.exclude[1])
  end
end
print(sum)

for _, line in ipairs {
  { "lst" }, { "add" }, { "-l", "high", "list" }, { "--formt", "tar" }, { "-f", "rar", "list" }, { "--fast", "--best", "list" },
} do
  print(parser:pparse(line))
end
print(parser:get_help())
print(add:get_help())
print(parser:get_bash_complete())
