--- `:checkhealth pilcrow`
local M = {}

local health = vim.health

---@param cmd string[]
---@return boolean found
local function check_program(cmd)
  if vim.fn.executable(cmd[1]) == 0 then
    health.error(('Cannot find `%s`'):format(cmd[1]), {
      'Run `cargo install --locked --path .` in the pilcrow repository.',
      "Or name the program: require('pilcrow').setup({ cmd = { '/path/to/pilcrow', 'serve' } })",
    })
    return false
  end
  health.ok('Program: ' .. vim.fn.exepath(cmd[1]))
  return true
end

local function check_server()
  require('pilcrow.session')
  local server = require('pilcrow.server')
  ---@type pilcrow.Failure?, pilcrow.StatusResponse?
  local failure, status
  server.request('status', {}, function(...)
    failure, status = ...
  end)
  vim.wait(10000, function()
    return (failure or status) ~= nil
  end, 10)
  if not status then
    local advice = 'Its own messages are in ' .. vim.lsp.log.get_filename()
    return health.error(failure and failure.message or 'The server did not answer in 10 seconds', advice)
  end
  local info = vim.tbl_get(vim.lsp.get_clients({ name = 'pilcrow' }), 1, 'server_info') or {}
  health.ok(
    ('Server %s runs in %s'):format(info.version or '', table.concat({ server.root, unpack(server.folders) }, ', '))
  )
  if status.problem then
    health.error(status.problem)
  else
    health.ok(('Model: %s, from %s'):format(status.model, status.provider))
  end
  for _, warning in ipairs(status.warnings) do
    health.warn(warning)
  end
end

function M.check()
  health.start('Neovim')
  if vim.fn.has('nvim-0.11') == 0 then
    return health.error('pilcrow needs Neovim 0.11 or later')
  end
  health.ok('Version ' .. tostring(vim.version()))
  if not vim.treesitter.language.add('markdown') then
    health.warn('There is no Markdown parser, so replies are not highlighted')
  end

  local options = require('pilcrow.config').options
  health.start('Server')
  if check_program(options.cmd) then
    check_server()
  end

  health.start('Options')
  -- Only the names of the settings, since this report gets pasted into bug reports.
  health.info(vim.inspect(vim.tbl_extend('force', options, { settings = vim.tbl_keys(options.settings) })))
end

return M
