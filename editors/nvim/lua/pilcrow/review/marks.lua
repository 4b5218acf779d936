--- Hunks as extmarks in the real buffer, whose text is never touched. The marks move as the user types, so they are
--- also what says where a hunk is now.
local documents = require('pilcrow.editor.documents')
local state = require('pilcrow.review.state')
local virtual = require('pilcrow.review.virtual')

local M = {}

local api = vim.api
--- One mark a hunk, which only follows its lines.
local anchors = api.nvim_create_namespace('pilcrow.anchors')
local namespace = api.nvim_create_namespace('pilcrow.review')

---@class pilcrow.Marked
---@field hunk pilcrow.Hunk
---@field anchor integer
---@field marks? integer[] Its decoration, once it has come near the screen.

---@class pilcrow.Marks
---@field review pilcrow.Review
---@field hunks table<string, pilcrow.Marked> By the hunk's id.
---@field anchored table<integer, pilcrow.Marked> The same, by anchor.
---@field width? integer What the virtual lines were wrapped to; 0 while a diff view shows the hunks instead.

---@type table<integer, pilcrow.Marks>
local buffers = {}

local added = { group = 'PilcrowAdd', sign = 'PilcrowAddSign', words = 'new' }
local removed = { group = 'PilcrowDelete', sign = 'PilcrowDeleteSign', words = 'old' }

--- The lines that the server says a hunk covers.
---@param hunk pilcrow.Hunk
---@return integer first
---@return integer last Exclusive.
local function stated_rows(hunk)
  local finish = hunk.range['end']
  return hunk.range.start.line, finish.line + (finish.character > 0 and 1 or 0)
end

--- The lines that a hunk covers now.
---@param buf? integer
---@param hunk pilcrow.Hunk
---@return integer first
---@return integer last Exclusive.
function M.rows(buf, hunk)
  local marked = buf and buffers[buf] and buffers[buf].hunks[hunk.id]
  local mark = buf and marked and api.nvim_buf_get_extmark_by_id(buf, anchors, marked.anchor, { details = true })
  if not mark or not mark[3] then
    return stated_rows(hunk)
  end
  local last = mark[3].end_row + (mark[3].end_col > 0 and 1 or 0)
  return mark[1], math.max(mark[1], last)
end

--- The lines, from 1, on which the cursor counts as being at a hunk. One that covers none belongs to the line above.
---@param buf? integer
---@param hunk pilcrow.Hunk
---@return integer first
---@return integer last
function M.lines(buf, hunk)
  local first, last = M.rows(buf, hunk)
  local line =
    math.min(first == last and math.max(first, 1) or first + 1, buf and api.nvim_buf_line_count(buf) or math.huge)
  return line, math.max(line, last)
end

---@param buf integer
---@param marked pilcrow.Marked
local function undecorate(buf, marked)
  for _, mark in ipairs(marked.marks or {}) do
    api.nvim_buf_del_extmark(buf, namespace, mark)
  end
  marked.marks = nil
end

---@param buf integer
---@param marked pilcrow.Marked
---@param height integer The window's.
local function decorate(buf, marked, height)
  local review, hunk, count = buffers[buf].review, marked.hunk, api.nvim_buf_line_count(buf)
  local here, there = review.approval and removed or added, review.approval and added or removed
  local first, last = M.rows(buf, hunk)
  marked.marks = {}
  local function mark(row, column, options)
    options.strict = false
    table.insert(marked.marks, api.nvim_buf_set_extmark(buf, namespace, math.min(row, count - 1), column, options))
  end

  local line, last_line = M.lines(buf, hunk)
  local sign = hunk.conflict and 'PilcrowConflict' or first < last and here.sign or there.sign
  local bar = first < last and '┃' or first == 0 and '▔' or '▁'
  mark(line - 1, 0, { end_row = last_line - 1, sign_text = hunk.conflict and '!' or bar, sign_hl_group = sign })
  if first < last and not hunk.conflict then
    mark(first, 0, { end_row = last, end_col = 0, hl_group = here.group, hl_eol = true, priority = 150 })
    for _, word in ipairs(hunk.words and hunk.words[here.words] or {}) do
      local options = { end_col = word['end'].character, hl_group = here.group .. 'Word', priority = 151 }
      mark(first + word.start.line, word.start.character, options)
    end
  end

  local lines = virtual(buf, {
    text = state.other_side(review, hunk),
    replaces = { first, last },
    words = hunk.words and hunk.words[there.words] or {},
    group = there.group,
    width = buffers[buf].width,
  })
  -- Old text goes above new text, as in a diff.
  local above = last == 0 or (review.turn ~= nil and first < last)
  mark(above and first or last - 1, 0, { virt_lines = lines, virt_lines_above = above })

  local note = hunk.conflict and 'conflict: your text stays'
    or review.approval and review.file.operation == 'delete' and 'the file is deleted'
    or #lines >= height and ':Pilcrow diff shows it all'
  if note then
    mark(line - 1, 0, { virt_text = { { ' ' .. note, 'PilcrowConflict' } } })
  end
end

--- Decorates the hunks near what each window shows. The rest wait, so a large proposal costs no more than a small one.
---@param buf integer
function M.decorate(buf)
  local marks, wins = buffers[buf], vim.fn.win_findbuf(buf)
  if not marks or not wins[1] then
    return
  end
  local width = math.huge
  for _, win in ipairs(wins) do
    local info = vim.fn.getwininfo(win)[1]
    -- The signs may be about to take two more cells.
    width = math.min(width, vim.wo[win].diff and 0 or math.max(info.width - info.textoff - (marks.width and 0 or 2), 8))
  end
  if width ~= marks.width then
    marks.width = width
    for _, marked in pairs(marks.hunks) do
      undecorate(buf, marked)
    end
  end
  for _, win in ipairs(width > 0 and wins or {}) do
    local height, top = api.nvim_win_get_height(win), vim.fn.line('w0', win)
    local from, to = { math.max(top - 2 * height, 0), 0 }, { vim.fn.line('w$', win) + 2 * height, 0 }
    for _, anchor in ipairs(api.nvim_buf_get_extmarks(buf, anchors, from, to, { overlap = true })) do
      local marked = marks.anchored[anchor[1]]
      if not marked.marks then
        decorate(buf, marked, height)
        if anchor[2] == 0 and top == 1 then
          -- Lines above the first are shown only once the window is scrolled up to them.
          api.nvim_win_call(win, function()
            vim.fn.winrestview({ topfill = api.nvim_win_text_height(win, { end_row = 0 }).fill })
          end)
        end
      end
    end
  end
end

--- Makes a buffer's marks match its review.
---@param buf integer
---@param review pilcrow.Review
local function place(buf, review)
  local document, version = documents.of(buf), review.file.version
  -- If the user has typed since the server sent the ranges, the marks know better.
  local stale = document and type(version) == 'number' and version ~= document.version
  local marks = buffers[buf] or { hunks = {} }
  local before, count = marks.hunks, api.nvim_buf_line_count(buf)
  buffers[buf], marks.review = marks, review

  local hunks, anchored = {}, {}
  for _, hunk in ipairs(review.file.hunks) do
    local marked, first, last = before[hunk.id], stated_rows(hunk)
    local now_first, now_last = M.rows(buf, hunk)
    -- Ranges that were placed before say nothing new.
    local moved = marked and marked.hunk ~= hunk and not stale and (now_first ~= first or now_last ~= last)
    if marked and not moved and marked.hunk.conflict == hunk.conflict and marked.hunk.oldText == hunk.oldText then
      before[hunk.id], marked.hunk, hunks[hunk.id] = nil, hunk, marked
    else
      local options =
        { end_row = math.min(last, count), end_col = 0, strict = false, end_right_gravity = first == last }
      hunks[hunk.id] =
        { hunk = hunk, anchor = api.nvim_buf_set_extmark(buf, anchors, math.min(first, count), 0, options) }
    end
    anchored[hunks[hunk.id].anchor] = hunks[hunk.id]
  end
  for _, marked in pairs(before) do
    undecorate(buf, marked)
    api.nvim_buf_del_extmark(buf, anchors, marked.anchor)
  end
  marks.hunks, marks.anchored = hunks, anchored
  M.decorate(buf)
end

---@param buf integer
function M.clear(buf)
  if buffers[buf] and api.nvim_buf_is_valid(buf) then
    api.nvim_buf_clear_namespace(buf, anchors, 0, -1)
    api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  end
  buffers[buf] = nil
end

--- Marks what is under review in every loaded buffer, and nothing else.
function M.update()
  documents.flush()
  local shown = {}
  for _, review in ipairs(state.all()) do
    local buf = state.buffer(review.file.uri)
    if buf and not shown[buf] then
      shown[buf] = true
      if buffers[buf] and buffers[buf].review.turn ~= review.turn then
        M.clear(buf)
      end
      place(buf, review)
    end
  end
  for buf in pairs(buffers) do
    if not shown[buf] then
      M.clear(buf)
    end
  end
end

--- The review that a buffer shows.
---@param buf integer
---@return pilcrow.Review?
function M.review(buf)
  return buffers[buf] and buffers[buf].review
end

return M
