--- Completes `@file` and `/command` in the prompt as the user types. The server does the matching.
local server = require('pilcrow.server')

local M = {}

local api = vim.api

--- The word before the cursor, if it is one to complete.
---@return string?
local function word_at_cursor()
  local row, column = unpack(api.nvim_win_get_cursor(0))
  local before = api.nvim_get_current_line():sub(1, column)
  return row == 1 and before:match('^/%S*$') or (' ' .. before):match('%s(@%S*)$')
end

---@param result pilcrow.FileFindResponse
---@return table[]
local function file_items(result)
  return vim.tbl_map(function(file)
    local path = file.folder and file.path:gsub('/?$', '/', 1) or file.path
    return { word = path:find('%s') and ('@"%s"'):format(path) or '@' .. path, abbr = path, equal = 1 }
  end, result.files)
end

---@param result pilcrow.CommandListResponse
---@param word string
---@return table[]
local function command_items(result, word)
  local items = {}
  for _, command in ipairs(result.commands) do
    local name = '/' .. command.name
    if vim.startswith(name, word) then
      items[#items + 1] = { word = name, abbr = name .. ' ' .. command.arguments, menu = command.description }
    end
  end
  return items
end

---@param buf integer
function M.attach(buf)
  vim.bo[buf].completeopt = 'menuone,noselect'
  -- Showing the menu counts as a change too, so each word is asked about once.
  local asked ---@type string?
  api.nvim_create_autocmd({ 'TextChangedI', 'TextChangedP' }, {
    buffer = buf,
    callback = function()
      local word, previous = word_at_cursor(), asked
      asked = word
      if not word or word == previous or vim.fn.complete_info({ 'selected' }).selected >= 0 then
        return
      end
      local is_file = vim.startswith(word, '@')
      server.request(
        is_file and 'file/find' or 'command/list',
        is_file and { query = word:sub(2) } or {},
        function(_, result)
          local typing = api.nvim_get_current_buf() == buf and vim.startswith(api.nvim_get_mode().mode, 'i')
          if result and typing and word_at_cursor() == word then
            vim.fn.complete(vim.fn.col('.') - #word, is_file and file_items(result) or command_items(result, word))
          end
        end
      )
    end,
  })
  api.nvim_create_autocmd('CompleteDone', {
    buffer = buf,
    callback = function()
      asked = vim.v.completed_item.word or asked
    end,
  })
end

return M
