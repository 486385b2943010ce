-- An endless loop to pause and stop.
-- Press Pause to look inside the compiled code.
local rounds, x = 0, 1
while true do
  rounds = rounds + 1
  x = (x * 31 + 7) % 1000003
end
