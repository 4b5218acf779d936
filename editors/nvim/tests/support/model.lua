--- A Chat Completions server on loopback, which streams scripted replies and records each request.
local Model = {}
Model.__index = Model

local STREAM_HEAD = 'HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n'

local function event(delta, finish, usage)
  local choices = delta and { { index = 0, delta = delta, finish_reason = finish } } or {}
  return ('data: %s\n\n'):format(
    vim.json.encode({ id = 'reply', model = 'scripted', choices = choices, usage = usage })
  )
end

function Model.start()
  local self = setmetatable({ script = {}, requests = {}, sockets = {}, calls = 0 }, Model)
  local listener = assert(vim.uv.new_tcp())
  self.sockets[listener] = true
  assert(listener:bind('127.0.0.1', 0))
  listener:listen(16, function()
    local socket, received = assert(vim.uv.new_tcp()), ''
    self.sockets[socket] = true
    listener:accept(socket)
    socket:nodelay(true)
    socket:read_start(function(_, chunk)
      received = received .. (chunk or '')
      local head_end = select(2, received:find('\r\n\r\n', 1, true))
      local head = head_end and received:sub(1, head_end)
      if head and #received >= head_end + (head:lower():match('content%-length: (%d+)') or 0) then
        socket:read_stop()
        self:serve(socket, head, received:sub(head_end + 1))
      end
    end)
  end)
  self.address = 'http://127.0.0.1:' .. listener:getsockname().port
  return self
end

function Model:hang_up(socket)
  socket:shutdown(function()
    if self.sockets[socket] then
      self.sockets[socket] = nil
      socket:close()
    end
  end)
end

function Model:respond(socket, status, body)
  socket:write(('HTTP/1.1 %s\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n'):format(status))
  socket:write(vim.json.encode(body))
  self:hang_up(socket)
end

function Model:serve(socket, head, body)
  if head:find('^GET /v1/models ') then
    return self:respond(socket, '200 OK', { data = { { id = 'scripted' }, { id = 'other' } } })
  elseif not head:find('^POST /v1/chat/completions ') then
    return self:respond(socket, '404 Not Found', { error = { message = 'not found' } })
  end
  table.insert(self.requests, vim.json.decode(body))
  local reply = table.remove(self.script, 1)
  if not reply then
    return self:respond(socket, '400 Bad Request', { error = { message = 'the script has run out' } })
  end
  socket:write(STREAM_HEAD .. event({ role = 'assistant' }))
  self.held = socket
  self:go_on(reply)
end

--- Sends more of the open reply. A reply is its text, or a table of:
--- `thinking`; `text`, which may be a list of pieces; `tool` with `arguments`; `hold`, to leave the stream open;
--- and `drop`, to break it off.
function Model:go_on(reply)
  reply = type(reply) == 'string' and { text = reply } or reply
  local socket, events = self.held, {}
  table.insert(events, reply.thinking and event({ reasoning_content = reply.thinking }) or '')
  for _, piece in ipairs(type(reply.text) == 'table' and reply.text or { reply.text }) do
    table.insert(events, event({ content = piece }))
  end
  if reply.tool then
    self.calls = self.calls + 1
    local call = { name = reply.tool, arguments = vim.json.encode(reply.arguments) }
    local calls = { { index = 0, id = 'call_' .. self.calls, type = 'function', ['function'] = call } }
    table.insert(events, event({ tool_calls = calls }))
  end
  if not (reply.hold or reply.drop) then
    local tokens = math.ceil(#vim.json.encode(self.requests[#self.requests]) / 4)
    table.insert(events, event(vim.empty_dict(), reply.tool and 'tool_calls' or 'stop'))
    table.insert(events, event(nil, nil, { prompt_tokens = tokens, completion_tokens = 10 }) .. 'data: [DONE]\n\n')
  end
  socket:write(table.concat(events))
  if not reply.hold then
    self.held = nil
    self:hang_up(socket)
  end
end

--- Adds replies to the script.
function Model:will(...)
  vim.list_extend(self.script, { ... })
end

--- The text of every message of the latest request, or only of those with one role.
function Model:heard(role)
  local texts = {}
  for _, message in ipairs(self.requests[#self.requests].messages) do
    local parts = type(message.content) == 'table' and message.content or { { text = message.content } }
    for _, part in ipairs((role or message.role) == message.role and parts or {}) do
      texts[#texts + 1] = type(part.text) == 'string' and part.text or nil
    end
  end
  return table.concat(texts, '\n')
end

function Model:stop()
  for socket in pairs(self.sockets) do
    socket:close()
  end
  self.sockets = {}
end

return Model
