local check = require('support.check')

local T = {}

T['a killed server comes back, and the turn can be continued'] = function(world)
  world:edit('a.txt', 'saved\n')
  world.model:will({ text = 'Half', hold = true })
  world:type('A and typed<Esc>:Pilcrow ask the question<CR>')
  world:expect_chat('Half')
  world:command('cd ..')
  vim.uv.kill(world:server_pid(), 'sigkill')
  world:finish('error')
  world:expect_chat(':Pilcrow continue')

  world.model:will({ tool = 'read_file', arguments = { path = 'a.txt' } }, 'The answer.')
  world:command('Pilcrow continue')
  world:finish()
  world:expect_chat('The answer.')
  check.holds(world:chat(), '› the question')
  check.holds(world.model:heard('tool'), 'saved and typed')
end

T['a killed server leaves no hunks behind'] = function(world)
  world:edit('a.txt', 'old word\n')
  world:propose('edit_file', { path = 'a.txt', old_text = 'old', new_text = 'new' })
  world:expect_marks({ '1 PilcrowDelete', '1 [old]', '1 | [new] word' })
  vim.uv.kill(world:server_pid(), 'sigkill')
  world:expect_marks({})
end

T['a session is resumed in another Neovim'] = function(world)
  world:start():turn('the first question', 'The first answer.')
  world:command('Pilcrow rename parser')
  world:expect([[require('pilcrow').status().name]], 'parser')
  world:quit()

  world:start():command('Pilcrow sessions')
  world:pick('parser: the first question')
  world:expect_chat('› the first question\n\nThe first answer.')
  world:turn('next', 'Next.')
  check.holds(world.model:heard('assistant'), 'The first answer.')
end

T['a session that was left says when it waits, and is found as it was'] = function(world)
  world:start().model:will({ hold = true }, 'Done.')
  world:command('Pilcrow ask the slow one')
  world:expect_chat('the slow one')
  world:command('Pilcrow new other')
  world:expect([[require('pilcrow').status().name]], 'other')
  check.lacks(world:chat(), 'the slow one')
  check.eventually(function()
    assert(world.model.held)
  end)
  world.model:go_on({ tool = 'run_command', arguments = { command = 'touch marker' } })
  world:expect_message('another session is waiting: touch marker')

  world:command('Pilcrow sessions slow')
  world:pick('the slow one')
  world:expect_chat('$ touch marker')
  world:command('Pilcrow answer accept')
  world:finish()
  check.equal(world:read('marker'), '')
end

T['a session that was left is let go of when its turn ends'] = function(world)
  world:start().model:will({ text = 'Working.', hold = true })
  world:command('Pilcrow ask the slow one')
  world:expect_chat('Working.')
  world:command('Pilcrow new other')
  world:expect([[require('pilcrow').status().name]], 'other')
  world.model:go_on(' The end.')
  world:expect_message('another session is done')
  world:turn('after that', 'Closed by now.')

  local first = world.channel
  world:start():command('Pilcrow sessions')
  world:pick('the slow one')
  world:expect_chat('Working. The end.')
  vim.fn.jobstop(first)
end

T['an added folder is in the workspace, also after a restart, until it is taken out'] = function(world)
  local path = world.folder .. '/other lib/notes.txt'
  world:write(path, 'from the other folder\n')
  local function read(command)
    world:command(command)
    world:turn('read', { tool = 'read_file', arguments = { path = path } }, 'Read.')
    local messages = world.model.requests[#world.model.requests].messages
    return vim.iter(messages):rfind(function(message)
      return message.role == 'tool'
    end).content
  end
  world:start()
  check.holds(read('Pilcrow folder ../missing'), 'outside')
  world:expect_message('there is no folder ../missing')
  check.holds(read('Pilcrow folder ../other lib'), 'from the other folder')
  check.holds(read('Pilcrow restart'), 'from the other folder')
  world:command('Pilcrow folder')
  world:pick('other lib')
  check.holds(read('Pilcrow open'), 'outside')
end

T['a session that is open in another Neovim is copied'] = function(world)
  world:start():turn('the first question', 'The first answer.')
  local first = world.channel
  world:start():command('Pilcrow sessions')
  world:pick('the first question')
  world:pick('Go on in a copy')
  world:expect_chat('The first answer.')
  vim.fn.jobstop(first)
end

T['a restart keeps the session, unless the directory has changed'] = function(world)
  world:write('sub/only.txt', '')
  world:start():turn('the first question', 'The first answer.')
  world:command('Pilcrow restart')
  world:turn('next', 'Next.')
  check.holds(world.model:heard('assistant'), 'The first answer.')
  world:command('cd sub\nPilcrow restart')
  world:turn('list', { tool = 'read_file', arguments = { path = 'only.txt' } }, 'Listed.')
  world:expect_chat('✓ read_file only.txt')
  check.lacks(world.model:heard(), 'The first answer.')
end

T['/new switches to an empty chat'] = function(world)
  world:start():turn('the first question', 'An answer.')
  world:expect_chat('An answer.')
  world:command('Pilcrow ask /new')
  check.eventually(function()
    check.lacks(world:chat(), 'An answer.')
  end)
end

T['a deleted session is gone from the picker'] = function(world)
  world:start():turn('the first question', 'An answer.')
  world:command('Pilcrow delete')
  world:pick('the first question')
  world:pick('Delete')
  check.eventually(function()
    world:command('Pilcrow sessions first')
    check.holds(world:get([[table.concat(seen.messages)]]), 'there is no session to choose')
  end)
end

T['rewinding undoes the later turns and gives the prompt back'] = function(world)
  world:edit('a.txt', 'old\n')
  world:turn('first', 'One.')
  world:propose('edit_file', { path = 'a.txt', old_text = 'old', new_text = 'new' })
  world:command('Pilcrow accept all')
  world:finish()
  world:command('Pilcrow rewind')
  world:pick('go')
  world:expect_text('go', 'pilcrow://prompt')
  world:expect_text('old', 'a.txt')
  check.equal(world:chat(), '› first\n\nOne.\n')
end

T['the pickers set the model, the mode and the thinking level'] = function(world)
  world:start()
  for command, choice in pairs({ model = 'other', mode = 'plan', thinking = 'low' }) do
    world:command('Pilcrow ' .. command)
    world:pick(choice)
    world:expect(([[(require('pilcrow').status() or {}).%s]]):format(command), choice)
  end
  world:turn('plan it', 'The plan.')
  check.equal(world.model.requests[1].model, 'other')

  world.model:will('Carried out.')
  world:command('Pilcrow run auto')
  world:finish()
  check.equal(world:get([[require('pilcrow').status().mode]]), 'auto')
end

T['earlier history is loaded on request'] = function(world)
  world:start():open_long_session(400)
  check.lacks(world:chat(), 'question 1\n')
  world:command('Pilcrow earlier')
  world:expect_chat('question 1\n')
  check.equal(select(2, world:chat():gsub('› question', '')), 400)
end

T['an approval that was open when Neovim ended comes back'] = function(world)
  world:edit('a.txt', 'old word\n')
  world:propose('edit_file', { path = 'a.txt', old_text = 'old', new_text = 'new' })
  world:quit()
  world:start():type(':edit a.txt<CR>')
  world:command('Pilcrow sessions')
  world:pick('go')
  world:expect_chat(':Pilcrow continue')
  world:command('Pilcrow continue')
  world:expect_marks({ '1 PilcrowDelete', '1 [old]', '1 | [new] word' })
  world:command('Pilcrow accept')
  world:finish()
  check.equal(world:read('a.txt'), 'new word\n')
end

return T
