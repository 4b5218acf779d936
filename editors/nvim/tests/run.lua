--- Runs the tests whose names hold the first argument, or all. Each file gives a table of tests by name, and each test
--- gets a world of its own.
local folder = vim.fs.dirname(vim.fs.abspath(arg[0]))
package.path = folder .. '/?.lua;' .. package.path

local World = require('support.world')

local passed, failed = 0, 0
for _, path in ipairs(vim.fn.readdir(folder)) do
  local suite = path:match('^(.*)_spec%.lua$')
  for name, test in vim.spairs(suite and dofile(folder .. '/' .. path) or {}) do
    name = suite .. ': ' .. name
    if name:find(arg[1] or '', 1, true) then
      local world = World.new()
      local ok, problem = xpcall(test, debug.traceback, world)
      if not ok then
        local _, shown = pcall(world.get, world, [[vim.fn.execute('messages') .. vim.inspect(seen.messages)]])
        problem = ('%s\nmessages: %s\nchat: %s'):format(problem, shown, select(2, pcall(world.chat, world)))
      end
      local clean, leftover = pcall(world.destroy, world)
      if ok and clean then
        passed = passed + 1
        io.stdout:write('ok      ', name, '\n')
      else
        failed = failed + 1
        io.stdout:write('FAILED  ', name, '\n', problem or leftover, '\n\n')
      end
      io.stdout:flush()
    end
  end
end
io.stdout:write(('%d passed, %d failed\n'):format(passed, failed))
os.exit(failed == 0 and passed > 0 and 0 or 1)
