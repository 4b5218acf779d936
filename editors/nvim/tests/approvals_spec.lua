local check = require('support.check')

local T = {}

T['an accepted command runs'] = function(world)
  world:start():propose('run_command', { command = 'echo *made* > marker && cat marker' })
  world:expect_chat('$ echo *made* > marker && cat marker')
  check.equal(world:read('marker'), nil)
  world:type(':Pilcrow open<CR><Esc>gy')
  world:finish()
  check.equal(world:read('marker'), '*made*\n')
  world:expect_chat('Finished.')
  check.lacks(world:chat(), 'gy accept')
end

T['a rejected command does not run, and the model hears why'] = function(world)
  world:start():propose('run_command', { command = 'touch marker' })
  world:command('Pilcrow answer reject not on a Friday')
  world:finish()
  check.equal(world:read('marker'), nil)
  check.holds(world.model:heard('tool'), 'not on a Friday')
end

T['always, from the picker, covers the next time'] = function(world)
  world:start():propose('run_command', { command = 'touch marker' })
  world:command('Pilcrow answer')
  world:pick('Always')
  world:finish()
  os.remove(world.root .. '/marker')
  world:turn('again', { tool = 'run_command', arguments = { command = 'touch marker' } }, 'Done.')
  check.equal(world:read('marker'), '')
end

T['a command that is out of view is shown before it can be accepted'] = function(world)
  world:start().model:will({ text = 'Start.', hold = true }, 'Done.')
  world:type(':Pilcrow<CR>go<C-s><Esc><C-w>k')
  world:expect_chat('Start.')
  world.model:go_on({ text = ('\n\nline'):rep(100), tool = 'run_command', arguments = { command = 'touch marker' } })
  world:expect_approval()
  world:type('gy')
  world:expect_message('answer again')
  check.equal(
    world:get([[{ vim.fn.getline(vim.fn.line('.') + 1), require('pilcrow').status().approvals }]]),
    { '$ touch marker', 1 }
  )
  world:type('gy')
  world:finish()
  check.equal(world:read('marker'), '')
end

T['accepting all hunks never approves a command'] = function(world)
  world:start():propose('run_command', { command = 'touch marker' })
  world:command('Pilcrow accept all')
  world:expect_message('there is nothing to review')
  world:command('Pilcrow cancel')
  world:finish('cancelled')
  check.equal(world:read('marker'), nil)
end

T['an approval takes no key from the user, and a hidden chat says that it waits'] = function(world)
  world:edit('a.txt', '\n')
  world:attach_screen()
  world:lua([[local record = vim.notify
    function vim.notify(...) record(...) stock_notify(...) end]])
  world.model:will({ hold = true })
  world:type(':Pilcrow ask go<CR>:Pilcrow close<CR>ibefore ')
  check.eventually(function()
    assert(world.model.held)
  end)
  world.model:go_on({ tool = 'run_command', arguments = { command = 'touch ' .. ('long'):rep(50) .. '\ntouch b' } })
  world:expect_message('waiting: touch long')
  world:type('y<CR>gy after')
  world:expect_text('before y\ngy after')
  check.equal(world:get([[{ vim.fn.mode(), require('pilcrow').statusline() }]]), { 'i', '¶ waiting' })
end

T['a background job shows in the status line, and can be read and killed'] = function(world)
  world:start():lua([[vim.api.nvim_create_autocmd('User', { pattern = 'PilcrowJob', callback = function(event)
    seen.job = event.data.job.state
  end })]])
  world:propose('run_command', { command = 'echo serving; touch started; sleep 600', background = true })
  world:command('Pilcrow answer accept')
  world:finish()
  world:expect([[{ require('pilcrow').statusline(), seen.job }]], { '¶ 1 job', 'running' })
  check.eventually(function()
    assert(world:read('started'))
  end)
  world:command('Pilcrow jobs')
  world:pick('sleep 600')
  world:expect_text('serving')
  world:command('Pilcrow kill')
  world:pick('sleep 600')
  world:expect([[{ require('pilcrow').status().jobs, seen.job }]], { 0, 'killed' })
end

T['a running command shows its latest output'] = function(world)
  world:start():propose('run_command', { command = [[seq 100; printf '\033[31mred\033[0m\n'; sleep 600]] })
  world:command('Pilcrow answer accept')
  world:expect_chat('  100\n  red')
  check.lacks(world:chat(), '  50\n')
end

return T
