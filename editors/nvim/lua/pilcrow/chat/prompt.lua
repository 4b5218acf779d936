--- The prompt buffer, and what is attached to the next prompt.
local complete = require('pilcrow.chat.complete')
local config = require('pilcrow.config')
local scratch = require('pilcrow.scratch')

local M = {}

local api = vim.api
local namespace = api.nvim_create_namespace('pilcrow.prompt')

--- An attachment that is made only when the prompt is sent, so that it follows the user's typing until then.
---@class pilcrow.Pending
---@field label string
---@field resolve fun(): pilcrow.Attachment

---@type integer?
local buf
---@type pilcrow.Pending[]
local attached = {}

---@param target integer
---@return string
local function text_of(target)
  return vim.trim(table.concat(api.nvim_buf_get_lines(target, 0, -1, true), '\n'))
end

local function decorate()
  local target = M.get()
  api.nvim_buf_clear_namespace(target, namespace, 0, -1)
  local last = api.nvim_buf_line_count(target) - 1
  local labels = vim.tbl_map(function(item)
    return { { '+ ' .. item.label, 'PilcrowDim' } }
  end, attached)
  local blank = last == 0 and api.nvim_buf_get_lines(target, 0, 1, true)[1] == ''
  local keys = config.options.keys and 'Ctrl-S sends' or ':Pilcrow send'
  api.nvim_buf_set_extmark(target, namespace, last, 0, {
    virt_lines = labels,
    virt_text = blank and { { keys .. ' · @file · /command', 'PilcrowDim' } } or nil,
    virt_text_pos = 'overlay',
  })
end

--- The prompt buffer, made if need be.
---@return integer
function M.get()
  if not (buf and api.nvim_buf_is_loaded(buf)) then
    buf = scratch.create('prompt')
    complete.attach(buf)
    api.nvim_create_autocmd({ 'TextChanged', 'TextChangedI', 'TextChangedP' }, { buffer = buf, callback = decorate })
    decorate()
  end
  return buf
end

---@param item pilcrow.Pending
function M.attach(item)
  table.insert(attached, item)
  decorate()
end

--- Hands over what is attached, which is then no longer attached.
---@return pilcrow.Pending[]
function M.take_attached()
  local taken = attached
  attached = {}
  decorate()
  return taken
end

--- Hands over what is typed, and empties the buffer.
---@return string
function M.take_text()
  local text = text_of(M.get())
  api.nvim_buf_set_lines(M.get(), 0, -1, true, {})
  decorate()
  return text
end

--- Puts a prompt back, above anything that has been typed since.
---@param text string
---@param items? pilcrow.Pending[]
function M.restore(text, items)
  local target = M.get()
  api.nvim_buf_set_lines(target, 0, text_of(target) == '' and -1 or 0, true, vim.split(text, '\n', { plain = true }))
  vim.list_extend(attached, items or {})
  decorate()
end

return M
