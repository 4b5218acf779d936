--- Highlights the replies in the chat, each as a Markdown document of its own. So an unclosed fence cannot hide what
--- follows it, a command is never read as markup, and a long chat costs no more to parse than what is on screen.
local M = {}

local SECTION_LINES = 40

vim.treesitter.language.register('markdown', 'pilcrow-chat')

---@param buf integer
function M.start(buf)
  if vim.treesitter.language.add('markdown') then
    vim.treesitter.start(buf, 'markdown')
  end
end

--- Cuts a reply between paragraphs, so that each new piece of a long one has only its last section parsed again.
---@param lines string[]
---@return [integer, integer][] sections The first line of each, from 0, and the line after its last.
function M.sections(lines)
  local sections, first, fence = {}, 0, nil
  for index, line in ipairs(lines) do
    local marks = line:match('^%s*(```+)') or line:match('^%s*(~~~+)')
    if fence then
      fence = not (marks and vim.startswith(marks, fence) and vim.trim(line) == marks) and fence or nil
    else
      if index - first > SECTION_LINES and lines[index - 1] == '' and line:find('^%S') then
        table.insert(sections, { first, index - 1 })
        first = index - 1
      end
      fence = marks
    end
  end
  sections[#sections + 1] = lines[1] and { first, #lines } or nil
  return sections
end

---@param buf integer
---@param regions Range4[][] What is Markdown.
function M.confine(buf, regions)
  local parser = vim.treesitter.highlighter.active[buf] and vim.treesitter.get_parser(buf, 'markdown')
  if parser then
    ---@diagnostic disable-next-line: invisible
    parser:set_included_regions(regions[1] and regions or { { { 0, 0, 0, 0 } } })
  end
end

return M
