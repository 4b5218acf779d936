--- The plugin's own buffers, which have no file.
local M = {}

local api = vim.api

--- Makes the buffer `pilcrow://NAME`, in place of any that a session file or `:bunload` left behind.
---@param name string
---@return integer
function M.create(name)
  name = 'pilcrow://' .. name
  for _, buf in ipairs(api.nvim_list_bufs()) do
    if api.nvim_buf_get_name(buf) == name then
      api.nvim_buf_delete(buf, { force = true })
    end
  end
  local buf = api.nvim_create_buf(false, true)
  api.nvim_buf_set_name(buf, name)
  return buf
end

--- Replaces the text of a buffer that the user only reads.
---@param buf integer
---@param lines string[]
function M.fill(buf, lines)
  vim.bo[buf].undolevels = -1
  vim.bo[buf].modifiable = true
  api.nvim_buf_set_lines(buf, 0, -1, false, lines)
  vim.bo[buf].modifiable = false
end

return M
