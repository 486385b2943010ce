-- Runs a suite in which tests pass, fail, raise errors and are skipped.
local lu = require "luaunit"
os.clock = function() return 0 end -- the report gives times
os.date = function() return "a fixed day" end

TestStack = {}

function TestStack:setUp() self.items = {} end

function TestStack:testPush()
  local expected = {}
  for i = 1, 60 do
    table.insert(self.items, { id = i, half = i / 2 })
    expected[i] = { half = i / 2, id = i }
    lu.assertEquals(self.items, expected)
    lu.assertAlmostEquals(math.sqrt(i) ^ 2, i, 1e-9)
    lu.assertStrMatches(lu.prettystr(expected[i]), "{half=[%d.]+, id=%d+}")
  end
end

function TestStack:testErrors()
  lu.assertErrorMsgContains("position out of bounds", table.insert, self.items, 5, 1)
  lu.assertItemsEquals({ 3, 1, 2 }, { 1, 2, 3 })
end

function TestStack:testFails() lu.assertEquals({ 1, 2, { x = "a" } }, { 1, 2, { x = "b" } }) end

function TestStack:testRaises() return self.items.top.id end

function TestStack:testSkipped() lu.skip "not today" end

for _, output in ipairs { "text", "tap" } do
  print(lu.LuaUnit.new():runSuite("--verbose", "--output", output))
end
