--- A buffer as LSP text. Positions count bytes, since the client offers only UTF-8.
local M = {}

local api = vim.api

local PIECE_LINES = 1000

local line_ends = { unix = '\n', dos = '\r\n', mac = '\r' }

---@param buf integer
---@return string
function M.line_end(buf)
  return line_ends[vim.bo[buf].fileformat]
end

--- Whether the buffer holds nothing, as opposed to one empty line.
---@param buf integer
---@return boolean
function M.is_empty(buf)
  return api.nvim_buf_line_count(buf) == 1
    and api.nvim_buf_get_lines(buf, 0, 1, true)[1] == ''
    and api.nvim_buf_call(buf, vim.fn.wordcount).bytes == 0
end

--- The text of the lines from `first` up to `last`, with their line ends.
---@param buf integer
---@param first integer
---@param last integer
---@return string
function M.slice(buf, first, last)
  local lines = api.nvim_buf_get_lines(buf, first, last, false)
  if last < api.nvim_buf_line_count(buf) or (vim.bo[buf].endofline and not M.is_empty(buf)) then
    lines[#lines + 1] = ''
  end
  return table.concat(lines, M.line_end(buf))
end

---@param buf integer
---@return string
function M.whole(buf)
  -- In pieces, so that the lines of a large buffer are not all in memory at once.
  local pieces = {}
  for first = 0, api.nvim_buf_line_count(buf) - 1, PIECE_LINES do
    pieces[#pieces + 1] = M.slice(buf, first, first + PIECE_LINES)
  end
  return table.concat(pieces)
end

--- Whether the text holds a CR that LSP takes for a line break and Neovim does not.
---@param buf integer
---@param text string
---@return boolean
function M.has_stray_break(buf, text)
  return vim.bo[buf].fileformat ~= 'mac' and text:find('\r', 1, true) ~= nil and text:find('\r[^\n]') ~= nil
end

--- The lines of a hunk's text, without their line ends.
---@param text string
---@return string[]
function M.lines(text)
  local lines = vim.split(text:gsub('\r\n?', '\n'), '\n', { plain = true })
  if lines[#lines] == '' then
    lines[#lines] = nil
  end
  return lines
end

--- The range of the whole lines from `first` up to `last`.
---@param first integer
---@param last integer
---@return pilcrow.Range
function M.range(first, last)
  return { start = { line = first, character = 0 }, ['end'] = { line = last, character = 0 } }
end

--- Makes one edit. Unlike `vim.lsp.util.apply_text_edits`, it keeps mixed line ends and follows the final newline.
---@param buf integer
---@param edit pilcrow.TextEdit
function M.apply(buf, edit)
  local from, to = edit.range.start, edit.range['end']
  local last = to.character > 0 and to.line + 1 or to.line
  local before = from.character > 0 and M.slice(buf, from.line, from.line + 1):sub(1, from.character) or ''
  local after = to.character > 0 and M.slice(buf, to.line, last):sub(to.character + 1) or ''
  local format = vim.bo[buf].fileformat
  local lines = vim.split(before .. edit.newText .. after, format == 'dos' and '\r?\n' or line_ends[format])

  local count = api.nvim_buf_line_count(buf)
  if M.is_empty(buf) then
    last = count
  elseif lines[#lines] ~= '' and last < count then
    -- The edit stops short of a line end, so the next line joins it.
    lines[#lines] = lines[#lines] .. api.nvim_buf_get_lines(buf, last, last + 1, true)[1]
    last = last + 1
    lines[#lines + 1] = (last < count or vim.bo[buf].endofline) and '' or nil
  end
  local ended = lines[#lines] == ''
  lines[#lines] = not ended and lines[#lines] or nil
  api.nvim_buf_set_lines(buf, from.line, last, false, lines)
  if last >= count and ended ~= vim.bo[buf].endofline then
    vim.bo[buf].endofline = ended
    vim.bo[buf].fixendofline = vim.bo[buf].fixendofline and ended
  end
end

return M
