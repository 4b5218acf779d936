--- Choosing, changing and going back in sessions.
local buffer = require('pilcrow.chat.buffer')
local message = require('pilcrow.message')
local pick = require('pilcrow.actions.pick')
local prompt = require('pilcrow.chat.prompt')
local server = require('pilcrow.server')
local session = require('pilcrow.session')
local window = require('pilcrow.chat.window')

local M = {}

local IN_USE = 1003
local MAX_LISTED = 200

---@param call pilcrow.Call
function M.new(call)
  window.open()
  session.open('session/new', { name = call.text ~= '' and call.text or nil })
end

---@param question string
---@param query string
---@param chosen fun(summary: pilcrow.SessionSummary)
local function pick_session(question, query, chosen)
  local params = { query = query ~= '' and query or nil, limit = MAX_LISTED }
  server.request('session/list', params, function(failure, result) ---@param result pilcrow.ListResponse
    if failure then
      return session.fail(failure.message)
    end
    pick('session', question, result.sessions, function(summary)
      local when = os.date('%Y-%m-%d %H:%M', math.floor(summary.updatedAt / 1000))
      return ('%s  %s%s'):format(when, summary.name and summary.name .. ': ' or '', summary.title)
    end, chosen)
  end)
end

---@param call pilcrow.Call
function M.resume(call)
  pick_session('Resume', call.text, function(summary)
    local params = { sessionId = summary.sessionId }
    window.open()
    session.open('session/resume', params, function(failure)
      if failure and failure.code == IN_USE then
        pick('confirm', failure.message, { 'Go on in a copy' }, tostring, function()
          session.open('session/fork', params)
        end)
      elseif failure then
        session.fail(failure.message)
      end
    end)
  end)
end

---@param call pilcrow.Call
function M.delete(call)
  pick_session('Delete', call.text, function(summary)
    local function delete()
      session.request('session/delete', { sessionId = summary.sessionId })
    end
    pick('confirm', 'Delete for good?', { 'Delete ' .. (summary.name or summary.title) }, tostring, function()
      if not (session.current and session.current.id == summary.sessionId) then
        return delete()
      end
      session.open('session/new', {}, delete)
    end)
  end)
end

---@param call pilcrow.Call
function M.rename(call)
  local function rename(name)
    if name and name ~= '' then
      session.request('session/rename', { name = name })
    end
  end
  if call.text == '' then
    return vim.ui.input({ prompt = 'Session name: ' }, rename)
  end
  rename(call.text)
end

--- Goes back to before a prompt, and puts that prompt in the prompt window.
function M.rewind()
  local block, prompts = buffer.at_cursor(), {}
  for _, found in ipairs(buffer.find('prompt')) do
    if found.event.cause == 'user' then
      table.insert(prompts, 1, found.event)
    end
  end
  ---@param event pilcrow.Event
  local function rewind(event)
    session.with(function(current)
      session.open('session/rewind', { sessionId = current.id, turnId = event.turnId }, function(failure, result)
        if failure then
          return session.fail(failure.message)
        end
        prompt.restore(result.text)
        if result.conflicts[1] then
          message.warn(('kept %s that you have changed since'):format(message.count(#result.conflicts, 'hunk')))
        end
      end)
    end)
    vim.api.nvim_set_current_win(window.open())
  end
  if block and block.event.cause == 'user' then
    return rewind(block.event)
  end
  pick('prompt', 'Go back to before', prompts, function(event)
    return event.input.text
  end, rewind)
end

return M
