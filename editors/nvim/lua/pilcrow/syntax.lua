--- Syntax colours for lines that tree-sitter's own highlighter cannot take: virtual ones, or a part of a buffer.

--- A parse cannot be interrupted, and some texts take time and memory that grow as the square of their length.
local MAX_BYTES, MAX_LINE_BYTES = 20000, 3000
--- The Markdown parser, which other languages embed, crashes Neovim at about 250 nested quotes or lists. Each needs a
--- `>` or a space among the marks before its text, and a tab can continue two.
local MAX_NESTING = 100

---@class pilcrow.Capture
---@field range [integer, integer, integer, integer] Its first line and byte, and its end, all from 0.
---@field style vim.api.keyset.set_extmark

---@param line string
---@return boolean
local function is_unsafe(line)
  for marks in line:gmatch('[>%s%-+*%d.)]+') do
    if #marks > MAX_NESTING and select(2, marks:gsub('[>%s]', '')) > MAX_NESTING then
      return true
    end
  end
  return #line > MAX_LINE_BYTES
end

---@param source string
---@param match TSQueryMatch
---@param url? integer|string A capture that holds the address, or the address.
---@return string?
local function address(source, match, url)
  local nodes = type(url) == 'number' and match:captures()[url]
  -- It is written to the terminal, so it must be plain.
  return nodes and vim.treesitter.get_node_text(nodes[1], source):match('^%a+://[!-~]+$') or nil
end

--- The captures that touch the lines from `first` up to `last`, cut to those and counted from `first`. The other lines
--- only help the parser. Later captures go on top. A text that is over a limit has none.
---@param lines string[]
---@param language string
---@param first integer
---@param last integer
---@return pilcrow.Capture[]
return function(lines, language, first, last)
  local source, found = table.concat(lines, '\n') .. '\n', {}
  if first >= last or #source > MAX_BYTES or vim.iter(lines):any(is_unsafe) then
    return found
  elseif not vim.treesitter.language.add(language) then
    return found
  end
  local parser = vim.treesitter.get_string_parser(source, language)
  parser:parse(true)
  parser:for_each_tree(function(tree, owner)
    local query = vim.treesitter.query.get(owner:lang(), 'highlights')
    if not query then
      return
    end
    for id, node, metadata, match in query:iter_captures(tree:root(), source, first, last) do
      local name, own = query.captures[id], metadata[id] or {}
      local row, column, end_row, end_column = node:range()
      if end_row >= last or (end_row > row and end_column == 0) then
        end_row = math.min(end_row, last) - 1
        end_column = #lines[end_row + 1]
      end
      if row < last and end_row >= first and not vim.endswith(name, 'spell') then
        found[#found + 1] = {
          range = { math.max(row - first, 0), row < first and 0 or column, end_row - first, end_column },
          style = {
            hl_group = not vim.startswith(name, '_') and ('@%s.%s'):format(name, owner:lang()) or nil,
            priority = tonumber(metadata.priority or own.priority) or 100,
            conceal = metadata.conceal or own.conceal,
            conceal_lines = metadata.conceal_lines or own.conceal_lines,
            url = address(source, match, own.url),
          },
        }
      end
    end
  end)
  return found
end
