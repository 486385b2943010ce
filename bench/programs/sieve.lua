-- The sieve of Eratosthenes, many times over: growing, reading and writing an array.
local function sieve(limit)
  local prime = {}
  for i = 1, limit do prime[i] = i > 1 end
  local count, largest = 0, 0
  for i = 2, limit do
    if prime[i] then
      count, largest = count + 1, i
      for multiple = i * i, limit, i do prime[multiple] = false end
    end
  end
  return count, largest
end

local limit = tonumber(arg[1] or 1000000)
for round = 1, 30 do
  local count, largest = sieve(limit + round)
  if round % 10 == 0 then
    print(string.format("%d primes up to %d; the largest is %d", count, limit + round, largest))
  end
end
