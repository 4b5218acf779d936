--- A scratch workspace, a scripted model, and a real Neovim that is driven over RPC as a user would drive it.
local Model = require('support.model')
local check = require('support.check')

local World = {}
World.__index = World

World.plugin = vim.fs.normalize(vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h:h'))
World.server = vim.fs.abspath(vim.env.PILCROW_BIN or World.plugin .. '/../../target/debug/pilcrow')

function World.new()
  local self = setmetatable({ model = Model.start() }, World)
  self.folder = assert(vim.uv.fs_mkdtemp(vim.uv.fs_realpath(vim.uv.os_tmpdir()) .. '/pilcrow-XXXXXX'))
  self.root, self.home = self.folder .. '/my work [v2]', self.folder .. '/home'
  for _, folder in ipairs({ self.root, self.home, self.folder .. '/bin' }) do
    vim.fn.mkdir(folder)
  end
  assert(vim.uv.fs_symlink(World.server, self.folder .. '/bin/pilcrow'))
  self.env = {
    PATH = self.folder .. '/bin:' .. vim.env.PATH,
    HOME = self.home,
    LANG = 'C.UTF-8',
    PILCROW_HOME = self.home,
    PILCROW_PROVIDER = 'openai-chat',
    PILCROW_BASE_URL = self.model.address .. '/v1',
    PILCROW_MODEL = 'scripted',
    OLLAMA_HOST = self.model.address,
  }
  return self
end

function World:write(name, bytes)
  local path = vim.startswith(name, '/') and name or self.root .. '/' .. name
  vim.fn.mkdir(vim.fs.dirname(path), 'p')
  local file = assert(io.open(path, 'wb'))
  file:write(bytes)
  file:close()
end

--- A file's bytes, or nil if there is no such file.
function World:read(name)
  local file = io.open(self.root .. '/' .. name, 'rb')
  local bytes = file and file:read('*a')
  return file and file:close() and bytes
end

--- Starts Neovim with the plugin, or with `init` in place of the line that adds it.
function World:start(init)
  self:write(self.home .. '/init.lua', init or ('vim.opt.runtimepath:prepend(%q)'):format(World.plugin))
  self.socket = self.folder .. '/socket'
  os.remove(self.socket)
  local command = { vim.v.progpath, '--embed', '--headless', '--listen', self.socket, '-n', '-i', 'NONE' }
  vim.list_extend(command, { '-u', self.home .. '/init.lua', '--cmd', 'set columns=140 lines=40' })
  self.channel = vim.fn.jobstart(command, { rpc = true, cwd = self.root, env = self.env, clear_env = true })
  self:expect('vim.v.vim_did_enter', 1)
  self:lua([[
    _G.seen = { messages = {}, ended = 0 }
    _G.stock_notify = vim.notify
    function vim.notify(text)
      table.insert(seen.messages, text)
    end
    function vim.ui.select(items, options, choose)
      seen.picker = { items = items, labels = vim.tbl_map(options.format_item or tostring, items), choose = choose }
    end
    vim.api.nvim_create_autocmd('User', { pattern = 'PilcrowTurnEnded', callback = function(event)
      seen.ended, seen.reason = seen.ended + 1, event.data.reason
    end })
  ]])
  self.ended = 0
  return self
end

--- Starts Neovim on a new file.
function World:edit(name, bytes)
  self:write(name, bytes)
  self:start():command('edit ' .. vim.fn.fnameescape(name))
end

--- Draws Neovim on a terminal that nobody looks at, for what happens only when there is a screen.
function World:attach_screen()
  local command = { vim.v.progpath, '--remote-ui', '--server', self.socket }
  local env = vim.tbl_extend('force', self.env, { TERM = 'xterm-256color' })
  self.screen = vim.fn.jobstart(command, { pty = true, width = 140, height = 40, env = env, clear_env = true })
  self:expect('#vim.api.nvim_list_uis()', 1)
end

function World:lua(code, ...)
  assert(not vim.rpcrequest(self.channel, 'nvim_get_mode').blocking, 'Neovim is waiting for a key')
  local result = vim.rpcrequest(self.channel, 'nvim_exec_lua', code, { ... })
  if result ~= vim.NIL then
    return result
  end
end

function World:get(expression, ...)
  return self:lua('return ' .. expression, ...)
end

--- Waits until a Lua expression has a value.
function World:expect(expression, value)
  check.eventually(function()
    check.equal(self:get(expression), value)
  end)
end

function World:command(command)
  self:lua('vim.cmd(...)', command)
end

function World:type(keys)
  vim.rpcrequest(self.channel, 'nvim_input', keys)
end

--- The lines of a buffer, by default the current one, joined by LF.
function World:text(name)
  return self:lua(
    [[local name = ...
      local buf = name and vim.fn.bufadd(name) or 0
      return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), '\n')]],
    unpack({ name })
  )
end

function World:expect_text(text, name)
  check.eventually(function()
    check.equal(self:text(name), text)
  end)
end

function World:chat()
  return self:text('pilcrow://chat')
end

function World:expect_chat(part)
  check.eventually(function()
    check.holds(self:chat(), part)
  end)
end

function World:expect_message(part)
  check.eventually(function()
    check.holds(self:get([[table.concat(seen.messages, '\n')]]), part)
  end)
end

function World:expect_approval()
  self:expect([[(require('pilcrow').status() or {}).activity]], 'waiting')
end

--- Waits for the end of the next turn.
function World:finish(reason)
  self.ended = self.ended + 1
  self:expect('{ seen.ended, seen.reason }', { self.ended, reason or 'done' })
end

--- Runs a whole turn, in which the model gives these replies.
function World:turn(prompt, ...)
  self.model:will(...)
  self:command('Pilcrow ask ' .. prompt)
  self:finish()
end

--- Starts a turn in which the model calls a tool that needs approval.
function World:propose(tool, arguments)
  self.model:will({ tool = tool, arguments = arguments }, 'Finished.')
  self:command('Pilcrow ask go')
  self:expect_approval()
end

--- Shows a session of many turns, each "question N", made by exporting one turn and importing copies of it.
function World:open_long_session(turns)
  self:turn('question NUMBER', 'Some **Markdown**, and code:\n\n```lua\nreturn NUMBER\n```')
  self:lua(
    [[local turns, session = ..., require('pilcrow.session')
      session.request('session/export', { format = 'jsonl' }, function(exported)
        local header, records = exported.text:match('^(.-\n)(.*)$')
        local turn = records:match('"turn":"(%x+)"')
        local once = records:gsub('[^\n]*"prefix"[^\n]*\n', '')
        local parts = { header }
        for number = 1, turns do
          table.insert(parts, (once:gsub('NUMBER', number):gsub(turn, turn .. number)))
        end
        session.open('session/import', { text = table.concat(parts) })
      end)]],
    turns
  )
  self:expect_chat('question ' .. turns)
end

--- Chooses the first item of the open picker whose label holds `part`.
function World:pick(part)
  self:expect('seen.picker ~= nil', true)
  self:lua(
    [[local picker = seen.picker
      seen.picker = nil
      for index, label in ipairs(picker.labels) do
        if label:find(..., 1, true) then
          return picker.choose(picker.items[index], index)
        end
      end
      error('no such item in ' .. vim.inspect(picker.labels))]],
    part
  )
end

--- What the review draws in the current buffer, in order: "LINE what", with virtual lines and marked words as text.
function World:marks()
  return self:lua([[
    local found = {}
    local namespace = vim.api.nvim_create_namespace('pilcrow.review')
    for _, mark in ipairs(vim.api.nvim_buf_get_extmarks(0, namespace, 0, -1, { details = true })) do
      local line, details = mark[2] + 1, mark[4]
      local function add(what)
        table.insert(found, line .. ' ' .. what)
      end
      for _, row in ipairs(details.virt_lines or {}) do
        add('| ' .. vim.iter(row):map(function(chunk)
          return vim.inspect(chunk[2]):find('Word') and '[' .. chunk[1] .. ']' or chunk[1]
        end):join(''):gsub('%]%[', ''):gsub(' +$', ''))
      end
      if details.virt_text then
        add(vim.trim(details.virt_text[1][1]))
      elseif details.hl_eol then
        add(details.hl_group)
      elseif details.hl_group then
        add('[' .. vim.fn.getline(line):sub(mark[3] + 1, details.end_col) .. ']')
      end
    end
    table.sort(found)
    return found
  ]])
end

function World:expect_marks(marks)
  table.sort(marks)
  check.eventually(function()
    check.equal(self:marks(), marks)
  end)
end

--- The process id of the server that this Neovim started.
function World:server_pid()
  return self:lua([[
    return vim.iter(vim.api.nvim_get_proc_children(vim.fn.getpid())):find(function(pid)
      return vim.api.nvim_get_proc(pid).name == 'pilcrow'
    end)
  ]])
end

--- Ends Neovim. A Lua or Ex error that it has shown is an error here too.
function World:quit()
  local _, shown = pcall(self.get, self, 'vim.v.errmsg')
  for _, job in ipairs({ self.channel, self.screen }) do
    vim.fn.jobstop(job)
    vim.fn.jobwait({ job }, 5000)
  end
  self.channel, self.screen = nil, nil
  check.equal(shown, '')
end

function World:destroy()
  local clean, problem = pcall(self.channel and self.quit or function() end, self)
  self.model:stop()
  vim.fn.delete(self.folder, 'rf')
  assert(clean, problem)
end

return World
