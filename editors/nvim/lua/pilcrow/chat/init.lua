--- Feeds the session to the chat buffer.
local buffer = require('pilcrow.chat.buffer')
local session = require('pilcrow.session')

---@param severity pilcrow.Severity
---@param text string
local function notice(severity, text)
  return { type = 'notice', severity = severity, message = text }
end

---@param response pilcrow.SessionResponse
local function opened(response)
  local events = vim.list_extend({}, response.history)
  table.insert(events, { type = 'state', state = response.state })
  for _, approval in ipairs(response.approvals) do
    table.insert(events, vim.tbl_extend('force', approval, { type = 'approval', turnId = response.running }))
  end
  local last = response.history[#response.history]
  if response.interrupted and not response.running then
    if not (last and last.type == 'turnEnded' and last.reason ~= 'done') then
      table.insert(events, { type = 'turnEnded', reason = 'guard', message = 'The last turn was interrupted.' })
    end
  end
  buffer.reset(events)
end

--- Says at once if no turn could run, so that the user need not write a prompt to find out.
local function check_setup()
  session.request('status', {}, function(status) ---@param status pilcrow.StatusResponse
    if status.problem and #buffer.find('prompt') == 0 and not session.current.running then
      buffer.add(notice('warning', status.problem))
    end
  end)
end

session.listen({
  opened = function(response)
    opened(response)
    if #response.history == 0 then
      check_setup()
    end
  end,
  event = buffer.add,
  -- A message has room for one line, so the chat keeps the whole text.
  failed = function(problem)
    buffer.add(notice('error', problem))
  end,
})
