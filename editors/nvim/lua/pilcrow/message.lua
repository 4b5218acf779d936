--- Messages to the user. They can arrive while the user types, so none may raise the hit-enter prompt, which would
--- swallow a key.
local M = {}

--- Puts text on one line of at most `width` cells.
---@param text string
---@param width integer
---@return string
function M.fit(text, width)
  -- A line break stays visible, since it separates two commands.
  text = vim.fn.strtrans((vim.trim(text:sub(1, width * 8)):gsub('[\t%z]', ' '):gsub(' ?\n%s*', ' ↵ ')))
  if vim.api.nvim_strwidth(text) <= width then
    return text
  end
  return vim.fn.matchstr(text, ('^.*\\%%<%dv'):format(width + 1)) .. '…'
end

--- `count` and its noun, such as "2 hunks".
---@param count integer
---@param noun string
---@return string
function M.count(count, noun)
  return ('%d %s%s'):format(count, noun, count == 1 and '' or 's')
end

---@param text string
---@param level? integer One of `vim.log.levels`.
function M.show(text, level)
  -- A second message before the next redraw would scroll the screen.
  vim.cmd.redraw()
  vim.notify(M.fit('pilcrow: ' .. text, math.max(vim.v.echospace, 40)), level, { title = 'pilcrow' })
end

---@param text string
function M.warn(text)
  M.show(text, vim.log.levels.WARN)
end

return M
