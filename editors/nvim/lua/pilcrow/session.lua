--- The session that is shown, kept up to date from the server's events. It draws nothing.
local server = require('pilcrow.server')

local M = {}

local UNKNOWN_SESSION = 1001
--- A server that crashes again this soon is left stopped.
local CRASH_LOOP_MS = 10000

---@class pilcrow.Session
---@field id string
---@field root string The folder that it was opened in.
---@field state pilcrow.SessionState
---@field seq integer
---@field running? string The turn that is running.
---@field approvals pilcrow.Approval[] Oldest first.
---@field jobs table<string, pilcrow.Job> The jobs that are running.
---@field earlier? integer Where the next page of history ends.
---@field lost? boolean Its server has gone, so it must be resumed before it is used.

---@type pilcrow.Session?
M.current = nil

---@class pilcrow.Listener
---@field opened? fun(response: pilcrow.SessionResponse) Another session is shown, or the same one anew.
---@field event? fun(event: pilcrow.Event) An event of the shown session, which `current` already reflects.
---@field elsewhere? fun(event: pilcrow.Event) An event of a session that was left while it worked.
---@field failed? fun(message: string) A request failed.

---@type pilcrow.Listener[]
local listeners = {}
--- What waits for the first session.
---@type fun(session: pilcrow.Session?)[]?
local waiting
--- The events that came while each open request was on its way.
---@type table<pilcrow.Event[], true>
local backlogs = {}
--- The sessions that were left while they worked, by id. Each is closed when it is done, for others to resume.
---@type table<string, pilcrow.Session>
local left = {}
local last_crash = -CRASH_LOOP_MS

---@param listener pilcrow.Listener
function M.listen(listener)
  table.insert(listeners, listener)
end

---@param name 'opened'|'event'|'elsewhere'|'failed'
---@param value any
local function tell(name, value)
  for _, listener in ipairs(listeners) do
    if listener[name] then
      listener[name](value)
    end
  end
end

---@param message string
function M.fail(message)
  tell('failed', message)
end

---@param session pilcrow.Session
---@param id string
---@param approval? pilcrow.Approval Nil once it is closed.
local function set_approval(session, id, approval)
  local index = 1
  while session.approvals[index] and session.approvals[index].approvalId ~= id do
    index = index + 1
  end
  if approval then
    session.approvals[index] = approval
  elseif session.approvals[index] then
    table.remove(session.approvals, index)
  end
end

---@param session pilcrow.Session
---@param event pilcrow.Event
local function reflect(session, event)
  session.seq = event.seq
  if event.type == 'turnStarted' then
    session.running = event.turnId
  elseif event.type == 'turnEnded' then
    session.running = nil
  elseif event.type == 'state' then
    session.state = event.state
  elseif event.type == 'approval' then
    set_approval(session, event.approvalId, event --[[@as pilcrow.Approval]])
  elseif event.type == 'approvalClosed' then
    set_approval(session, event.approvalId, nil)
  elseif event.type == 'job' then
    session.jobs[event.job.jobId] = event.job.state == 'running' and event.job or nil
  end
end

---@param session pilcrow.Session
local function leave(session)
  local busy = session.running or next(session.jobs)
  left[session.id] = busy and session or nil
  if not busy then
    server.request('session/close', { sessionId = session.id }, function() end)
  end
end

---@param event pilcrow.Event
local function receive(event)
  local session = M.current
  event.turnId = event.turnId ~= vim.NIL and event.turnId or nil
  if session and not session.lost and session.id == event.sessionId then
    if event.seq > session.seq then
      reflect(session, event)
      if event.type == 'switched' then
        M.open('session/resume', { sessionId = event.to })
      end
      tell('event', event)
    end
  elseif next(backlogs) then
    for backlog in pairs(backlogs) do
      table.insert(backlog, event)
    end
  else
    session = left[event.sessionId]
    if session and event.seq > session.seq then
      reflect(session, event)
      leave(session)
    end
    tell('elsewhere', event)
  end
end

---@param response pilcrow.SessionResponse
local function show(response)
  if M.current and M.current.id ~= response.sessionId and not M.current.lost then
    leave(M.current)
  end
  left[response.sessionId] = nil
  M.current = {
    id = response.sessionId,
    root = server.root,
    state = response.state,
    seq = response.seq,
    running = response.running,
    approvals = response.approvals,
    jobs = {},
    earlier = response.earlier,
  }
  for _, job in ipairs(response.jobs) do
    M.current.jobs[job.jobId] = job.state == 'running' and job or nil
  end
  tell('opened', response)
end

--- Sends a request whose result is a session, and shows that session.
---@param method string
---@param params table
---@param done? pilcrow.Reply Without it, a failure is reported to the user.
function M.open(method, params, done)
  local backlog = {}
  backlogs[backlog] = true
  server.request(method, params, function(failure, response)
    backlogs[backlog] = nil
    if response then
      show(response)
    end
    vim.iter(backlog):each(receive)
    if done then
      done(failure, response)
    elseif failure then
      M.fail(failure.message)
    end
  end)
end

--- Calls `action` with the session, after starting or resuming one if need be; with nil if that failed.
---@param action fun(session: pilcrow.Session?)
function M.try(action)
  local session = M.current
  if session and not session.lost then
    return action(session)
  elseif waiting then
    return table.insert(waiting, action)
  end
  waiting = { action }
  ---@type pilcrow.Reply
  local function done(failure)
    local actions = waiting or {}
    waiting = nil
    if failure then
      M.fail(failure.message)
    end
    for _, waiter in ipairs(actions) do
      waiter(not failure and M.current or nil)
    end
  end
  if not session or session.root ~= server.root then
    return M.open('session/new', {}, done)
  end
  M.open('session/resume', { sessionId = session.id }, function(failure)
    if failure and failure.code == UNKNOWN_SESSION then
      return M.open('session/new', { mode = session.state.mode }, done)
    end
    done(failure)
  end)
end

--- Like `try`, but does nothing if there is no session to be had.
---@param action fun(session: pilcrow.Session)
function M.with(action)
  M.try(function(session)
    if session then
      action(session)
    end
  end)
end

--- Sends a request about the session. A failure is reported to the user.
---@param method string
---@param params? table `sessionId` is filled in.
---@param done? fun(result: any)
function M.request(method, params, done)
  M.with(function(session)
    server.request(method, vim.tbl_extend('keep', params or {}, { sessionId = session.id }), function(failure, result)
      if failure then
        M.fail(failure.message)
      elseif done then
        done(result)
      end
    end)
  end)
end

--- Ends whatever was under way, as the server would have if it could.
local function mark_lost()
  local session = M.current
  left = {}
  if not session or session.lost then
    return
  end
  local function pretend(event)
    receive(vim.tbl_extend('keep', event, { sessionId = session.id, turnId = session.running, seq = session.seq + 1 }))
  end
  session.jobs = {}
  while session.approvals[1] do
    pretend({ type = 'approvalClosed', approvalId = session.approvals[1].approvalId })
  end
  if session.running then
    pretend({ type = 'turnEnded', reason = 'error', message = 'The server stopped.' })
  else
    pretend({ type = 'state', state = session.state })
  end
  session.lost = true
end

--- Starts the server again, with the current options and folder.
function M.restart()
  server.stop('the server was restarted')
  if server.root and server.root ~= vim.fn.getcwd() then
    server.root, server.folders = nil, {}
  end
  mark_lost()
  M.try(function() end)
end

server.listener = {
  event = receive,
  lost = function(crashed)
    mark_lost()
    if crashed and M.current and vim.uv.now() - last_crash >= CRASH_LOOP_MS then
      last_crash = vim.uv.now()
      M.try(function() end)
    end
  end,
}

return M
