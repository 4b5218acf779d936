local check = require('support.check')

local T = {}

local function numbered(changes)
  local lines = {}
  for number = 1, 30 do
    lines[number] = changes[number] or ('line number ' .. number)
  end
  return table.concat(lines, '\n')
end

local ORIGINAL = numbered({})
local CHANGED = numbered({ [5] = 'line number five', [15] = 'line number fifteen', [25] = 'line number twenty' })
local READ = { tool = 'read_file', arguments = { path = 'a.txt' } }

--- Opens a file, and has three of its lines proposed anew.
local function propose(world)
  world:edit('a.txt', ORIGINAL .. '\n')
  world.model:will(READ)
  world:propose('write_file', { path = 'a.txt', content = CHANGED .. '\n' })
end

local function land(world)
  propose(world)
  world:command('Pilcrow accept all')
  world:finish()
  world:expect_chat('Changed a.txt')
end

--- The marks of one-line hunks, each given as its line, its old word and its new word.
local function proposed(...)
  local marks = {}
  for _, hunk in ipairs({ ... }) do
    local line, old, new = unpack(hunk)
    vim.list_extend(marks, { line .. ' PilcrowDelete', ('%d [%s]'):format(line, old) })
    table.insert(marks, ('%d | line number [%s]'):format(line, new))
  end
  return marks
end

T['hunks move with the typing, are decided one by one, and each accept is one undo step'] = function(world)
  propose(world)
  world:expect_marks(proposed({ 5, '5', 'five' }, { 15, '15', 'fifteen' }, { 25, '25', 'twenty' }))
  check.equal({ world:text(), world:get('vim.bo.modified') }, { ORIGINAL, false })

  world:type('ggOtyped<Esc>')
  world:expect_marks(proposed({ 6, '5', 'five' }, { 16, '15', 'fifteen' }, { 26, '25', 'twenty' }))
  world:type('<Plug>(pilcrow-next)<Plug>(pilcrow-accept)')
  world:expect_marks(proposed({ 16, '15', 'fifteen' }, { 26, '25', 'twenty' }))
  world:type('<Plug>(pilcrow-next):Pilcrow comment keep the digits<CR>')
  world:expect_marks(proposed({ 26, '25', 'twenty' }))
  world:type('<Plug>(pilcrow-next)<Plug>(pilcrow-accept)')
  world:finish()

  world:expect_marks({})
  world:expect_text('typed\n' .. numbered({ [5] = 'line number five', [25] = 'line number twenty' }))
  check.holds(world.model:heard('tool'), 'keep the digits')
  world:type('u')
  world:expect_text('typed\n' .. numbered({ [5] = 'line number five' }))
  world:type('u')
  world:expect_text('typed\n' .. ORIGINAL)
end

T['a visual range decides the hunks in it, as one undo step'] = function(world)
  propose(world)
  world:type('ggV20G<Plug>(pilcrow-accept)')
  world:expect_marks(proposed({ 25, '25', 'twenty' }))
  world:command('Pilcrow reject file')
  world:finish()
  world:expect_text(numbered({ [5] = 'line number five', [15] = 'line number fifteen' }))
  world:type('u')
  world:expect_text(ORIGINAL)
end

T['typing in a hunk is a conflict, and the typing wins'] = function(world)
  propose(world)
  world:type('5GA mine<Esc>')
  check.eventually(function()
    check.holds(table.concat(world:marks(), '\n'), '5 conflict: your text stays')
  end)
  world:command('Pilcrow accept all')
  world:finish()
  world:expect_text((CHANGED:gsub('five', '5 mine')))
  world:expect_message('1 hunk did not land')
  check.holds(world.model:heard('tool'), '5 mine')
end

T['with the cursor on no hunk, nothing is decided'] = function(world)
  propose(world)
  world:command('Pilcrow accept')
  world:expect_message('there is no hunk here')
  world:command('Pilcrow reject all')
  world:finish()
  check.equal(world:text(), ORIGINAL)
end

T['next and prev wrap around'] = function(world)
  propose(world)
  local visited = {}
  for _, step in ipairs({ 'next', 'next', 'next', 'next', 'prev', 'prev' }) do
    world:command('Pilcrow ' .. step)
    table.insert(visited, world:get([[vim.fn.line('.')]]))
  end
  check.equal(visited, { 5, 15, 25, 5, 25, 15 })
end

T['the quickfix list holds the hunks that are left'] = function(world)
  propose(world)
  local lines = 'vim.tbl_map(function(item) return item.lnum end, vim.fn.getqflist())'
  world:command('Pilcrow quickfix')
  check.equal(world:get(lines), { 5, 15, 25 })
  world:type('j<CR>:Pilcrow accept<CR>')
  world:expect(lines, { 5, 25 })
  world:expect_text(numbered({ [15] = 'line number fifteen' }))
end

T['the diff view shows the file as it would be, and takes decisions'] = function(world)
  propose(world)
  world:type('ggOtyped<Esc>:Pilcrow diff<CR>')
  world:expect_text('typed\n' .. CHANGED, 'pilcrow://proposed/a.txt')
  check.equal(world:get('vim.wo.diff'), true)
  world:expect_marks({})

  world:type('<C-w>l16G:Pilcrow reject<CR>')
  world:expect_text('typed\n' .. CHANGED:gsub('fifteen', '15'))
  world:command('Pilcrow accept file')
  world:finish()
  world:expect([[{ vim.fn.bufname(), vim.wo.diff }]], { 'a.txt', false })
  world:expect_text('typed\n' .. CHANGED:gsub('fifteen', '15'))
end

T['the diff view takes in what was typed when the insert ends'] = function(world)
  propose(world)
  world:type(':Pilcrow diff<CR>ggOtyped')
  world:expect_text('typed\n' .. ORIGINAL)
  world:type('<C-c>')
  world:expect_text('typed\n' .. CHANGED, 'pilcrow://proposed/a.txt')
end

T['a closed file is opened to be reviewed'] = function(world)
  world:write('dir [1]/é.txt', 'old word\n')
  world:start():propose('edit_file', { path = 'dir [1]/é.txt', old_text = 'old', new_text = 'new' })
  world:command('Pilcrow next')
  world:expect_marks({ '1 PilcrowDelete', '1 [old]', '1 | [new] word' })
  world:command('Pilcrow accept')
  world:finish()
  check.equal({ world:text(), world:read('dir [1]/é.txt') }, { 'new word', 'new word\n' })
end

T['a new file is shown whole before it exists'] = function(world)
  world:start():propose('write_file', { path = 'new/b.lua', content = 'local b\nreturn b\n' })
  world:command('Pilcrow next')
  check.equal({ world:text(), world:get('vim.bo.filetype') }, { 'local b\nreturn b', 'lua' })
  check.equal(world:read('new/b.lua'), nil)
  world:command('Pilcrow accept')
  world:finish()
  check.equal(world:read('new/b.lua'), 'local b\nreturn b\n')
  world:expect([[{ vim.fn.expand('%:t'), vim.bo.buftype }]], { 'b.lua', '' })
end

T['a move is one decision'] = function(world)
  world:edit('a.txt', 'text\n')
  world:propose('move_file', { path = 'a.txt', to = 'b.txt' })
  world:expect_marks({ '1 PilcrowDelete', '1 the file is deleted' })
  world:command('Pilcrow accept')
  world:finish()
  check.equal({ world:read('b.txt'), world:read('a.txt') }, { 'text\n' })
end

T['lines added above the first are on screen'] = function(world)
  world:edit('a.txt', 'first\n')
  world:attach_screen()
  world:propose('edit_file', { path = 'a.txt', old_text = 'first', new_text = 'above\nfirst' })
  world:expect([[vim.fn.screenstring(1, 3) .. vim.fn.screenstring(2, 3)]], 'af')
end

T['a long added line is wrapped, so that all of it can be read'] = function(world)
  local long = ('0123456789'):rep(30)
  world:edit('a.txt', 'top\n')
  world:propose('edit_file', { path = 'a.txt', old_text = 'top\n', new_text = 'top\n' .. long .. '\n' })
  local width, total = world:get('vim.fn.winwidth(0)'), 0
  for _, mark in ipairs(world:marks()) do
    local shown = mark:match('^1 | (%d+)$')
    check.equal(#shown <= width - 2, true)
    total = total + #shown
  end
  check.equal(total, #long)
end

T['a huge hunk is drawn in part, and says so'] = function(world)
  world:edit('a.txt', 'top\n')
  world:propose('edit_file', { path = 'a.txt', old_text = 'top\n', new_text = 'top\n' .. ('more\n'):rep(501) })
  local marks = table.concat(world:marks(), '\n')
  check.equal(select(2, marks:gsub('| more', '')), 500)
  check.holds(marks, '| … :Pilcrow diff shows the rest')
  world:command('Pilcrow accept all')
  world:expect([[vim.fn.line('$')]], 502)
end

T['a hunk far down a file is drawn when it is scrolled to'] = function(world)
  world:edit('a.txt', ('filler\n'):rep(1000) .. 'old word\n')
  world:propose('edit_file', { path = 'a.txt', old_text = 'old', new_text = 'new' })
  world:type('G')
  world:expect_marks({ '1001 PilcrowDelete', '1001 [old]', '1001 | [new] word' })
end

T['an open proposal survives the loss of its buffers'] = function(world)
  propose(world)
  world:command('bwipeout pilcrow://chat')
  world:command('edit!')
  world:expect_marks(proposed({ 5, '5', 'five' }, { 15, '15', 'fifteen' }, { 25, '25', 'twenty' }))
  world:type(':Pilcrow open<CR><Esc>')
  world:expect_chat('a.txt (3 hunks)')
  world:type('gy')
  world:finish()
  world:expect_text(CHANGED, 'a.txt')
end

T['undoing a turn keeps what the user wrote since, and can be redone after a resume'] = function(world)
  land(world)
  world:type('ggOtyped<Esc>:Pilcrow undo<CR>')
  world:expect_text('typed\n' .. ORIGINAL)
  world:expect_chat('Took back 3 hunks')
  world:command('write')
  world:quit()
  world:start():command('edit a.txt\nPilcrow sessions')
  world:pick('go')
  world:expect_chat('Took back 3 hunks')
  world:command('Pilcrow redo')
  world:expect_text('typed\n' .. CHANGED)
  world:expect_chat('Took back 3 hunks\n\n↶')
  world:command('Pilcrow redo')
  world:expect_message('there is no undo to take back')
end

T['a finished turn is reviewed hunk by hunk'] = function(world)
  land(world)
  world:command('Pilcrow changes')
  world:expect([[vim.fn.line('.')]], 5)
  world:type(':Pilcrow accept<CR>:Pilcrow next<CR>:Pilcrow reject<CR>')
  world:expect_text((CHANGED:gsub('fifteen', '15')))
  world:expect_marks({ '25 PilcrowAdd', '25 [twenty]', '25 | line number [25]' })
  world:command('Pilcrow diff')
  world:expect_text(numbered({ [5] = 'line number five' }), 'pilcrow://before/a.txt')
  world:command('Pilcrow accept all')
  world:expect_marks({})
  world:expect('vim.wo.diff', false)
end

T['a selection is edited in place, with the chat left closed'] = function(world)
  world:edit('a.txt', 'keep this\nold word\n')
  world.model:will({ tool = 'edit_file', arguments = { path = 'a.txt', old_text = 'old', new_text = 'new' } }, 'Done.')
  world:type('jV:Pilcrow edit renew it<CR>')
  world:expect_marks({ '2 PilcrowDelete', '2 [old]', '2 | [new] word' })
  check.holds(world.model:heard('user'), 'renew it')
  check.holds(world.model:heard('user'), 'old word')
  check.lacks(world.model:heard('user'), 'keep this')
  check.equal(world:get([[vim.fn.winnr('$')]]), 1)
  world:command('Pilcrow accept')
  world:expect_message('done, changed a.txt')
end

T['an edit that lands in the middle of an insert is its own undo step'] = function(world)
  world:edit('a.txt', 'old\n\n\n\n\nmine\n')
  world:command('Pilcrow mode auto')
  world.model:will({ hold = true }, 'Done.')
  world:type(':Pilcrow ask go<CR>GA one')
  check.eventually(function()
    assert(world.model.held)
  end)
  world.model:go_on({ tool = 'edit_file', arguments = { path = 'a.txt', old_text = 'old', new_text = 'new\nnewer' } })
  world:finish()
  world:type(' two<Esc>')
  world:expect_text('new\nnewer\n\n\n\n\nmine one two')
  world:type('u')
  world:expect_text('new\nnewer\n\n\n\n\nmine one')
  world:type('u')
  world:expect_text('old\n\n\n\n\nmine one')
end

return T
