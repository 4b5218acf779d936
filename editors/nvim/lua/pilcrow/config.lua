--- The options, their defaults and their checks.
local M = {}

---@class pilcrow.Options
---@field cmd? string[] The command that starts the server.
---@field settings? table The server's settings, with the keys of its `config.toml`.
---@field position? 'left'|'right' The side on which the chat opens.
---@field width? number The chat's width in columns, or below 1 as a share of the screen.
---@field prompt_height? integer The prompt window's height in lines.
---@field keys? boolean Whether the plugin's own buffers get their keys.
---@field notify? boolean Whether a hidden chat says when it ends or waits.

local defaults = {
  cmd = { 'pilcrow', 'serve' },
  settings = {},
  position = 'right',
  width = 0.4,
  prompt_height = 4,
  keys = true,
  notify = true,
}

---@param value any
local function is_boolean(value)
  return type(value) == 'boolean'
end

---@type table<string, [string, fun(value: any): boolean]>
local checks = {
  cmd = {
    'a list of strings, such as { "pilcrow", "serve" }',
    function(value)
      return vim.islist(value)
        and #value > 0
        and vim.iter(value):all(function(word)
          return type(word) == 'string'
        end)
    end,
  },
  settings = {
    'a table of settings by name',
    function(value)
      return type(value) == 'table' and value[1] == nil
    end,
  },
  position = {
    '"left" or "right"',
    function(value)
      return value == 'left' or value == 'right'
    end,
  },
  width = {
    'a number above 0',
    function(value)
      return type(value) == 'number' and value > 0
    end,
  },
  prompt_height = {
    'a whole number above 0',
    function(value)
      return type(value) == 'number' and value > 0 and value % 1 == 0
    end,
  },
  keys = { 'true or false', is_boolean },
  notify = { 'true or false', is_boolean },
}

M.options = defaults

--- Replaces the options. A wrong one is an error, and changes nothing.
---@param options pilcrow.Options
function M.set(options)
  vim.validate('options', options, 'table')
  for name, value in pairs(options) do
    local check = checks[name]
    if not check then
      local names = vim.tbl_keys(checks)
      table.sort(names)
      error(('pilcrow: unknown option `%s`; the options are %s'):format(name, table.concat(names, ', ')), 0)
    elseif not check[2](value) then
      error(('pilcrow: `%s` must be %s, not %s'):format(name, check[1], vim.inspect(value)), 0)
    end
  end
  M.options = vim.tbl_extend('force', defaults, options)
end

return M
