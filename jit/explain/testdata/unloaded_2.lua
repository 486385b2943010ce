-- The trap is in a method that is inlined into a running loop, and the global is a table.
local Account = {}
Account.__index = Account
function Account:withdraw(amount)
  if amount > self.balance then
    Audit.overdrafts = Audit.overdrafts + 1
  end
  self.balance = self.balance - amount
end
--[[early]]
local account = setmetatable({balance = 9000}, Account)
for round = 1, 2 do
  local day = 0
  while day < 5000 do
    account:withdraw(1)
    day = day + 1
  end
  rawset(_G, "Audit", rawget(_G, "Audit") or {overdrafts = 0})
end
print(Audit.overdrafts)
