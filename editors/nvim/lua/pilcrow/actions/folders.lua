--- Adding folders to the workspace, and taking them out again.
local message = require('pilcrow.message')
local pick = require('pilcrow.actions.pick')
local server = require('pilcrow.server')

---@param path string
local function label(path)
  return vim.fn.fnamemodify(path, ':~')
end

---@param call pilcrow.Call
return function(call)
  if not call.path then
    return pick('folder', 'Take out of the workspace', server.folders, label, function(path)
      server.set_folder(path, false)
      message.show(label(path) .. ' is out of the workspace')
    end)
  end
  if vim.fn.isdirectory(call.path) == 0 then
    return message.warn('there is no folder ' .. call.text)
  end
  server.set_folder(call.path, true)
  message.show(label(call.path) .. ' is in the workspace')
end
