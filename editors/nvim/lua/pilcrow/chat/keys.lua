--- The keys of the plugin's own two buffers. No other buffer gets any.
local buffer = require('pilcrow.chat.buffer')
local config = require('pilcrow.config')

local M = {}

--- Keys that run a sub-command in both buffers.
local commands = {
  ['q'] = 'close',
  ['<C-c>'] = 'cancel',
  ['gy'] = 'answer accept',
  ['gY'] = 'answer always',
  ['gn'] = 'answer reject',
  ['gN'] = 'answer comment',
  [']h'] = 'next',
  ['[h'] = 'prev',
  ['gd'] = 'changes',
  ['gu'] = 'undo',
}

---@param buf integer
---@param modes string|string[]
---@param keys string
---@param command string
local function map(buf, modes, keys, command)
  vim.keymap.set(modes, keys, '<Cmd>' .. command .. '<CR>', { buffer = buf, nowait = true, desc = command })
end

---@param buf integer
local function map_common(buf)
  for keys, command in pairs(commands) do
    map(buf, 'n', keys, 'Pilcrow ' .. command)
  end
  map(buf, 'n', 'g?', 'help pilcrow-keys')
end

---@param forward boolean
local function go_to_prompt(forward)
  local prompts, here = vim.iter(buffer.find('prompt')), vim.fn.line('.')
  local found = (forward and prompts or prompts:rev()):find(function(prompt)
    return prompt.line ~= nil and (forward and prompt.line > here or not forward and prompt.line < here)
  end)
  if found then
    vim.cmd('normal! ' .. found.line .. 'G')
  end
end

---@param buf integer
function M.chat(buf)
  if not config.options.keys then
    return
  end
  map_common(buf)
  map(buf, 'n', 'i', 'Pilcrow open')
  map(buf, 'n', 'a', 'Pilcrow open')
  map(buf, 'n', 'cc', 'Pilcrow rewind')
  map(buf, 'n', '<CR>', 'Pilcrow follow')
  for keys, forward in pairs({ [']]'] = true, ['[['] = false }) do
    vim.keymap.set('n', keys, function()
      go_to_prompt(forward)
    end, { buffer = buf, desc = forward and 'Next prompt' or 'Previous prompt' })
  end
end

---@param buf integer
function M.prompt(buf)
  if config.options.keys then
    map_common(buf)
    map(buf, 'n', '<CR>', 'Pilcrow send')
    map(buf, { 'n', 'i' }, '<C-s>', 'Pilcrow send')
  end
end

return M
