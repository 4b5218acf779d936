--- The public API. Requiring it loads nothing else.
local M = {}

--- Changes the options. The plugin works without this call.
---@param options? pilcrow.Options
function M.setup(options)
  require('pilcrow.config').set(options or {})
end

--- A few words for a status line. Empty while there is nothing to report.
---@return string
function M.statusline()
  return package.loaded['pilcrow.session'] and require('pilcrow.status').line() or ''
end

--- What the current session is doing, or nil if there is none.
---@return pilcrow.Status?
function M.status()
  return package.loaded['pilcrow.session'] and require('pilcrow.status').get()
end

return M
