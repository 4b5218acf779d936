--- A read-only buffer with the other side of a review: the file as it would be, or as it was. It stands beside the
--- file in a diff, or alone for a file that does not exist.
local marks = require('pilcrow.review.marks')
local scratch = require('pilcrow.scratch')
local state = require('pilcrow.review.state')
local text = require('pilcrow.editor.text')

local M = {}

local api = vim.api

---@class pilcrow.Preview
---@field review pilcrow.Review
---@field lines table<string, [integer, integer]> The first and last line of each hunk, from 1.
---@field text string[] The buffer's lines.

---@type table<integer, pilcrow.Preview>
local previews = {}

--- Splices the hunks into the buffer's text.
---@param buf integer
---@param review pilcrow.Review
local function fill(buf, review)
  local source = state.buffer(review.file.uri)
  local present = source and not text.is_empty(source) and api.nvim_buf_get_lines(source, 0, -1, true) or {}
  local lines, row, places = {}, 0, {}
  for _, hunk in ipairs(review.file.hunks) do
    local first, last = marks.rows(source, hunk)
    if not hunk.conflict and first >= row then
      vim.list_extend(lines, present, row + 1, math.min(first, #present))
      local start = #lines + 1
      vim.list_extend(lines, text.lines(state.other_side(review, hunk)))
      places[hunk.id], row = { math.max(math.min(start, #lines), 1), math.max(#lines, 1) }, last
    end
  end
  -- Neovim compares the whole files again after any change, and an accept makes none on this side.
  vim.list_extend(lines, present, row + 1)
  if not (previews[buf] and vim.deep_equal(previews[buf].text, lines)) then
    scratch.fill(buf, lines)
  end
  previews[buf] = { review = review, lines = places, text = lines }
end

---@param review pilcrow.Review
---@return integer
function M.create(review)
  local buf = scratch.create((review.approval and 'proposed/' or 'before/') .. review.file.path)
  vim.b[buf].pilcrow_preview = true
  vim.bo[buf].bufhidden = 'wipe'
  fill(buf, review)
  local source = state.buffer(review.file.uri)
  vim.bo[buf].filetype = source and vim.bo[source].filetype
    or vim.filetype.match({ filename = review.file.path, buf = buf })
    or ''
  return buf
end

---@param buf integer
---@return pilcrow.Preview?
function M.get(buf)
  return previews[buf]
end

--- Removes a preview. A window that showed it alone goes on to the file, once that exists.
---@param buf integer
local function close(buf)
  local uri = previews[buf].review.file.uri
  previews[buf] = nil
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    if not vim.wo[win].diff then
      api.nvim_win_call(win, function()
        local path = vim.uri_to_fname(uri)
        if vim.uv.fs_stat(path) then
          vim.cmd.edit({ vim.fn.fnameescape(path), mods = { silent = true } })
        else
          vim.cmd(vim.fn.buflisted(0) == 1 and 'silent buffer #' or 'enew')
        end
      end)
    end
  end
  if api.nvim_buf_is_valid(buf) then
    api.nvim_buf_delete(buf, { force = true })
  end
end

--- Shows the current window's file beside its other side, or closes that view.
---@param review pilcrow.Review
function M.toggle_diff(review)
  for buf, preview in pairs(previews) do
    if api.nvim_buf_is_loaded(buf) and preview.review.file.uri == review.file.uri then
      return close(buf)
    end
  end
  local win, buf = api.nvim_get_current_win(), M.create(review)
  local other = api.nvim_open_win(buf, false, { split = review.approval and 'right' or 'left', win = win })
  api.nvim_win_call(other, vim.cmd.diffthis)
  vim.cmd.diffthis()
  local source = api.nvim_get_current_buf()
  marks.decorate(source)
  api.nvim_create_autocmd('BufWipeout', {
    buffer = buf,
    callback = vim.schedule_wrap(function()
      if api.nvim_win_is_valid(win) then
        api.nvim_win_call(win, vim.cmd.diffoff)
        marks.decorate(source)
      end
    end),
  })
end

--- Brings every preview up to date, and removes those whose file has no hunks left. Like Neovim's own comparison, a
--- diff view waits for the end of an insert, since it costs as much as the file is long.
function M.update()
  for buf, preview in pairs(previews) do
    local review = vim.iter(state.all()):find(function(candidate)
      return candidate.file.uri == preview.review.file.uri and candidate.turn == preview.review.turn
    end)
    if not api.nvim_buf_is_loaded(buf) then
      previews[buf] = nil
    elseif not review then
      close(buf)
    elseif not (vim.wo.diff and api.nvim_get_mode().mode:find('^[iR]')) then
      fill(buf, review)
    end
  end
end

return M
