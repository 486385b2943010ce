-- Field case 4: a constructor's cold error path reaches a recursive look-up through a
-- formatter. The argument says what is mapped, and how.
local mg = require "moonglass"
local function find_resource(bundle, key)
  return bundle[key] or find_resource(bundle.parent, key)
end
local messages = {parent = {bad_class = "invalid class"}}
local function format_message(key)
  return (find_resource(messages, key))
end
--[[boundary]]
local function new_error(key) return {message = format_message(key)} end
local function new_object(class, value)
  if #class == 0 then
    --[[head]]
    error(new_error("bad_class"))
  end
  return {class = class, value = value}
end
local function plain(i) return {value = 2 * i} end
local classes = {"even", "odd"}
local function classed(i) return (new_object(classes[i % 2 + 1], 2 * i)) end

local results = {}
if ... == "loop" then
  for i = 1, 1500 do results[i] = classed(i) end
else
  results = mg.offload(400, ... == "plain" and plain or classed)
end
print(results[400].value)
