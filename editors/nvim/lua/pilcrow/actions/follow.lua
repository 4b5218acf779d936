--- What Enter does in the chat: whatever the line under the cursor suggests.
local approvals = require('pilcrow.actions.approvals')
local buffer = require('pilcrow.chat.buffer')
local hunks = require('pilcrow.actions.hunks')
local places = require('pilcrow.review.places')
local server = require('pilcrow.server')
local window = require('pilcrow.chat.window')

--- The file that the word under the cursor names, as in `src/main.rs:12`.
---@return string? path
---@return integer? line
local function file_at_cursor()
  local name, line = vim.fn.expand('<cWORD>'):match('([^%s`\'"()<>:,@*]*[./][^%s`\'"()<>:,*]*[%w_]):?(%d*)')
  local path = name and (vim.startswith(name, '/') and name or vim.fs.joinpath(server.root or '.', name))
  if path and vim.fn.filereadable(path) == 1 then
    return path, tonumber(line)
  end
end

return function()
  local block, file = buffer.at_cursor()
  if not block then
    return
  elseif file then
    return places.show({ file = file, approval = block.event.approvalId })
  elseif block.kind == 'approval' then
    return approvals.answer({ text = '' })
  elseif block.kind == 'changes' then
    return hunks.changes()
  end
  local path, line = file_at_cursor()
  if path and vim.fn.foldclosed('.') == -1 then
    window.leave()
    vim.cmd('hide edit ' .. vim.fn.fnameescape(path))
    vim.cmd(line and ('normal! %dG^zv'):format(line) or '')
  elseif vim.fn.foldlevel('.') > 0 then
    vim.cmd('normal! za')
  end
end
