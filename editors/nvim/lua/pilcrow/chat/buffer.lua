--- The chat buffer. Events change the transcript at once; only the lines that differ are drawn, once a frame.
local Transcript = require('pilcrow.chat.transcript')
local markdown = require('pilcrow.chat.markdown')
local render = require('pilcrow.chat.render')
local scratch = require('pilcrow.scratch')

local M = {}

local api = vim.api
local namespace = api.nvim_create_namespace('pilcrow.chat')

local FRAME_MS = 16

--- A block as it stands in the buffer.
---@class pilcrow.Drawn: pilcrow.Picture
---@field row integer The first line, from 0.
---@field gap integer How many of its lines are blank ones that set it apart from the block before.

local transcript = Transcript.new()
---@type pilcrow.Drawn[]
local drawn = {}
---@type integer?
local buf
local due = false

local is_step = { tool = true, thinking = true }

---@param item pilcrow.Drawn
local function fold(item)
  if item.folded then
    vim.cmd.fold({ range = { item.row + item.gap + 1, item.row + #item.lines } })
  end
end

--- Whether a blank line goes before a block. A run of tool calls stays together.
---@param index integer
---@param row integer
local function needs_gap(index, row)
  local previous = index - 1
  while previous > 0 and #drawn[previous].lines == 0 do
    previous = previous - 1
  end
  return row > 0 and not (is_step[transcript.blocks[index].kind] and is_step[transcript.blocks[previous].kind])
end

---@param target integer
---@param index integer
---@param row integer
---@param wins integer[]
local function draw_block(target, index, row, wins)
  local before = drawn[index] or { lines = {} }
  local item = render(transcript.blocks[index]) --[[@as pilcrow.Drawn]]
  item.row, item.gap = row, item.lines[1] and needs_gap(index, row) and 1 or 0
  if item.gap > 0 then
    table.insert(item.lines, 1, '')
  end
  drawn[index] = item

  local same = 0
  while same < #before.lines and before.lines[same + 1] == item.lines[same + 1] do
    same = same + 1
  end
  if same == #before.lines and same == #item.lines then
    return
  end
  api.nvim_buf_clear_namespace(target, namespace, row, row + #before.lines)
  api.nvim_buf_set_lines(target, row + same, row + #before.lines, true, vim.list_slice(item.lines, same + 1))
  for _, span in ipairs(item.spans) do
    local first, last = row + item.gap + span.first, row + item.gap + (span.last or span.first)
    api.nvim_buf_set_extmark(target, namespace, first, span.from or 0, {
      end_row = last,
      end_col = span.to or #item.lines[last - row + 1],
      hl_group = span.group,
      line_hl_group = span.group == 'PilcrowPrompt' and span.group or nil,
    })
  end
  -- Folds are manual, because Neovim does not update computed ones while the user is in insert mode.
  for _, win in ipairs(item.folded and not before.folded and wins or {}) do
    api.nvim_win_call(win, function()
      fold(item)
    end)
  end
end

--- Scrolls a window to the end of the chat.
---@param win integer
function M.follow(win)
  api.nvim_win_call(win, function()
    vim.fn.cursor(vim.fn.line('$'), 1)
    vim.cmd('normal! zb')
  end)
end

--- Brings the buffer up to date. A window follows the end only if the user is elsewhere and has not scrolled away.
function M.draw()
  due = false
  if not (buf and api.nvim_buf_is_loaded(buf) and next(transcript.changed)) then
    return
  end
  local wins = vim.fn.win_findbuf(buf)
  local following = vim.tbl_filter(function(win)
    return win ~= api.nvim_get_current_win() and vim.fn.line('w$', win) >= api.nvim_buf_line_count(buf) - 1
  end, wins)

  -- New text goes above the last line, which would carry the user's cursor along.
  local view = api.nvim_get_current_buf() == buf and vim.fn.line('.') == vim.fn.line('$') and vim.fn.winsaveview()

  vim.bo[buf].modifiable = true
  local row, replies = 0, {}
  for index, block in ipairs(transcript.blocks) do
    if transcript.changed[index] then
      draw_block(buf, index, row, wins)
    end
    local item = drawn[index]
    item.row, row = row, row + #item.lines
    replies[#replies + 1] = block.kind == 'text' and row > item.row and { item.row + item.gap, row } or nil
  end
  transcript.changed = {}
  vim.bo[buf].modifiable = false
  markdown.confine(buf, replies)
  vim.iter(following):each(M.follow)
  if view then
    vim.fn.winrestview(view)
  end
end

local function draw_all()
  drawn = {}
  if buf and api.nvim_buf_is_loaded(buf) then
    -- One empty line stays at the end, for the cursor of a window that follows.
    scratch.fill(buf, {})
    api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
    markdown.confine(buf, {})
    for _, win in ipairs(vim.fn.win_findbuf(buf)) do
      api.nvim_win_call(win, M.refold)
    end
  end
  for index in ipairs(transcript.blocks) do
    transcript.changed[index] = true
  end
  M.draw()
end

--- Makes the current window's folds anew.
function M.refold()
  vim.wo[0][0].foldmethod = 'manual'
  vim.cmd('normal! zE')
  vim.iter(drawn):each(fold)
end

--- The chat buffer, made if need be.
---@return integer
function M.get()
  if not (buf and api.nvim_buf_is_loaded(buf)) then
    buf = scratch.create('chat')
    markdown.start(buf)
    -- :edit empties a buffer that has no file, and stops its highlighter.
    api.nvim_create_autocmd('BufReadCmd', {
      buffer = buf,
      callback = function(event)
        markdown.start(event.buf)
        draw_all()
      end,
    })
    draw_all()
  end
  return buf
end

local function draw_soon()
  if not due and next(transcript.changed) then
    due = true
    vim.defer_fn(M.draw, FRAME_MS)
  end
end

---@param event pilcrow.Event
function M.add(event)
  transcript:add(event)
  draw_soon()
end

--- Shows a message as waiting for the next step, or no longer.
---@param text string
---@param waits boolean
function M.set_queued(text, waits)
  if waits then
    transcript:queue(text)
  else
    transcript:unqueue(text)
  end
  draw_soon()
end

--- Shows these events in place of all others.
---@param events pilcrow.Event[]
function M.reset(events)
  transcript = Transcript.new()
  for _, event in ipairs(events) do
    transcript:add(event)
  end
  draw_all()
  vim.iter(buf and vim.fn.win_findbuf(buf) or {}):each(M.follow)
end

--- Shows older events above the rest, and keeps each window on the text that it showed.
---@param events pilcrow.Event[]
function M.prepend(events)
  M.draw()
  local target = M.get()
  local lines, views = api.nvim_buf_line_count(target), {}
  for _, win in ipairs(vim.fn.win_findbuf(target)) do
    views[win] = api.nvim_win_call(win, vim.fn.winsaveview)
  end
  transcript:prepend(events)
  draw_all()
  local added = api.nvim_buf_line_count(target) - lines
  for win, view in pairs(views) do
    api.nvim_win_call(win, function()
      vim.fn.winrestview({ lnum = view.lnum + added, topline = view.topline + added })
    end)
  end
end

--- The block at the cursor, and the file that its line stands for. Nil unless the cursor is in the chat.
---@return pilcrow.Block?
---@return pilcrow.FileDiff?
function M.at_cursor()
  local line = vim.fn.line('.')
  for index = api.nvim_get_current_buf() == buf and #drawn or 0, 1, -1 do
    local item = drawn[index]
    if item.row < line and item.lines[1] then
      return transcript.blocks[index], item.targets and item.targets[line - item.row - item.gap]
    end
  end
end

--- The blocks of one kind, oldest first, each with its first line, from 1, if it is drawn.
---@param kind string
---@return { event: pilcrow.Event, line?: integer }[]
function M.find(kind)
  local found = {}
  for index, block in ipairs(transcript.blocks) do
    if block.kind == kind then
      found[#found + 1] = { event = block.event, line = drawn[index] and drawn[index].row + drawn[index].gap + 1 }
    end
  end
  return found
end

return M
