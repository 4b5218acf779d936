local check = require('support.check')

local T = {}

--- A file's bytes before and after `old` becomes `new`.
local kinds = {
  ['a CRLF file'] = { 'one\r\nold\r\nend\r\n', 'one\r\nnew\r\nmore\r\nend\r\n' },
  ['a file with mixed line ends'] = { 'one\r\nend\nold\nlast\r\n', 'one\r\nend\nnew\nmore\nlast\r\n' },
  ['a Latin-1 file'] = { 'caf\233 old\n\163\n', 'caf\233 new\nmore\n\163\n' },
  ['a file with a BOM'] = { '\239\187\191old\n', '\239\187\191new\nmore\n' },
  ['a file with no final newline'] = { 'one\nold', 'one\nnew\nmore' },
  ['a line with emoji before the edit'] = { 'f("é😀", old)\n', 'f("é😀", new\nmore)\n' },
}

for kind, bytes in pairs(kinds) do
  T[kind .. ' keeps every other byte'] = function(world)
    world:edit('a.txt', bytes[1])
    world:propose('edit_file', { path = 'a.txt', old_text = 'old', new_text = 'new\nmore' })
    world:command('Pilcrow accept all')
    world:finish()
    check.equal({ world:read('a.txt'), world:get('vim.bo.modified') }, { bytes[2], false })
    world:expect_chat('Changed a.txt')
    world:command('Pilcrow undo')
    check.eventually(function()
      check.equal(world:read('a.txt'), bytes[1])
    end)
  end
end

T['words are marked in the right place after typed emoji'] = function(world)
  world:edit('a.txt', 'call("é😀", first)\n')
  world:turn('start', 'Started.')
  world:type('f,hi🎉<Esc>')
  world:propose('edit_file', { path = 'a.txt', old_text = 'first', new_text = 'second' })
  world:expect_marks({ '1 PilcrowDelete', '1 [first]', '1 | call("é😀🎉", [second])' })
  world:command('Pilcrow accept')
  world:expect_text('call("é😀🎉", second)')
end

T['the agent reads what was typed before the server started, and leaves it unsaved'] = function(world)
  world:edit('a.txt', 'caf\233\nold\n')
  world:type('A typed<Esc>')
  world.model:will({ tool = 'read_file', arguments = { path = 'a.txt' } })
  world:propose('edit_file', { path = 'a.txt', old_text = 'old', new_text = 'new' })
  check.holds(world.model:heard('tool'), 'café typed')
  check.holds(world.model:heard('user'), 'a.txt')
  world:command('Pilcrow accept all')
  world:finish()
  check.equal({ world:text(), world:read('a.txt') }, { 'café typed\nnew', 'caf\233\nold\n' })
end

T['a buffer with no name can be edited'] = function(world)
  world:start():type('iold word<Esc>')
  world:propose('edit_file', { path = 'untitled:1', old_text = 'old', new_text = 'new' })
  world:command('Pilcrow accept')
  world:expect_text('new word')
end

T['a file that is not on disk yet is filled and saved'] = function(world)
  world:start():command('edit new/a.txt')
  world:propose('write_file', { path = 'new/a.txt', content = 'one\ntwo\n' })
  world:command('Pilcrow accept')
  world:finish()
  check.equal(world:text(), 'one\ntwo')
end

T['saving for the agent runs no formatter'] = function(world)
  world:edit('a.txt', 'old\n')
  world:command([[autocmd BufWritePre * call setline(1, 'formatted')]])
  world:propose('edit_file', { path = 'a.txt', old_text = 'old', new_text = 'new' })
  world:command('Pilcrow accept')
  world:finish()
  check.equal(world:read('a.txt'), 'new\n')
end

T['a clean buffer is reloaded after a command rewrites its file'] = function(world)
  world:edit('a.txt', 'old\n')
  world:command('set noautoread')
  world:propose('run_command', { command = 'echo rewritten > a.txt' })
  world:command('Pilcrow answer accept')
  world:expect_text('rewritten')
  world:finish()
  world:propose('edit_file', { path = 'a.txt', old_text = 'rewritten', new_text = 'edited' })
  world:command('Pilcrow accept')
  world:finish()
  check.equal({ world:text(), world:read('a.txt'), world:get('vim.o.autoread') }, { 'edited', 'edited\n', false })
end

T['a file whose lines end in CR alone is edited on disk, and reloaded'] = function(world)
  world:edit('a.txt', 'one\rold\rend\r')
  world:propose('edit_file', { path = 'a.txt', old_text = 'old', new_text = 'new' })
  world:command('Pilcrow accept all')
  world:finish()
  check.equal({ world:read('a.txt'), world:text() }, { 'one\rnew\rend\r', 'one\rnew\rend\r' })
end

T['an empty buffer is loaded once a command has made its file'] = function(world)
  world:start():command('edit a.txt')
  world:propose('run_command', { command = 'echo made > a.txt' })
  world:command('Pilcrow answer accept')
  world:expect_text('made')
end

T['a buffer that the user has saved is saved again after an edit'] = function(world)
  world:edit('a.txt', 'old\nlast')
  world:turn('start', 'Started.')
  world:type('GA typed<Esc>:write<CR>')
  world:propose('edit_file', { path = 'a.txt', old_text = 'old', new_text = 'new' })
  world:command('Pilcrow accept all')
  world:finish()
  check.equal(world:read('a.txt'), 'new\nlast typed\n')
end

T['writing a copy does not count as saving'] = function(world)
  world:edit('a.txt', 'saved\n')
  world:turn('start', 'Started.')
  world:type('A and typed<Esc>:write copy.txt<CR>')
  world:turn('read', { tool = 'read_file', arguments = { path = 'a.txt' } }, 'Read.')
  check.holds(world.model:heard('tool'), 'saved and typed')
end

T['a renamed buffer is known by its new name'] = function(world)
  world:edit('a.txt', 'saved\n')
  world:turn('start', 'Started.')
  world:type(':saveas b.txt<CR>A and typed<Esc>')
  world:turn('read', { tool = 'read_file', arguments = { path = 'b.txt' } }, 'Read.')
  check.holds(world.model:heard('tool'), 'saved and typed')
end

T['secrets, terminals and the chat are never sent'] = function(world)
  world:write('.env.example', 'TOKEN=\n')
  world:write('keys/SERVER.PEM', 'dummy-41\n')
  world:write('keys/id_ed25519', 'dummy-41\n')
  world:write('.env.d/notes.md', 'ordinary notes\n')
  world:write('.env', 'TOKEN=dummy-41\n')
  assert(vim.uv.fs_symlink('.env', world.root .. '/link.txt'))
  world:start():lua([[require('pilcrow').setup({ cmd = { 'sh', '-c', 'tee ../wire | pilcrow serve' } })]])
  world:command('edit link.txt')
  world:turn('start', 'Started.')
  world:command('terminal cat .env')
  for _, name in ipairs({ '.env', 'keys/SERVER.PEM', 'keys/id_ed25519', '.env.d/notes.md', '.env.example' }) do
    world:command('edit ' .. name)
  end
  world:turn('again', 'Again.')
  local wire = world:read('../wire')
  check.holds(wire, '.env.example')
  check.holds(wire, 'ordinary notes')
  for _, part in ipairs({ 'dummy-41', 'pilcrow:', 'term:', 'PEM', 'link.txt' }) do
    check.lacks(wire, part)
  end
end

return T
