-- A star and four planets under gravity: float arithmetic on the fields of tables.
local sqrt = math.sqrt

local function body(mass, x, y, z, vx, vy, vz)
  return { mass = mass, x = x, y = y, z = z, vx = vx, vy = vy, vz = vz }
end

-- Each planet starts on a tilted, nearly circular orbit. The gravitational constant is 1.
local bodies = { body(40.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0) }
for i = 1, 4 do
  local radius = (i % 2 == 0 and 2.0 or -2.0) * (i * i + 1)
  local speed = sqrt(40.0 / math.abs(radius)) * radius / math.abs(radius)
  bodies[i + 1] = body(0.04 / i, radius, 0.0, 0.1 * i, 0.0, speed, 0.02 * speed)
end

local function energy()
  local total = 0.0
  for i, a in ipairs(bodies) do
    total = total + a.mass * (a.vx * a.vx + a.vy * a.vy + a.vz * a.vz) / 2
    for j = 1, i - 1 do
      local b = bodies[j]
      local dx, dy, dz = b.x - a.x, b.y - a.y, b.z - a.z
      total = total - a.mass * b.mass / sqrt(dx * dx + dy * dy + dz * dz)
    end
  end
  return total
end

local function step(dt)
  for i = 2, #bodies do
    local a = bodies[i]
    for j = 1, i - 1 do
      local b = bodies[j]
      local dx, dy, dz = b.x - a.x, b.y - a.y, b.z - a.z
      local square = dx * dx + dy * dy + dz * dz
      local pull = dt / (square * sqrt(square))
      local onA, onB = b.mass * pull, a.mass * pull
      a.vx, a.vy, a.vz = a.vx + dx * onA, a.vy + dy * onA, a.vz + dz * onA
      b.vx, b.vy, b.vz = b.vx - dx * onB, b.vy - dy * onB, b.vz - dz * onB
    end
  end
  for i = 1, #bodies do
    local a = bodies[i]
    a.x, a.y, a.z = a.x + a.vx * dt, a.y + a.vy * dt, a.z + a.vz * dt
  end
end

print(string.format("energy before: %.12f", energy()))
for _ = 1, tonumber(arg[1] or 500000) do step(0.01) end
print(string.format("energy after:  %.12f", energy()))
print(string.format("the last planet is at %.9f, %.9f", bodies[5].x, bodies[5].y))
