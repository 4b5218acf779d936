--- The side panel: the chat above the prompt. Each tab page can have one.
local buffer = require('pilcrow.chat.buffer')
local config = require('pilcrow.config')
local keys = require('pilcrow.chat.keys')
local prompt = require('pilcrow.chat.prompt')

local M = {}

local api = vim.api

local shared_options = {
  number = false,
  relativenumber = false,
  signcolumn = 'no',
  statuscolumn = '',
  foldcolumn = '0',
  colorcolumn = '',
  cursorline = false,
  list = false,
  spell = false,
  diff = false,
  scrollbind = false,
  cursorbind = false,
  wrap = true,
  linebreak = true,
  breakindent = true,
  winfixwidth = true,
  winfixbuf = true,
  scrolloff = 0,
}

local chat_options = {
  conceallevel = 2,
  concealcursor = 'nc',
  smoothscroll = true,
  foldenable = true,
  foldlevel = 0,
  foldtext = '',
  fillchars = 'fold: ,eob: ',
  winhighlight = 'Folded:NONE',
  winbar = " ¶ %<%{v:lua.require'pilcrow.status'.setup()}",
}

local prompt_options = {
  winfixheight = true,
  foldenable = false,
  conceallevel = 0,
  fillchars = 'eob: ',
  winbar = " %{v:lua.require'pilcrow.status'.activity()}%=%<%{v:lua.require'pilcrow.status'.usage()} ",
}

--- The window of this tab page that shows `pilcrow://NAME`.
---@param name 'chat'|'prompt'
---@return integer?
local function find(name)
  return vim.iter(api.nvim_tabpage_list_wins(0)):find(function(win)
    return vim.bo[api.nvim_win_get_buf(win)].filetype == 'pilcrow-' .. name
  end)
end

---@return boolean
function M.is_visible()
  return find('chat') ~= nil
end

--- Scrolls the chat to an approval that is out of view.
---@param id string
---@return boolean scrolled
function M.reveal(id)
  buffer.draw()
  local win = find('chat')
  local found = vim.iter(buffer.find('approval')):find(function(approval)
    return approval.event.approvalId == id
  end)
  -- The line after the title holds the command.
  if not (win and found) or (found.line >= vim.fn.line('w0', win) and found.line < vim.fn.line('w$', win)) then
    return false
  end
  api.nvim_win_call(win, function()
    vim.cmd(('normal! %dGzt'):format(found.line))
  end)
  return true
end

--- The window in which the user works on files: this one, the last one, or any other.
---@return integer?
function M.for_files()
  local wins =
    vim.list_extend({ api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr('#')) }, api.nvim_tabpage_list_wins(0))
  return vim.iter(wins):find(function(win)
    local buf = win ~= 0 and api.nvim_win_get_buf(win)
    return buf and (vim.bo[buf].buftype == '' or vim.b[buf].pilcrow_preview ~= nil) and vim.fn.win_gettype(win) == ''
  end)
end

--- Goes to the window for files, and makes one if there is none.
function M.leave()
  local win = M.for_files()
  if win then
    api.nvim_set_current_win(win)
  else
    vim.cmd((config.options.position == 'right' and 'topleft' or 'botright') .. ' vnew')
  end
end

---@param name 'chat'|'prompt'
---@param buf integer
---@param place vim.api.keyset.win_config
---@param options table<string, any>
---@return integer
local function split(name, buf, place, options)
  local win = api.nvim_open_win(buf, false, place)
  for option, value in pairs(vim.tbl_extend('force', shared_options, options)) do
    vim.wo[win][0][option] = value
  end
  -- The file type comes last, so that the user's FileType autocommands have the last word.
  api.nvim_win_call(win, function()
    keys[name](buf)
    vim.bo[buf].filetype = 'pilcrow-' .. name
  end)
  return win
end

--- Shows the panel, without going to it.
---@return integer prompt_window
function M.open()
  local options = config.options
  local width = math.floor(options.width < 1 and options.width * vim.o.columns or options.width)
  -- First, since making these buffers removes what a session file left of an earlier panel.
  local chat_buf, prompt_buf = buffer.get(), prompt.get()
  local chat, input = find('chat'), find('prompt')
  if not chat then
    local place = input and { split = 'above', win = input }
      or { split = options.position, win = -1, width = math.max(width, 1) }
    chat = split('chat', chat_buf, place, chat_options)
    api.nvim_win_call(chat, buffer.refold)
  end
  input = input or split('prompt', prompt_buf, { split = 'below', win = chat }, prompt_options)
  api.nvim_win_set_height(input, options.prompt_height + 1)
  if chat ~= api.nvim_get_current_win() then
    buffer.follow(chat)
  end
  return input
end

function M.close()
  if find('chat') or find('prompt') then
    if vim.startswith(vim.bo.filetype, 'pilcrow-') then
      vim.cmd.stopinsert()
      M.leave()
    end
    for _, name in ipairs({ 'prompt', 'chat' }) do
      local win = find(name)
      if win then
        api.nvim_win_hide(win)
      end
    end
  end
end

-- The two windows are one panel, so closing either closes the other.
api.nvim_create_autocmd('WinClosed', {
  group = api.nvim_create_augroup('pilcrow.window', {}),
  callback = function(event)
    if vim.startswith(vim.bo[event.buf].filetype, 'pilcrow-') then
      vim.schedule(function()
        if not (find('chat') and find('prompt')) then
          M.close()
        end
      end)
    end
  end,
})

return M
