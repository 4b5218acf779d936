--- `pilcrow/editor/diagnostics`: what `vim.diagnostic` holds, from language servers and linters alike.
local documents = require('pilcrow.editor.documents')
local secrets = require('pilcrow.editor.secrets')
local wait = require('pilcrow.editor.wait')

local M = {}

local api = vim.api

local severities = { 'error', 'warning', 'info', 'hint' }

--- Each buffer's 'changedtick' when it was last reported on.
---@type table<integer, integer>
local reported = {}
-- What was open before the plugin woke has had its report.
for _, buf in ipairs(api.nvim_list_bufs()) do
  reported[buf] = api.nvim_buf_is_loaded(buf) and 0 or nil
end

api.nvim_create_autocmd('DiagnosticChanged', {
  group = api.nvim_create_augroup('pilcrow.diagnostics', {}),
  callback = function(event)
    reported[event.buf] = api.nvim_buf_is_loaded(event.buf) and api.nvim_buf_get_changedtick(event.buf) or nil
  end,
})

--- Whether a language server has the buffer.
---@param buf integer
local function is_covered(buf)
  return api.nvim_buf_is_loaded(buf) and #vim.lsp.get_clients({ bufnr = buf }) > 0
end

--- Neovim's diagnostics as the protocol's, less those that could quote a secret.
---@param diagnostics vim.Diagnostic[]
---@return pilcrow.Diagnostic[]
function M.convert(diagnostics)
  ---@type table<integer, string|false>
  local uris = vim.defaulttable(function(buf)
    local document = documents.of(buf)
    local name = api.nvim_buf_is_valid(buf) and api.nvim_buf_get_name(buf)
    return document and document.uri or name and not secrets.contains(name) and vim.uri_from_bufnr(buf)
  end)
  local converted = {}
  for _, item in ipairs(diagnostics) do
    converted[#converted + 1] = uris[item.bufnr]
        and {
          uri = uris[item.bufnr],
          range = {
            start = { line = math.max(item.lnum, 0), character = math.max(item.col, 0) },
            ['end'] = { line = math.max(item.end_lnum, 0), character = math.max(item.end_col, 0) },
          },
          severity = severities[item.severity],
          message = item.message,
          source = item.source,
        }
      or nil
  end
  return converted
end

---@param params pilcrow.DiagnosticsParams
---@return pilcrow.DiagnosticsResponse
function M.answer(params)
  if #params.uris == 0 then
    return { diagnostics = M.convert(vim.diagnostic.get()) }
  end
  local bufs = vim.tbl_map(function(uri)
    local document = documents.named(uri)
    -- A server may have reported on a file that was never loaded.
    return document and document.buf or vim.uri_to_bufnr(uri)
  end, params.uris)
  wait(params.firstWaitMs or 0, function()
    return vim.iter(bufs):filter(is_covered):all(function(buf)
      return reported[buf] ~= nil
    end)
  end)
  wait(params.waitMs or 0, function()
    return vim.iter(bufs):filter(is_covered):all(function(buf)
      return reported[buf] == api.nvim_buf_get_changedtick(buf)
    end)
  end)
  local found = {}
  for _, buf in ipairs(vim.tbl_filter(api.nvim_buf_is_valid, bufs)) do
    vim.list_extend(found, vim.diagnostic.get(buf))
    -- A language server may say nothing of a file with no faults, so its first report is waited for only once.
    reported[buf] = reported[buf] or is_covered(buf) and 0 or nil
  end
  return { diagnostics = M.convert(found) }
end

return M
