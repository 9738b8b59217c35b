-- For wrk: asks the paths in the file PATHS in turn, and prints its figures as one line of JSON.
-- With MARK, it counts the replies whose titles and release header disagree.
local mark, prepared, at, thread = os.getenv("MARK"), {}, 0, nil
marked, mixed = 0, 0

function setup(started) thread = started end

function init()
  for path in io.lines(os.getenv("PATHS")) do prepared[#prepared + 1] = wrk.format(nil, path) end
end

function request()
  at = at % #prepared + 1
  return prepared[at]
end

if mark ~= "" then
  function response(status, headers, body)
    local is_second = headers["reelsift-release"] == "second"
    if is_second then marked = marked + 1 end
    for title in body:gmatch('"title":"([^"]*)') do
      if (title:sub(1, #mark) == mark) ~= is_second then
        mixed = mixed + 1
        break
      end
    end
  end
end

function done(summary, latency)
  local failed = summary.errors
  print(string.format(
    '{"requests":%d,"rate":%f,"errors":%d,"p50":%f,"p99":%f,"most":%f,"marked":%d,"mixed":%d}',
    summary.requests, summary.requests / summary.duration * 1e6,
    failed.connect + failed.read + failed.write + failed.status + failed.timeout,
    latency:percentile(50) / 1e3, latency:percentile(99) / 1e3, latency.max / 1e3,
    thread:get("marked"), thread:get("mixed")))
end
