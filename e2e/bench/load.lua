-- Sends one request over and over, each time with fresh ids, and checks every answer.
-- Arguments: the request's file, the slot for ids in it, a seed for ids, a marker, and how often an answer must hold that.

local threads, pieces = {}, {}
local seed, marker, markers, known
local sent = 0
wrong, example = 0, ""

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  local text, slot = assert(io.open(args[1], "rb")):read("*a"), args[2]
  seed, marker, markers = args[3], args[4], tonumber(args[5])
  for piece in (text .. slot):gmatch("(.-)" .. slot) do
    table.insert(pieces, piece)
  end
end

function request()
  sent = sent + 1
  return table.concat(pieces, string.format("%s%010d", seed, sent))
end

local function complete(body)
  local at = 0
  for _ = 1, markers do
    at = body:find(marker, at + 1, true)
    if not at then
      return false
    end
  end
  return true
end

function response(status, _, body)
  if status == 200 and (body == known or complete(body)) then
    known = body
  else
    wrong, example = wrong + 1, status .. " " .. body:sub(1, 600)
  end
end

function done(summary, latency)
  local thread, errors = threads[1], summary.errors
  io.write(string.format("\nRESULT %d %d %d %d %d %d\n%s", summary.requests, summary.duration,
    latency:percentile(50), latency:percentile(99), thread:get("wrong"),
    errors.connect + errors.read + errors.write + errors.timeout, thread:get("example")))
end
