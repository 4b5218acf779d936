--- Moving among hunks, by jump and by quickfix list.
local marks = require('pilcrow.review.marks')
local message = require('pilcrow.message')
local preview = require('pilcrow.review.preview')
local state = require('pilcrow.review.state')
local text = require('pilcrow.editor.text')
local window = require('pilcrow.chat.window')

local M = {}

local api = vim.api

---@type integer?
local quickfix

--- The review that the current buffer shows, with each hunk's first and last line there.
---@return pilcrow.Review?
---@return { hunk: pilcrow.Hunk, first: integer, last: integer }[]
function M.here()
  local buf = api.nvim_get_current_buf()
  local shown, places = preview.get(buf), {}
  local review = shown and shown.review or marks.review(buf)
  for _, hunk in ipairs(review and review.file.hunks or {}) do
    local lines = not shown and { marks.lines(buf, hunk) } or shown and shown.lines[hunk.id]
    places[#places + 1] = lines and { hunk = hunk, first = lines[1], last = lines[2] } or nil
  end
  return review, places
end

---@param line integer
local function go_to_line(line)
  vim.cmd(('normal! %dG^zv'):format(line))
  local rows = api.nvim_win_get_height(0)
  -- What is proposed hangs below the line, so it needs room there.
  if vim.fn.winline() > rows / 2 then
    vim.cmd('normal! zz')
  end
  marks.decorate(api.nvim_get_current_buf())
end

--- Goes to a file's first hunk, or to its last.
---@param review pilcrow.Review
---@param last? boolean
function M.show(review, last)
  window.leave()
  local current = M.here()
  if not (current and current.file.uri == review.file.uri) then
    local buf = state.is_absent(review) and preview.create(review)
      or state.buffer(review.file.uri)
      or vim.uri_to_bufnr(review.file.uri)
    if vim.fn.bufwinid(buf) ~= -1 then
      api.nvim_set_current_win(vim.fn.bufwinid(buf))
    else
      vim.cmd('hide buffer ' .. buf)
    end
    vim.bo.buflisted = vim.bo.buftype == ''
    marks.update()
  end
  local _, places = M.here()
  go_to_line(places[1] and places[last and #places or 1].first or 1)
end

--- Goes to the next or previous hunk, in this file or another, and wraps around.
---@param step 1|-1
function M.jump(step)
  local reviews = state.all()
  if not reviews[1] then
    return message.show('there is nothing to review')
  end
  local current, places = M.here()
  local line = vim.fn.line('.')
  local place = (step > 0 and vim.iter(places) or vim.iter(places):rev()):find(function(candidate)
    return step > 0 and candidate.first > line or step < 0 and candidate.last < line
  end)
  if place then
    return go_to_line(place.first)
  end
  local index = step > 0 and 0 or 1
  for number, review in ipairs(reviews) do
    index = current and review.file.uri == current.file.uri and number or index
  end
  M.show(reviews[(index + step - 1) % #reviews + 1], step < 0)
end

---@return vim.quickfix.entry[]
local function quickfix_items()
  local items = {}
  for _, review in ipairs(state.all()) do
    local buf = state.buffer(review.file.uri)
    for _, hunk in ipairs(review.file.hunks) do
      local old, new = text.lines(hunk.oldText), text.lines(hunk.newText)
      local summary = vim.trim(new[1] or old[1] or '')
      items[#items + 1] = {
        bufnr = buf or vim.uri_to_bufnr(review.file.uri),
        lnum = (marks.lines(buf, hunk)),
        text = ('%s-%d +%d %s'):format(hunk.conflict and 'conflict ' or '', #old, #new, message.fit(summary, 200)),
      }
    end
  end
  return items
end

--- Lists the hunks in a new quickfix list, which shrinks as they are decided.
function M.open_quickfix()
  local items = quickfix_items()
  if not items[1] then
    return message.show('there is nothing to review')
  end
  vim.fn.setqflist({}, ' ', { title = 'pilcrow hunks', items = items })
  quickfix = vim.fn.getqflist({ id = 0 }).id
  window.leave()
  vim.cmd('belowright copen ' .. math.min(#items + 1, 10))
end

function M.update_quickfix()
  if quickfix then
    local items = quickfix_items()
    local index = vim.fn.getqflist({ id = quickfix, idx = 0 }).idx
    vim.fn.setqflist({}, 'r', { id = quickfix, items = items, idx = math.max(math.min(index, #items), 1) })
    quickfix = items[1] and quickfix or nil
  end
end

return M
