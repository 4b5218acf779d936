--- Text that is not in the buffer, as virtual lines: with syntax colours and changed words, and wrapped, which Neovim
--- does not do for them.
local split = require('pilcrow.editor.text').lines
local syntax = require('pilcrow.syntax')

local api = vim.api

local CONTEXT_LINES = 20
--- How much of one hunk is drawn.
local MAX_LINES, MAX_BYTES = 500, 50000

---@alias pilcrow.Styles table<integer, table<integer, string>> A highlight group by line and byte, both from 1.

---@param styles pilcrow.Styles
---@param lines string[]
---@param range [integer, integer, integer, integer]
---@param group string
local function paint(styles, lines, range, group)
  for row = range[1] + 1, math.min(range[3] + 1, #lines) do
    styles[row] = styles[row] or {}
    for byte = row == range[1] + 1 and range[2] + 1 or 1, row == range[3] + 1 and range[4] or #lines[row] do
      styles[row][byte] = group
    end
  end
end

---@class pilcrow.VirtualText
---@field text string
---@field replaces [integer, integer] The buffer's lines that it stands in for: the first, and the one after the last.
---@field words pilcrow.Range[]
---@field group string The lines' group. That of the words has `Word` appended.
---@field width integer The cells that a line may fill.

---@param buf integer
---@param lines string[]
---@param replaces [integer, integer]
---@return pilcrow.Styles
local function colours_of(buf, lines, replaces)
  local language, styles = vim.treesitter.language.get_lang(vim.bo[buf].filetype), {}
  -- A hunk alone seldom parses, so it is put among its neighbours.
  local first, last = unpack(replaces)
  local source = api.nvim_buf_get_lines(buf, math.max(first - CONTEXT_LINES, 0), first, false)
  local above = #source
  vim.list_extend(vim.list_extend(source, lines), api.nvim_buf_get_lines(buf, last, last + CONTEXT_LINES, false))
  for _, capture in ipairs(language and syntax(source, language, above, above + #lines) or {}) do
    if capture.style.hl_group then
      paint(styles, lines, capture.range, capture.style.hl_group --[[@as string]])
    end
  end
  return styles
end

---@param buf integer
---@param text pilcrow.VirtualText
---@return [string, string|string[]][][]
return function(buf, text)
  local lines = split(text.text:sub(1, MAX_BYTES))
  local cut = #text.text > MAX_BYTES or #lines > MAX_LINES
  lines = vim.list_slice(lines, 1, MAX_LINES)
  local colours, words, rows = colours_of(buf, lines, text.replaces), {}, {}
  for _, word in ipairs(text.words) do
    local range = { word.start.line, word.start.character, word['end'].line, word['end'].character }
    paint(words, lines, range, text.group .. 'Word')
  end
  local tabstop = vim.bo[buf].tabstop

  for number, line in ipairs(lines) do
    local row, used, column = {}, 0, 0
    local function end_row()
      -- Past the window's edge, so that the colour still reaches it if the window grows.
      table.insert(row, { (' '):rep(math.max(vim.o.columns - used, 0)), text.group })
      table.insert(rows, row)
      row, used = {}, 0
    end
    for byte, character in line:gmatch('()(.[\128-\191]*)') do
      local shown = character == '\t' and (' '):rep(tabstop - column % tabstop)
        or character == '\0' and '^@'
        or character:find('^[ -~]$') and character
        or vim.fn.strtrans(character)
      -- After a letter, so that a combining mark counts as no cell.
      local cells = #shown == 1 and 1 or api.nvim_strwidth('a' .. shown) - 1
      if used + cells > text.width then
        end_row()
      end
      local background, colour =
        words[number] and words[number][byte] or text.group, colours[number] and colours[number][byte]
      local chunk = row[#row]
      if chunk and chunk[2][1] == background and chunk[2][2] == colour then
        chunk[1] = chunk[1] .. shown
      else
        table.insert(row, { shown, { background, colour } })
      end
      used, column = used + cells, column + cells
    end
    end_row()
  end
  rows[#rows + 1] = cut and { { '… :Pilcrow diff shows the rest', 'PilcrowConflict' } } or nil
  return rows
end
