--- The session in a few words, for status lines and window bars.
local count = require('pilcrow.message').count
local session = require('pilcrow.session')

local M = {}

---@class pilcrow.Status: pilcrow.SessionState
---@field sessionId string
---@field activity 'idle'|'working'|'waiting'
---@field approvals integer How many approvals are open.
---@field jobs integer How many background jobs are running.

---@return pilcrow.Status?
function M.get()
  local current = session.current
  return current
    and vim.tbl_extend('force', current.state, {
      sessionId = current.id,
      activity = current.approvals[1] and 'waiting' or current.running and 'working' or 'idle',
      approvals = #current.approvals,
      jobs = vim.tbl_count(current.jobs),
    })
end

---@param parts string[]
---@param wanted any
---@param part? string
local function add(parts, wanted, part)
  parts[#parts + 1] = wanted and part or nil
end

--- What is under way, such as "working · 2/5 · 1 job".
---@return string
function M.activity()
  local status, parts = M.get(), {}
  if status then
    local done = #vim.tbl_filter(function(item)
      return item.status == 'done'
    end, status.todo)
    add(parts, status.activity ~= 'idle', status.activity)
    add(parts, status.activity ~= 'idle' and done < #status.todo, ('%d/%d'):format(done, #status.todo))
    add(parts, status.jobs > 0, count(status.jobs, 'job'))
  end
  return table.concat(parts, ' · ')
end

---@return string
function M.line()
  local activity = M.activity()
  return activity ~= '' and '¶ ' .. activity or ''
end

--- The session's name, model, mode and thinking level.
---@return string
function M.setup()
  local state, parts = session.current and session.current.state, {}
  if state then
    add(parts, state.name, state.name)
    add(parts, state.model, state.model)
    add(parts, true, state.mode)
    add(parts, state.thinking ~= 'unset', 'thinking ' .. state.thinking)
  end
  return table.concat(parts, ' · ')
end

---@param tokens integer
local function short(tokens)
  return tokens >= 1e6 and ('%.1fM'):format(tokens / 1e6) or tokens >= 1e3 and ('%.1fk'):format(tokens / 1e3) or tokens
end

--- The session's tokens, cost and context fill.
---@return string
function M.usage()
  local state, parts = session.current and session.current.state, {}
  if state then
    local usage = state.usage
    local input = usage.input + usage.cacheRead + usage.cacheWrite
    add(parts, input > 0, ('↑%s ↓%s'):format(short(input), short(usage.output)))
    add(parts, usage.costUsd, ('$%.2f'):format(usage.costUsd or 0))
    if state.contextWindow and state.contextTokens > 0 then
      add(parts, true, ('%d%% context'):format(math.ceil(100 * state.contextTokens / state.contextWindow)))
    end
  end
  return table.concat(parts, ' · ')
end

return M
