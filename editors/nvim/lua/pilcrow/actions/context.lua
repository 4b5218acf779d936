--- What the user is looking at, as attachments and as the focus.
local diagnostics = require('pilcrow.editor.diagnostics')
local documents = require('pilcrow.editor.documents')
local message = require('pilcrow.message')
local server = require('pilcrow.server')
local text = require('pilcrow.editor.text')
local window = require('pilcrow.chat.window')

local M = {}

local api = vim.api
local namespace = api.nvim_create_namespace('pilcrow.context')

---@param buf integer
local function name_of(buf)
  local name = api.nvim_buf_get_name(buf)
  return name == '' and '[No Name]' or vim.fn.fnamemodify(name, ':~:.')
end

--- A range, which is empty if its end is before its start, as a mark's is once all its text has been replaced.
---@param row integer
---@param column integer
---@param end_row integer
---@param end_column integer
---@return pilcrow.Range
local function range_of(row, column, end_row, end_column)
  local start, finish = { line = row, character = column }, { line = end_row, character = end_column }
  return { start = start, ['end'] = (end_row < row or end_row == row and end_column < column) and start or finish }
end

--- Lines of the current buffer, or characters of them. Those of a terminal, a help page or the like go as plain text.
---@param lines pilcrow.Lines
---@return pilcrow.Pending
function M.selection(lines)
  local buf, row = api.nvim_get_current_buf(), lines.first - 1
  local from, end_row, to = lines.from or 0, lines.last - (lines.to and 1 or 0), lines.to or 0
  local label = (lines.first == lines.last and '%s:%d' or '%s:%d-%d'):format(name_of(buf), lines.first, lines.last)
  local copy = text.slice(buf, row, lines.last)
  copy = copy:sub(from + 1, lines.to and (row < end_row and #text.slice(buf, row, end_row) or 0) + to)
  local mark = api.nvim_buf_set_extmark(buf, namespace, row, from, { end_row = end_row, end_col = to, strict = false })
  local path = vim.bo[buf].buftype == '' and api.nvim_buf_get_name(buf) or ''
  return {
    label = label,
    resolve = function()
      local document = documents.of(buf)
      local place = document and api.nvim_buf_get_extmark_by_id(buf, namespace, mark, { details = true })
      if document and place and place[3] then
        local range = range_of(place[1], place[2], place[3].end_row, place[3].end_col)
        return { type = 'selection', uri = document.uri, range = range }
      elseif vim.startswith(path, '/') then
        -- The server decides whether it may be read, and says why not.
        return { type = 'selection', uri = vim.uri_from_fname(path), range = range_of(row, from, end_row, to) }
      end
      return { type = 'text', name = label, text = copy }
    end,
  }
end

--- A file, picture or folder.
---@param path string Absolute.
---@return pilcrow.Pending
function M.path(path)
  local attachment = { type = vim.fn.isdirectory(path) == 1 and 'folder' or 'file', uri = vim.uri_from_fname(path) }
  return {
    label = vim.fn.fnamemodify(path, ':~:.'),
    resolve = function()
      return attachment
    end,
  }
end

--- The whole of the current buffer.
---@return pilcrow.Pending
function M.buffer()
  local name = api.nvim_buf_get_name(0)
  if vim.bo.buftype == '' and vim.startswith(name, '/') then
    return M.path(name)
  end
  return M.selection({ first = 1, last = api.nvim_buf_line_count(0) })
end

--- The diagnostics that touch some lines of the current buffer, if there are any.
---@param lines pilcrow.Lines
---@return pilcrow.Pending?
function M.problems(lines)
  local found = vim.tbl_filter(function(item)
    return item.lnum < lines.last and item.end_lnum >= lines.first - 1
  end, vim.diagnostic.get(0))
  return found[1]
    and {
      label = message.count(#found, 'problem'),
      resolve = function()
        return { type = 'diagnostics', diagnostics = diagnostics.convert(found) }
      end,
    }
end

--- Tells the server which file the user is in, and where.
function M.send_focus()
  local win = window.for_files()
  local document = win and documents.of(api.nvim_win_get_buf(win))
  if not (win and document) then
    return server.notify('pilcrow/editor/focus', {})
  end
  local row, column = unpack(api.nvim_win_get_cursor(win))
  server.notify('pilcrow/editor/focus', { uri = document.uri, selection = range_of(row - 1, column, row - 1, column) })
end

return M
