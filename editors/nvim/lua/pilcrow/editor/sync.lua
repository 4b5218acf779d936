--- `pilcrow/editor/sync`. It runs while the user types, so it leaves alone whatever would make Neovim ask a question.
local documents = require('pilcrow.editor.documents')
local message = require('pilcrow.message')
local text = require('pilcrow.editor.text')

local api = vim.api

--- Runs an Ex command in a buffer, with one of its options changed meanwhile.
---@param buf integer
---@param option string
---@param value boolean
---@param command string
---@return boolean ok
---@return string? problem
local function run_with(buf, option, value, command)
  local ok, problem
  api.nvim_buf_call(buf, function()
    local before = api.nvim_get_option_value(option, { scope = 'local' })
    api.nvim_set_option_value(option, value, { scope = 'local' })
    ok, problem = pcall(api.nvim_command, command)
    if before == nil then
      vim.cmd('set ' .. option .. '<')
    else
      api.nvim_set_option_value(option, before, { scope = 'local' })
    end
  end)
  return ok, problem
end

---@param document pilcrow.Document
local function save(document)
  local buf, stamp = document.buf, documents.stamp(document.buf)
  local name = vim.fn.fnamemodify(api.nvim_buf_get_name(buf), ':~:.')
  if name == '' or (stamp and not vim.bo[buf].modified) then
    return
  elseif stamp and stamp ~= document.stamp then
    return message.warn(name .. ' was not saved: it has changed on disk')
  end
  local ok, problem = run_with(buf, 'fixendofline', false, 'silent noautocmd lockmarks write ++p')
  if not ok then
    return message.warn(('%s was not saved: %s'):format(name, problem))
  end
  documents.saved(document)
  -- Without autocommands there is no format-on-save, but neither do the other language servers hear of the save.
  for _, client in ipairs(vim.lsp.get_clients({ bufnr = buf, method = 'textDocument/didSave' })) do
    client:notify('textDocument/didSave', { textDocument = { uri = document.uri } })
  end
end

--- Reloads a buffer that has no unsaved changes, if its file has changed.
---@param buf integer
local function reload(buf)
  local document, stamp = documents.of(buf), documents.stamp(buf)
  if not stamp or (document and document.stamp == stamp) or vim.bo[buf].modified or vim.bo[buf].buftype ~= '' then
    return
  elseif not text.is_empty(buf) then
    run_with(buf, 'autoread', true, 'silent checktime ' .. buf)
  elseif document then
    -- :checktime would ask about a file that did not exist when its buffer was made.
    run_with(buf, 'autoread', true, 'silent edit')
  end
  if document then
    document.stamp = stamp
  end
end

---@param params pilcrow.SyncParams
return function(params)
  documents.flush()
  for _, uri in ipairs(params.save) do
    local document = documents.named(uri)
    if document then
      save(document)
    end
  end
  vim.iter(api.nvim_list_bufs()):filter(api.nvim_buf_is_loaded):each(reload)
  documents.flush()
  return vim.NIL
end
