--- `:Pilcrow` and its sub-commands. Loading this file is what wakes the plugin.
if vim.fn.has('nvim-0.11') == 0 then
  error('pilcrow needs Neovim 0.11 or later', 0)
end

require('pilcrow.highlights')
require('pilcrow.chat')
require('pilcrow.review')
require('pilcrow.announce')

local approvals = require('pilcrow.actions.approvals')
local chat = require('pilcrow.actions.chat')
local configure = require('pilcrow.actions.configure')
local hunks = require('pilcrow.actions.hunks')
local jobs = require('pilcrow.actions.jobs')
local message = require('pilcrow.message')
local places = require('pilcrow.review.places')
local sessions = require('pilcrow.actions.sessions')

local M = {}

---@class pilcrow.Lines
---@field first integer From 1.
---@field last integer Inclusive.
---@field from? integer Of a selection of characters, its first byte in the first line, from 0.
---@field to? integer The byte after it in the last line, unless it takes in the line's end.

---@class pilcrow.Call
---@field choice? string The first argument, if it is one of the sub-command's choices.
---@field text string The rest of the line.
---@field path? string That as an absolute path, if the sub-command takes one.
---@field lines? pilcrow.Lines The range, if one was given.

---@class pilcrow.Subcommand
---@field [1] fun(call: pilcrow.Call)
---@field choices? string[]
---@field text? 'free'|'after choice' Whether it takes text.
---@field path? 'file'|'dir' Whether it takes a path.

local scopes = { 'file', 'all' }

---@param step 1|-1
local function jump(step)
  return function()
    places.jump(step)
  end
end

---@type table<string, pilcrow.Subcommand>
local subcommands = {
  toggle = { chat.toggle },
  open = { chat.open },
  close = { require('pilcrow.chat.window').close },
  send = { chat.send },
  ask = { chat.ask, text = 'free' },
  edit = { chat.edit, text = 'free' },
  fix = { chat.fix, text = 'free' },
  add = { chat.add, path = 'file' },
  drop = { require('pilcrow.chat.prompt').take_attached },
  cancel = { chat.cancel },
  continue = { chat.continue },
  run = { chat.run, choices = { 'ask', 'auto' } },
  earlier = { chat.earlier },
  follow = { require('pilcrow.actions.follow') },

  answer = { approvals.answer, choices = { 'accept', 'always', 'reject', 'comment' }, text = 'after choice' },
  accept = { hunks.accept, choices = scopes },
  reject = { hunks.reject, choices = scopes },
  comment = { hunks.comment, text = 'free' },
  next = { jump(1) },
  prev = { jump(-1) },
  quickfix = { places.open_quickfix },
  diff = { hunks.diff },
  changes = { hunks.changes },
  undo = { hunks.undo },
  redo = { hunks.redo },

  new = { sessions.new, text = 'free' },
  sessions = { sessions.resume, text = 'free' },
  rename = { sessions.rename, text = 'free' },
  delete = { sessions.delete, text = 'free' },
  rewind = { sessions.rewind },
  model = { configure.model, text = 'free' },
  mode = { configure.mode, choices = configure.choices.mode },
  thinking = { configure.thinking, choices = configure.choices.thinking },
  jobs = { jobs.output },
  kill = { jobs.kill },
  folder = { require('pilcrow.actions.folders'), path = 'dir' },
  restart = { require('pilcrow.session').restart },
}

---@param command vim.api.keyset.create_user_command.command_args
---@param visual boolean
---@return pilcrow.Lines?
local function lines_of(command, visual)
  local lines = command.range > 0 and { first = command.line1, last = command.line2 } or nil
  local start, finish = vim.fn.getpos("'<"), vim.fn.getpos("'>")
  if lines and visual and vim.fn.visualmode() == 'v' and start[2] == lines.first and finish[2] == lines.last then
    local parts = vim.fn.getregionpos(start, finish, { type = 'v', eol = true })
    local to = parts[#parts][2][3]
    lines.from, lines.to = start[3] - 1, to <= #vim.fn.getline(lines.last) and to or nil
  end
  return lines
end

---@param command vim.api.keyset.create_user_command.command_args
---@param visual boolean Whether its range was given as `'<,'>`.
function M.run(command, visual)
  local name, text = vim.trim(command.args):match('^(%S*)%s*(.*)$')
  name = name ~= '' and name or command.range > 0 and 'ask' or 'toggle'
  local subcommand = subcommands[name]
  if not subcommand then
    return message.warn(('unknown sub-command `%s`; see :help :Pilcrow'):format(name))
  end

  ---@type pilcrow.Call
  local call = { text = text, lines = lines_of(command, visual) }
  local word, rest = text:match('^(%S*)%s*(.*)$')
  if vim.list_contains(subcommand.choices or {}, word) then
    call.choice, call.text = word, rest
  end
  if subcommand.path then
    call.path = text ~= '' and vim.fs.normalize(vim.fn.fnamemodify(text, ':p'), { expand_env = false }) or nil
  elseif call.text ~= '' and (not subcommand.text or (subcommand.text == 'after choice' and not call.choice)) then
    local takes = subcommand.choices and 'one of ' .. table.concat(subcommand.choices, ', ') or 'no argument'
    return message.warn(('`%s` takes %s, not `%s`'):format(name, takes, text))
  end
  subcommand[1](call)
end

---@param lead string The word to complete.
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local name, rest = line:match('Pil%a*%s+(%S+)%s+(.*)$')
  local subcommand = subcommands[name] or {}
  if subcommand.path then
    -- The path is the rest of the line, spaces and all, but only its last word is replaced.
    return vim.tbl_map(function(path)
      return path:sub(#rest - #lead + 1)
    end, vim.fn.getcompletion(rest, subcommand.path))
  end
  local words = not name and vim.fn.sort(vim.tbl_keys(subcommands)) or rest == lead and subcommand.choices or {}
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, words)
end

return M
