--- Turns a block into lines and highlights. Only the model's reply is Markdown; all else is shown as it is.
local config = require('pilcrow.config')
local count = require('pilcrow.message').count
local markdown = require('pilcrow.chat.markdown')

--- How much of the end of running output or thinking is shown.
local LIVE_LINES, LIVE_BYTES = 5, 2000

---@class pilcrow.Span
---@field first integer The first line, from 0.
---@field last? integer The last line, if there are several.
---@field from? integer The first byte.
---@field to? integer The end byte. Without it, the span runs to the edge of the window.
---@field group string

---@class pilcrow.Picture
---@field lines string[]
---@field spans pilcrow.Span[]
---@field sections? pilcrow.Section[] The lines that are Markdown.
---@field folded? boolean All lines fold behind the first.
---@field targets? table<integer, pilcrow.FileDiff> The file that a line, from 1, stands for.

---@param text string
---@return string[]
local function split(text)
  return vim.split(text:gsub('\r\n', '\n'), '\n', { plain = true, trimempty = true })
end

--- Adds text in one colour, with `mark` before its first line.
---@param picture pilcrow.Picture
---@param mark string
---@param text string|string[]
---@param group? string
---@param mark_group? string
local function write(picture, mark, text, group, mark_group)
  local first = #picture.lines
  for index, line in
    ipairs(type(text) == 'string' and split(text) or text --[[@as string[] ]])
  do
    picture.lines[first + index] = (index == 1 and mark or ' ') .. ' ' .. line
  end
  if #picture.lines > first then
    table.insert(picture.spans, group and { first = first, last = #picture.lines - 1, group = group } or nil)
    table.insert(picture.spans, mark_group and { first = first, to = #mark, group = mark_group } or nil)
  end
end

--- Adds a hint that names the chat's keys, or the command if there are none.
---@param picture pilcrow.Picture
---@param keys string
---@param command string
local function hint(picture, keys, command)
  write(picture, ' ', config.options.keys and keys or command, 'PilcrowDim')
end

---@param pieces string[]
---@return string
local function tail(pieces)
  local first, bytes = #pieces + 1, 0
  while first > 1 and bytes < LIVE_BYTES do
    first, bytes = first - 1, bytes + #pieces[first - 1]
  end
  return (table.concat(pieces, '', first):sub(-LIVE_BYTES):gsub('^[\128-\191]+', ''))
end

--- Adds a block's text below its heading: the last lines while it grows, and then all of it in a fold.
---@param picture pilcrow.Picture
---@param block pilcrow.Block
local function body(picture, block)
  local text = block.live and tail(block.pieces) or table.concat(block.pieces)
  -- Commands colour their output, and draw progress bars by returning to the start of the line.
  local lines = split(text:gsub('\27%[[%d;?]*%a', ''):gsub('\r+\n?', '\n'))
  if block.live then
    lines = vim.list_slice(lines, math.max(#lines - LIVE_LINES + 1, 1))
  elseif #lines > 1 or (lines[1] and block.ok ~= false) then
    local heading = picture.lines[1]
    picture.lines[1], picture.folded = ('%s  %s'):format(heading, count(#lines, 'line')), true
    table.insert(picture.spans, { first = 0, from = #heading, to = #picture.lines[1], group = 'PilcrowDim' })
  end
  write(picture, ' ', lines, 'PilcrowDim')
end

local notice_groups = { error = 'PilcrowError', warning = 'PilcrowWaiting' }
local todo_marks = {
  pending = { '○' },
  active = { '●', nil, 'PilcrowAccent' },
  done = { '✓', 'PilcrowDim', 'PilcrowOk' },
}

---@type table<string, fun(picture: pilcrow.Picture, event: pilcrow.Event)>
local notes = {
  turnStarted = function(picture, event)
    write(picture, '→', event.cause == 'job' and 'A job ended' or event.cause == 'continue' and 'Continued' or '')
  end,
  turnEnded = function(picture, event)
    local group = event.reason == 'error' and 'PilcrowError' or event.reason == 'guard' and 'PilcrowWaiting'
    write(picture, '■', event.message or ('Stopped: ' .. event.reason), group or 'PilcrowDim')
    if group then
      write(picture, ' ', ':Pilcrow continue goes on from here', 'PilcrowDim')
    end
  end,
  retry = function(picture, event)
    write(
      picture,
      '↻',
      ('Trying again in %d s: %s'):format(math.ceil(event.waitMs / 1000), event.message),
      'PilcrowWaiting'
    )
  end,
  notice = function(picture, event)
    local group = notice_groups[event.severity]
    write(picture, group and '!' or '·', event.message, group or 'PilcrowDim')
  end,
  undone = function(picture, event)
    local kept = #event.conflicts > 0 and ('; kept %d that you have changed'):format(#event.conflicts) or ''
    write(picture, '↶', 'Took back ' .. count(#event.hunks, 'hunk') .. kept, 'PilcrowDim')
  end,
  job = function(picture, event)
    local job = event.job
    local state = job.state == 'timedOut' and 'timed out' or job.state
    local code = job.exitCode and ' with ' .. job.exitCode or ''
    write(picture, '&', ('%s %s%s: %s'):format(job.jobId, state, code, job.command), 'PilcrowDim')
  end,
}

---@type table<string, fun(picture: pilcrow.Picture, block: pilcrow.Block)>
local kinds = {}

function kinds.gone() end

function kinds.note(picture, block)
  notes[block.event.type](picture, block.event)
end

function kinds.prompt(picture, block)
  local input = block.event.input
  write(picture, input.role == 'developer' and '»' or '›', input.text, 'PilcrowPrompt', 'PilcrowAccent')
  for _, label in ipairs(input.attachments or {}) do
    write(picture, '+', label, 'PilcrowDim')
  end
end

function kinds.queued(picture, block)
  write(picture, '›', block.pieces[1] .. '\n(waits for the next step)', 'PilcrowDim')
end

--- Only the new pieces are read, so the end of a long reply costs no more than its start.
function kinds.text(picture, block)
  local lines, sections = block.lines or { '' }, block.sections or {}
  local rest = (table.remove(lines) .. table.concat(block.pieces)):gsub('\r\n', '\n')
  vim.list_extend(lines, vim.split(lines[1] and rest or rest:gsub('^\n+', ''), '\n', { plain = true }))
  block.lines, block.sections, block.pieces = lines, sections, {}
  local last = #lines
  while lines[last] == '' do
    last = last - 1
  end
  picture.lines = vim.list_slice(lines, 1, last)
  markdown.extend(sections, picture.lines)
  picture.sections = vim.list_slice(sections)
end

function kinds.thinking(picture, block)
  write(picture, '∴', 'Thinking', 'PilcrowDim')
  body(picture, block)
end

function kinds.summary(picture, block)
  write(picture, '≡', 'Earlier messages were summarised', 'PilcrowDim')
  body(picture, block)
end

function kinds.tool(picture, block)
  if block.event.name == 'todo' and (block.live or block.ok) then
    -- The list itself is shown.
    return
  end
  local mark = block.live and { '…', 'PilcrowWaiting' }
    or block.ok and { '✓', 'PilcrowOk' }
    or { '✗', 'PilcrowError' }
  write(picture, mark[1], { (block.event.title:gsub('\n', ' ')) }, nil, mark[2])
  body(picture, block)
end

function kinds.todo(picture, block)
  for _, item in ipairs(block.event.state.todo) do
    local mark = todo_marks[item.status]
    write(picture, mark[1], item.text, mark[2], mark[3])
  end
end

function kinds.approval(picture, block)
  local approval = block.event
  write(picture, '?', approval.title, 'PilcrowWaiting')
  -- Split at LF alone and with nothing trimmed, so that every character that would run is seen.
  write(picture, '$', approval.command and vim.split(approval.command, '\n', { plain = true }) or {}, 'PilcrowCommand')
  write(picture, ' ', approval.detail or '')
  picture.targets = {}
  for _, file in ipairs(approval.files or {}) do
    local what = file.operation == 'modify' and count(#file.hunks, 'hunk') or file.operation
    write(picture, ' ', { ('%s (%s)'):format(file.path:gsub('\n', ' '), what) })
    picture.targets[#picture.lines] = file
  end
  if approval.files then
    hint(picture, ']h go to the next hunk', ':Pilcrow next')
  end
  hint(picture, 'gy accept · gn reject · gN comment', ':Pilcrow answer')
  if approval.always then
    hint(picture, 'gY always: ' .. approval.always, ':Pilcrow answer always: ' .. approval.always)
  end
end

function kinds.changes(picture, block)
  write(picture, '±', 'Changed ' .. table.concat(block.event.changed, ', '), nil, 'PilcrowAccent')
  hint(picture, 'gd review · gu undo', ':Pilcrow changes · :Pilcrow undo')
end

---@param block pilcrow.Block
---@return pilcrow.Picture
return function(block)
  local picture = { lines = {}, spans = {} }
  kinds[block.kind](picture, block)
  return picture
end
