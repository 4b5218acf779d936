--- Showing the chat, and starting turns.
local buffer = require('pilcrow.chat.buffer')
local context = require('pilcrow.actions.context')
local message = require('pilcrow.message')
local prompt = require('pilcrow.chat.prompt')
local server = require('pilcrow.server')
local session = require('pilcrow.session')
local window = require('pilcrow.chat.window')

local M = {}

local api = vim.api

local BUSY = 1002

--- Starts a turn, or steers the one that runs. A prompt that is refused goes back to the prompt window.
---@param text string
---@param attached pilcrow.Pending[]
local function send(text, attached)
  session.try(function(current)
    if not current then
      return prompt.restore(text, attached)
    end
    context.send_focus()
    local attachments = vim.tbl_map(function(item)
      return item.resolve()
    end, attached)
    local params = { sessionId = current.id, text = text, attachments = attachments }
    ---@type pilcrow.Reply
    local function done(failure)
      if failure then
        buffer.set_queued(text, false)
        prompt.restore(text, attached)
        session.fail(failure.message)
      end
    end
    server.request('turn/send', params, function(failure)
      if failure and failure.code == BUSY then
        -- A slash command does not wait: it runs beside the turn.
        buffer.set_queued(text, not vim.startswith(text, '/'))
        return server.request('turn/steer', params, done)
      end
      done(failure)
    end)
  end)
end

function M.open()
  -- First, so that the server starts while the panel is drawn.
  session.with(function() end)
  api.nvim_set_current_win(window.open())
  vim.cmd.startinsert({ bang = true })
end

function M.toggle()
  if window.is_visible() then
    window.close()
  else
    M.open()
  end
end

--- Sends what is in the prompt window.
function M.send()
  local text = prompt.take_text()
  if text ~= '' then
    window.open()
    send(text, prompt.take_attached())
  end
end

---@param call pilcrow.Call
function M.ask(call)
  if call.lines then
    prompt.attach(context.selection(call.lines))
  end
  if call.text == '' then
    return M.open()
  end
  window.open()
  send(call.text, prompt.take_attached())
end

---@param call pilcrow.Call
---@return pilcrow.Lines
local function lines_or_cursor(call)
  return call.lines or { first = vim.fn.line('.'), last = vim.fn.line('.') }
end

--- Has some lines edited. The chat stays as it is, since the proposal appears in the buffer.
---@param call pilcrow.Call
function M.edit(call)
  local selection = context.selection(lines_or_cursor(call))
  ---@param instruction? string
  local function edit(instruction)
    if instruction and instruction ~= '' then
      send('Edit the attached selection: ' .. instruction, { selection })
    end
  end
  if call.text == '' then
    return vim.ui.input({ prompt = ('Edit %s: '):format(selection.label) }, edit)
  end
  edit(call.text)
end

---@param call pilcrow.Call
function M.fix(call)
  local lines = lines_or_cursor(call)
  local problems = context.problems(lines)
  if not problems then
    return message.show('there is no diagnostic here')
  end
  send(vim.trim('Fix the attached problems. ' .. call.text), { problems, context.selection(lines) })
end

---@param call pilcrow.Call
function M.add(call)
  if call.path and not vim.uv.fs_stat(call.path) then
    return message.warn('there is no file ' .. call.text)
  end
  prompt.attach(
    call.path and context.path(call.path) or call.lines and context.selection(call.lines) or context.buffer()
  )
  window.open()
  session.with(function() end)
end

function M.cancel()
  if session.current and session.current.running then
    session.request('turn/cancel')
  end
end

function M.continue()
  session.with(function()
    context.send_focus()
    session.request('turn/continue', { askAgain = true })
  end)
end

--- Leaves plan mode, and has the plan carried out.
---@param call pilcrow.Call
function M.run(call)
  session.request('plan/approve', { mode = call.choice })
end

--- Loads the page of history before what the chat shows.
function M.earlier()
  local current = session.current
  local before = current and current.earlier
  if not (current and before) then
    return message.show('the chat starts at the first message')
  end
  session.request('session/history', { before = before }, function(page) ---@param page pilcrow.HistoryResponse
    if session.current == current and current.earlier == before then
      current.earlier = page.earlier
      buffer.prepend(page.history)
    end
  end)
end

return M
