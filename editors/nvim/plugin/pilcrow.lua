-- Runs at every start-up, so it only names things. Nothing is loaded until one of them is used.
if vim.g.loaded_pilcrow then
  return
end
vim.g.loaded_pilcrow = true

-- A command is told only the line numbers of its range, not whether they stand for a selection.
local visual = false
vim.api.nvim_create_autocmd('CmdlineLeave', {
  group = vim.api.nvim_create_augroup('pilcrow', {}),
  pattern = ':',
  callback = function()
    visual = vim.fn.getcmdline():find("^'<,'>%s*Pil") ~= nil
  end,
})

vim.api.nvim_create_user_command('Pilcrow', function(command)
  local selected = visual
  visual = false
  require('pilcrow.commands').run(command, selected)
end, {
  desc = 'Chat with the pilcrow coding agent, and review its edits',
  nargs = '*',
  range = true,
  complete = function(lead, line, cursor)
    return require('pilcrow.commands').complete(lead, line:sub(1, cursor))
  end,
})

---@param mode 'n'|'x'
---@param commands string Each is a sub-command, with `-` before its argument.
local function plug(mode, commands)
  -- Unlike <Cmd>, a colon passes on the visual range.
  local start = mode == 'x' and ':Pilcrow ' or '<Cmd>Pilcrow '
  for name in commands:gmatch('%S+') do
    local keys = start .. name:gsub('-', ' ') .. '<CR>'
    vim.api.nvim_set_keymap(mode, '<Plug>(pilcrow-' .. name .. ')', keys, { noremap = true, silent = true })
  end
end

plug('n', 'toggle ask edit add fix cancel answer sessions next prev quickfix diff changes undo comment')
plug('n', 'accept accept-file accept-all reject reject-file reject-all')
plug('x', 'ask edit add fix accept reject comment')
