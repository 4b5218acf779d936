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

---@param index integer
---@param row integer
---@return pilcrow.Drawn
local function lay_out(index, row)
  local item = render(transcript.blocks[index]) --[[@as pilcrow.Drawn]]
  item.row, item.gap = row, item.lines[1] and needs_gap(index, row) and 1 or 0
  if item.gap > 0 then
    table.insert(item.lines, 1, '')
  end
  return item
end

---@param target integer
---@param item pilcrow.Drawn
---@param wins integer[] The windows that need its fold.
local function decorate(target, item, wins)
  for _, span in ipairs(item.spans) do
    local first, last = item.gap + span.first, item.gap + (span.last or span.first)
    api.nvim_buf_set_extmark(target, namespace, item.row + first, span.from or 0, {
      end_row = item.row + last,
      end_col = span.to or #item.lines[last + 1],
      hl_group = span.group,
      line_hl_group = span.group == 'PilcrowPrompt' and span.group or nil,
    })
  end
  -- Folds are manual, because Neovim does not update computed ones while the user is in insert mode.
  for _, win in ipairs(item.folded and wins or {}) do
    api.nvim_win_call(win, function()
      fold(item)
    end)
  end
end

--- Replaces the lines in which a block differs from how it was drawn.
---@param target integer
---@param before pilcrow.Drawn
---@param item pilcrow.Drawn
---@param wins integer[]
local function redraw(target, before, item, wins)
  local same, last = 0, item.row + #before.lines
  while same < #before.lines and before.lines[same + 1] == item.lines[same + 1] do
    same = same + 1
  end
  if same < #before.lines or same < #item.lines then
    -- The sections above the change keep their highlights.
    local section = vim.iter(before.sections or {}):rfind(function(candidate)
      return before.gap + candidate.first < same
    end)
    api.nvim_buf_clear_namespace(target, namespace, item.row + (section and before.gap + section.first or 0), last)
    api.nvim_buf_set_lines(target, item.row + same, last, true, vim.list_slice(item.lines, same + 1))
    decorate(target, item, before.folded and {} or wins)
  end
end

---@param target integer
---@param wins integer[]
local function draw_changes(target, wins)
  local known, row, appended = #drawn, 0, {}
  for index in ipairs(transcript.blocks) do
    local before = drawn[index]
    local item = before and not transcript.changed[index] and before or lay_out(index, row)
    drawn[index], item.row, row = item, row, row + #item.lines
    if not before then
      vim.list_extend(appended, item.lines)
    elseif item ~= before then
      redraw(target, before, item, wins)
    end
  end
  transcript.changed = {}
  if appended[1] then
    api.nvim_buf_set_lines(target, row - #appended, row - #appended, true, appended)
  end
  for index = known + 1, #drawn do
    decorate(target, drawn[index], wins)
  end
end

--- Highlights the replies on the lines from `top` to `bottom`, and a window's height around them.
---@param win integer
---@param top integer
---@param bottom integer
local function highlight(win, top, bottom)
  local margin = api.nvim_win_get_height(win)
  for _, item in ipairs(drawn) do
    local row = item.row + item.gap
    for _, section in ipairs(item.sections or {}) do
      if row + section.last >= top - margin and row + section.first <= bottom + margin then
        markdown.highlight(api.nvim_win_get_buf(win), namespace, row, section)
      end
    end
  end
end

local function highlight_shown()
  for _, win in ipairs(buf and vim.fn.win_findbuf(buf) or {}) do
    highlight(win, vim.fn.line('w0', win), vim.fn.line('w$', win))
  end
end

--- Scrolls a window to the end of the chat.
---@param win integer
function M.follow(win)
  local last = vim.fn.line('$', win)
  -- First, since it hides the lines that fence code.
  highlight(win, last, last)
  api.nvim_win_call(win, function()
    -- Scrolling down to the end would measure every line on the way.
    vim.fn.winrestview({ lnum = last, col = 0, topline = last, skipcol = 0 })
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
  draw_changes(buf, wins)
  vim.bo[buf].modifiable = false
  vim.iter(following):each(M.follow)
  if view then
    vim.fn.winrestview(view)
  end
  highlight_shown()
end

local function draw_all()
  drawn = {}
  if buf and api.nvim_buf_is_loaded(buf) then
    -- One empty line stays at the end, for the cursor of a window that follows.
    scratch.fill(buf, {})
    api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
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
    local group = api.nvim_create_augroup('pilcrow.chat', {})
    -- :edit empties a buffer that has no file.
    api.nvim_create_autocmd('BufReadCmd', { group = group, buffer = buf, callback = draw_all })
    api.nvim_create_autocmd('BufWinEnter', { group = group, buffer = buf, callback = highlight_shown })
    api.nvim_create_autocmd('WinScrolled', { group = group, callback = highlight_shown })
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
