--- Cuts a reply into sections, each highlighted as a Markdown document of its own. So an unclosed fence cannot hide
--- what follows it, a command is never read as markup, and a long chat costs no more to parse than what is on screen.
local syntax = require('pilcrow.syntax')

local M = {}

--- A section ends before the first paragraph that starts after `SHORT` lines, and at `LONG` wherever that is.
local SHORT, LONG = 20, 100

---@class pilcrow.Section
---@field first integer From 0.
---@field last integer Exclusive.
---@field fence? string The line that opened the code block in which it starts.

--- The opening line of the code block that is open after `line`, given the one that was open before it.
---@param fence string?
---@param line string
---@return string?
local function fence_after(fence, line)
  local marks = line:match('^%s*(```+)[^`]*$') or line:match('^%s*(~~~+)')
  if not marks then
    return fence
  elseif not fence then
    return vim.trim(line)
  end
  return not (vim.trim(line) == marks and vim.startswith(marks, fence:match('^[`~]+'))) and fence or nil
end

--- Brings `sections` up to date with `lines`, which have only grown since.
---@param sections pilcrow.Section[]
---@param lines string[]
function M.extend(sections, lines)
  local latest = table.remove(sections) or { first = 0 }
  local first, opener, fence = latest.first, latest.fence, latest.fence
  for row = first, #lines - 1 do
    local line = lines[row + 1]
    if row - first >= LONG or (row - first >= SHORT and lines[row] == '' and line:find('^%S')) then
      table.insert(sections, { first = first, last = row, fence = opener })
      first, opener = row, fence
    end
    fence = fence_after(fence, line)
  end
  table.insert(sections, { first = first, last = #lines, fence = opener })
end

--- Highlights a section of the reply that starts at `row`, unless it has its marks already.
---@param buf integer
---@param namespace integer
---@param row integer
---@param section pilcrow.Section
function M.highlight(buf, namespace, row, section)
  local first, count = row + section.first, section.last - section.first
  if count <= 0 or vim.api.nvim_buf_get_extmarks(buf, namespace, { first, 0 }, { first, 0 }, { limit = 1 })[1] then
    return
  end
  vim.api.nvim_buf_set_extmark(buf, namespace, first, 0, {})
  local lines = vim.list_extend({ section.fence }, vim.api.nvim_buf_get_lines(buf, first, first + count, true))
  for _, capture in ipairs(syntax(lines, 'markdown', #lines - count, #lines)) do
    local range, style = capture.range, capture.style
    style.end_row, style.end_col, style.strict = first + range[3], range[4], false
    vim.api.nvim_buf_set_extmark(buf, namespace, first + range[1], range[2], style)
  end
end

return M
