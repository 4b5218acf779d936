--- Times the main actions in a Neovim that draws on a terminal, each on a small and a very large input.
package.path = vim.fs.dirname(vim.fs.abspath(arg[0])) .. '/?.lua;' .. package.path

local World = require('support.world')

local ROW = '| %-56s | %9s | %9s | %9s |\n'

--- Neovim's CPU time, and the most of it that passed without the main loop coming round. Being CPU time, neither
--- counts the server or the machine's other work.
local METER = [[
  local function cpu()
    local usage = vim.uv.getrusage()
    return (usage.utime.sec + usage.stime.sec) * 1e3 + (usage.utime.usec + usage.stime.usec) / 1e3
  end
  local timer, start, last, stall = vim.uv.new_timer(), cpu(), cpu(), 0
  local function tick()
    stall, last = math.max(stall, cpu() - last), cpu()
  end
  timer:start(2, 2, vim.schedule_wrap(tick))
  function _G.read_meter()
    tick()
    timer:close()
    return { cpu() - start, stall }
  end
]]

--- Prints what `action` costs, divided by `repeats`.
local function time(world, label, action, repeats)
  world:lua('collectgarbage()')
  world:lua(METER)
  local started = vim.uv.hrtime()
  action()
  world:command('redraw')
  local wall, meter = (vim.uv.hrtime() - started) / 1e6, world:get('read_meter()')
  local figures = { wall / (repeats or 1), meter[1] / (repeats or 1), meter[2] }
  io.stdout:write(ROW:format(
    label,
    unpack(vim.tbl_map(function(figure)
      return ('%.1f'):format(figure)
    end, figures))
  ))
  io.stdout:flush()
end

local function in_world(play, ...)
  local world = World.new()
  local ok, problem = xpcall(play, debug.traceback, world, ...)
  world:destroy()
  assert(ok, problem)
end

local function open_panel(world)
  world:command('Pilcrow open\nstopinsert')
  world:expect([[require('pilcrow').status() ~= nil]], true)
end

local function start_up(world)
  world:write(world.home .. '/init.lua', ('vim.opt.runtimepath:prepend(%q)'):format(World.plugin))
  local times = {}
  for run = 1, 21 do
    local log = ('%s/start-%d'):format(world.folder, run)
    local command =
      { vim.v.progpath, '--headless', '-i', 'NONE', '-u', world.home .. '/init.lua', '--startuptime', log, '+q' }
    vim.system(command, { env = world.env, clear_env = true }):wait()
    times[run] =
      tonumber(table.concat(vim.fn.readfile(log), '\n'):match('([%d.]+) +[%d.]+: sourcing [^\n]*plugin/pilcrow.lua'))
  end
  table.sort(times)
  io.stdout:write(ROW:format('start-up, median of 21', ('%.2f'):format(times[11]), '', ''))
end

local function buffers(world, count)
  for number = 1, count do
    world:write(number .. '.txt', ('a line of an ordinary source file\n'):rep(300))
  end
  world:start():attach_screen()
  world:lua([[for number = 1, ... do vim.cmd.edit(number .. '.txt') end]], count)
  time(world, ('first :Pilcrow, %d buffers'):format(count), function()
    open_panel(world)
  end)
  world:turn('warm up', 'Ready.')
  world:propose('edit_file', { path = '1.txt', old_text = 'ordinary', new_text = 'plain', replace_all = true })
  time(world, ('accept and end the turn, %d buffers'):format(count), function()
    world:command('Pilcrow accept all')
    world:finish()
  end)
end

local function review(world, lines, hunks)
  local text = {}
  for number = 1, lines do
    local name = (number - 5) % math.floor(lines / hunks) == 0 and 'before' or 'steady'
    text[number] = ('int %s_%06d = compute(%06d, "some text"); //\n'):format(name, number, number)
  end
  text = table.concat(text)
  local size = ('%d kB, %d hunks'):format(#text / 1000, hunks)
  world:edit('a.c', text)
  world:attach_screen()
  time(world, 'first :Pilcrow, ' .. size, function()
    open_panel(world)
  end)
  world:turn('warm up', 'Ready.')
  world:command('wincmd h')
  local function type_keys(label)
    world:type('ggA')
    time(world, label .. size, function()
      for _ = 1, 50 do
        world:type('x')
        world:command('redraw')
        vim.wait(30)
      end
    end, 50)
    world:type('<Esc>')
    world:expect('vim.fn.mode()', 'n')
  end
  type_keys('a key every 30 ms, no proposal, ')
  time(world, 'propose, ' .. size, function()
    world:propose('edit_file', { path = 'a.c', old_text = 'before', new_text = 'after', replace_all = true })
  end)
  type_keys('a key every 30 ms, proposal open, ')
  time(world, 'next hunk, ' .. size, function()
    for _ = 1, 20 do
      world:command('Pilcrow next\nredraw')
    end
  end, 20)
  for decided, which in ipairs({ 'a first', 'a second' }) do
    world:command('Pilcrow next')
    time(world, ('accept %s hunk, %s'):format(which, size), function()
      world:command('Pilcrow accept')
      world:expect([[#require('pilcrow.session').current.approvals[1].files[1].hunks]], hunks - decided)
    end)
  end
  time(world, 'diff view, ' .. size, function()
    world:command('Pilcrow diff')
  end)
  type_keys('a key every 30 ms, diff view open, ')
  world:command('Pilcrow diff')
  time(world, 'accept all, ' .. size, function()
    world:command('Pilcrow accept all')
    world:finish()
  end)
  time(world, 'undo the turn, ' .. size, function()
    world:command('Pilcrow undo')
    world:expect_chat('Took back')
  end)
  world:write('b.c', (text:gsub('before', 'after')))
  time(world, "Neovim's own :diffsplit, " .. size, function()
    world:command('vertical diffsplit b.c')
  end)
end

local function chat(world, messages, deltas)
  world:start():attach_screen()
  world:open_long_session(messages / 2)
  local id = world:get([[require('pilcrow').status().sessionId]])
  world:command('Pilcrow new')
  world:expect_text('', 'pilcrow://chat')
  local function last_lines_hold(part)
    world:expect(
      ([[vim.fn.join(vim.fn.getbufline('pilcrow://chat', vim.fn.getbufinfo('pilcrow://chat')[1].linecount - 9, '$')):find(%q) ~= nil]]):format(
        part
      ),
      true
    )
  end
  time(world, ('resume, %d messages'):format(messages), function()
    world:lua([[require('pilcrow.session').open('session/resume', { sessionId = ... })]], id)
    last_lines_hold('question')
  end)

  world:turn('/compact', 'A summary.')
  world.model.script = { { hold = true } }
  world:command('Pilcrow ask go')
  vim.wait(20000, function()
    return world.model.held ~= nil
  end, 2)
  local words = { 'Some ', '**bold** ', 'words ', 'and ', '`code` ', 'in ', 'a ', 'long ', 'enough ', 'line.' }
  time(world, ('%d deltas at 5,000 a second, %d messages'):format(deltas, messages), function()
    for batch = 1, deltas / 10 do
      world.model:go_on({ text = vim.list_extend({ batch % 3 == 0 and '\n\n' or '\n' }, words, 2), hold = true })
      vim.wait(2, nil, 2)
    end
    world.model:go_on('\n\nThe end')
    last_lines_hold('The end')
  end)
end

io.stdout:write(ROW:format('milliseconds', 'wall', 'nvim CPU', 'worst lag'), '|---|---|---|---|\n')
local suites = {
  { 'start', start_up },
  { 'buffers', buffers, 1 },
  { 'buffers', buffers, 500 },
  { 'review', review, 200, 3 },
  { 'review', review, 200000, 500 },
  { 'chat', chat, 20, 200 },
  { 'chat', chat, 10000, 20000 },
}
for _, suite in ipairs(suites) do
  if suite[1] == (arg[1] or suite[1]) then
    in_world(unpack(suite, 2))
  end
end
