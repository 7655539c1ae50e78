-- Has wrk start runs. Its arguments are the token and the flow.
function init(arguments)
  wrk.method = "POST"
  wrk.headers["Authorization"] = "Bearer " .. arguments[1]
  wrk.body = '{"flow": "' .. arguments[2] .. '", "input": {"n": 0}}'
end
