-- wrk script. Arguments: `health` or `decide`, the number of sessions, and a prefix for ids.
-- Both kinds check every answer, so the load generator does like work for both.
local threads = {}

function setup(thread)
  table.insert(threads, thread)
end

local is_health, sessions, prefix, sent
good, bad = 0, 0

function init(args)
  is_health, sessions, prefix, sent = args[1] == "health", tonumber(args[2]), args[3], 0
  wrk.headers["Authorization"] = "Bearer " .. os.getenv("TOKEN")
end

function request()
  if is_health then
    return wrk.format("GET", "/health")
  end
  sent = sent + 1
  -- 7919 is prime, so this visits every session in turn, in scattered order.
  local event = '{"session":"s%d","type":"tool_call","id":"%s-%d","tool":"read_document","arguments":{"name":"report %d"}}'
  return wrk.format("POST", "/v1/events", nil, event:format(sent * 7919 % sessions, prefix, sent, sent))
end

function response(status, _, body)
  if status == 200 and body == (is_health and '{"status":"ok"}' or '{"verdict":"allow","reasons":[]}') then
    good = good + 1
  else
    bad = bad + 1
  end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = threads[1]:get("bad") + errors.connect + errors.read + errors.write + errors.timeout
  local answered = threads[1]:get("good")
  print(("RESULT %d %d %d %.1f"):format(answered, failed, answered / summary.duration * 1e6, latency:percentile(99) / 1000))
end
