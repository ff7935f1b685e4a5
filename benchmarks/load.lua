-- Sends the raw requests in the files named after `--`, in turn, and prints the counts as JSON.
local requests, turn = {}, 0

function init(files)
  for at, name in ipairs(files) do
    local file = io.open(name, "rb")
    requests[at] = file:read("*a")
    file:close()
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function done(summary)
  local errors = summary.errors
  print(string.format('{"requests":%d,"seconds":%f,"refused":%d,"broken":%d}', summary.requests,
    summary.duration / 1e6, errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
