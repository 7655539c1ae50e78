-- For wrk: starts a run, signals it, and reads its result. Arguments: the token.
-- Any connection takes the next request that is ready, since wrk does not say which one it is asking for.
local ready, started = {}, 0

function init(arguments)
  wrk.headers["Authorization"] = "Bearer " .. arguments[1]
end

function request()
  if #ready > 0 then
    return table.remove(ready, 1)
  end
  started = started + 1
  return wrk.format("POST", "/v1/runs", nil, '{"flow":"signalled","id":"w' .. started .. '"}')
end

function response(_, _, body)
  local id = body:match('"id":"(w%d+)"')
  if body:find('"woken"') then
    table.insert(ready, wrk.format("GET", "/v1/runs/" .. id .. "?wait=30s"))
  elseif body:find('"status":"waiting"') then
    local signal = '{"name":"go","id":"' .. id .. '","correlation":"' .. id .. '","payload":"x"}'
    table.insert(ready, wrk.format("POST", "/v1/signals", nil, signal))
  end
end
