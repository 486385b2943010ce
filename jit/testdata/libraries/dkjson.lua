-- Encodes and decodes many records, and reports broken documents.
local json = require "dkjson"
local style = { keyorder = { "id", "name", "price", "tags", "owner", "active" } }

local bytes, total = 0, 0
for id = 1, 300 do
  local record = {
    id = id,
    name = ("item \"%d\"\t\u{e9}\u{1F319}"):format(id),
    price = id < 200 and id * 3 or id / 8,
    tags = { "a", id % 7, { id % 2 == 0 } },
    owner = id % 5 == 0 and json.null or { name = "n" .. id },
    active = id % 3 == 0,
  }
  local text = json.encode(record, style)
  local copy = assert(json.decode(text, 1, json.null))
  assert(json.encode(copy, style) == text)
  bytes, total = bytes + #text, total + copy.price
  if id % 100 == 0 then
    print(json.encode(copy, { keyorder = style.keyorder, indent = true }))
  end
end
print(bytes, total)

print(table.unpack((json.decode [=[ [1e3, -0.5, "\ud83c\udf19\n", 9007199254740993] ]=])))
for _, broken in ipairs { '{"a": [1, 2', '["unterminated]', "nul", "" } do
  print(json.decode(broken))
end
local cycle = {}
cycle[1] = cycle
print(pcall(json.encode, cycle))
