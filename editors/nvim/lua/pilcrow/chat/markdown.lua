--- Highlights the replies in the chat, each as a Markdown document of its own. So an unclosed fence cannot hide what
--- follows it, a command is never read as markup, and a long chat costs no more to parse than what is on screen.
local M = {}

vim.treesitter.language.register('markdown', 'pilcrow-chat')

---@param buf integer
function M.start(buf)
  if vim.treesitter.language.add('markdown') then
    vim.treesitter.start(buf, 'markdown')
  end
end

---@param buf integer
---@param replies [integer, integer][] The first line of each, and the line after its last.
function M.confine(buf, replies)
  local parser = vim.treesitter.highlighter.active[buf] and vim.treesitter.get_parser(buf, 'markdown')
  if not parser then
    return
  end
  local regions = vim.tbl_map(function(reply)
    return { { reply[1], 0, reply[2], 0 } }
  end, replies)
  ---@diagnostic disable-next-line: invisible
  parser:set_included_regions(regions[1] and regions or { { { 0, 0, 0, 0 } } })
end

return M
