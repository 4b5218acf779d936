local check = require('support.check')

local T = {}

local CHAT_WINDOW = [[vim.fn.bufwinid('pilcrow://chat')]]

local function in_chat(world, expression)
  return world:get(('vim.api.nvim_win_call(%s, function() return %s end)'):format(CHAT_WINDOW, expression))
end

local function is_folded(world, pattern)
  return in_chat(world, ([[vim.fn.foldclosed(vim.fn.search(%q, 'nw')) ~= -1]]):format(pattern))
end

--- The highlight groups at the second character of the first match in the chat.
local function groups_at(world, pattern)
  return world:lua(([[local win = %s
      local row, column = unpack(vim.api.nvim_win_call(win, function() return vim.fn.searchpos(%q, 'nw') end))
      return vim.iter(vim.inspect_pos(vim.fn.winbufnr(win), row - 1, column).extmarks):map(function(mark)
        return mark.opts.hl_group
      end):join(' ')]]):format(CHAT_WINDOW, pattern))
end

T['a typed prompt gets a streamed reply'] = function(world)
  world:start().model:will({ text = { 'Hello ', '**there**' }, hold = true })
  world:type(':Pilcrow<CR>say hello<CR>please<C-s>')
  world:expect_chat('› say hello\n  please\n\nHello **there**')
  check.equal(world:get([[require('pilcrow').statusline()]]), '¶ working')
  check.equal(world:text(), '')

  world.model:go_on(', friend.\n\n- one')
  world:finish()
  world:expect_chat('Hello **there**, friend.\n\n- one')
  check.holds(world.model:heard('user'), 'say hello\nplease')
  check.equal(world:get([[require('pilcrow').statusline()]]), '')
  check.holds(world:get([[vim.api.nvim_eval_statusline(vim.wo.winbar, { use_winbar = true }).str]]), '↓10')
end

T['thinking and tool output are folded, also while the user types'] = function(world)
  world:write('a.txt', 'first\nsecond\n')
  world:start().model:will({ thinking = 'Let me look.', tool = 'read_file', arguments = { path = 'a.txt' } }, 'Read.')
  world:type(':Pilcrow<CR>look<C-s>')
  world:expect_chat('Read.')
  check.equal(world:get('vim.fn.mode()'), 'i')
  check.holds(world:chat(), '✓ read_file a.txt')
  local function folds()
    return { is_folded(world, 'Let me look'), is_folded(world, 'second'), is_folded(world, '^Read') }
  end
  check.equal(folds(), { true, true, false })
  world:type('<Esc>q:Pilcrow<CR>')
  check.equal(folds(), { true, true, false })
end

T['streaming leaves the cursor and the typing alone'] = function(world)
  world:edit('a.txt', 'text\n')
  world.model:will({ text = 'start\n\n', hold = true })
  world:type(':Pilcrow ask go<CR>A one')
  world:expect_chat('start')
  world.model:go_on({ text = ('line\n\n'):rep(100) .. 'middle\n\n', hold = true })
  world:expect_chat('middle')
  world:type(' two')
  world:expect_text('text one two')
  check.equal(in_chat(world, [[vim.fn.line('w$') == vim.fn.line('$')]]), true)

  world:type('<Esc><C-w>l<C-w>k50Gl')
  local view = world:get('vim.fn.winsaveview()')
  check.equal(view.lnum, 50)
  world.model:go_on(('more\n\n'):rep(100) .. 'end')
  world:expect_chat('end')
  check.equal(world:get('vim.fn.winsaveview()'), view)
end

T['streaming disturbs no mode, and no completion menu'] = function(world)
  world:edit('a.txt', 'one two three\n')
  world:attach_screen()
  world.model:will({ text = 'start\n\n', hold = true })
  world:type(':Pilcrow ask go<CR>')
  world:expect_chat('start')
  local state = [[{ vim.fn.mode(), vim.fn.getpos('v'), vim.fn.getcurpos(), vim.fn.getcmdline(), vim.fn.pumvisible() }]]
  local steps =
    { { 'wve', 'v' }, { '<Esc>:echo 1', 'c' }, { '<Esc>q:ia', 'i' }, { '<Esc>:q<CR>:terminal cat<CR>i', 't' } }
  table.insert(steps, { '<C-\\><C-n>:Pilcrow open<CR>@a', 'i', 1 })
  for number, step in ipairs(steps) do
    world:type(step[1])
    world:expect('{ vim.fn.mode(), vim.fn.pumvisible() }', { step[2], step[3] or 0 })
    local before = world:get(state)
    world.model:go_on({ thinking = 'hm', text = ('line\n\n'):rep(30) .. 'piece ' .. number .. '\n\n', hold = true })
    world:expect_chat('piece ' .. number)
    check.equal(world:get(state), before)
  end
end

T['a reply stays text, and an open fence ends with it'] = function(world)
  local reply = '<script>alert(1)</script> %{v:lua.error()} \27[31m\nvim: set ft=lua:\n```lua\n'
    .. ('f()\n\n'):rep(50)
    .. 'local x'
  world:start():turn('one', reply)
  world:turn('two *as typed*', 'plain **bold**')
  world:expect_chat(reply)
  world:expect_chat('plain **bold**')
  check.holds(groups_at(world, 'local x'), '@keyword.lua')
  check.holds(groups_at(world, 'bold'), '@markup.strong')
  check.equal(groups_at(world, 'as typed'), 'PilcrowPrompt')
  check.equal(in_chat(world, 'vim.bo.filetype'), 'pilcrow-chat')
end

T['a reply is drawn the same however it is cut into pieces'] = function(world)
  world:start():command('Pilcrow open')
  world:expect([[require('pilcrow').status() ~= nil]], true)
  world:lua([[
    local buffer = require('pilcrow.chat.buffer')
    local chat = buffer.get()
    local function drawn(pieces)
      buffer.reset({})
      for _, piece in ipairs(pieces) do
        buffer.add({ type = 'text', text = piece })
        buffer.draw()
      end
      local marks = vim.tbl_map(function(mark)
        return vim.json.encode({ mark[2], mark[3], mark[4].end_row or 0, mark[4].end_col or 0, mark[4].hl_group })
      end, vim.api.nvim_buf_get_extmarks(chat, -1, 0, -1, { details = true }))
      table.sort(marks)
      return { vim.api.nvim_buf_get_lines(chat, 0, -1, true), marks }
    end
    local parts = { '\n', '\n\n', '\r\n', '**a** ', '`b` ', '\n```lua\n', '\n```\n', 'local c ', '\n- d', '\n# e' }
    math.randomseed(1)
    for _ = 1, 10 do
      local text, pieces = '', {}
      while select(2, text:gsub('\n', '')) < 55 do
        text = text .. parts[math.random(#parts)]
      end
      for piece in text:gmatch('.' .. ('.?'):rep(math.random(3, 12))) do
        table.insert(pieces, piece)
      end
      local whole = drawn({ text })
      assert(#whole[2] > 10 and vim.deep_equal(drawn(pieces), whole), vim.inspect(pieces))
    end
  ]])
end

T['a long reply is highlighted where it is scrolled to, and a huge paragraph not at all'] = function(world)
  world:start():turn('go', '**first**' .. ('\n\nfiller'):rep(300) .. '\n\n**huge** ' .. ('['):rep(20000))
  world:expect_chat('huge')
  check.equal({ groups_at(world, 'first'), groups_at(world, 'huge') }, { '', '' })
  world:type('<C-w>l<C-w>kgg')
  check.eventually(function()
    check.holds(groups_at(world, 'first'), '@markup.strong')
  end)
end

T['deeply nested quotes in a reply or a hunk do not crash Neovim'] = function(world)
  local nested = ('> '):rep(300) .. 'deep'
  world:edit('a.md', 'old\n')
  world.model:will({
    text = nested,
    tool = 'edit_file',
    arguments = { path = 'a.md', old_text = 'old', new_text = nested },
  })
  world:command('Pilcrow ask go')
  world:expect_chat('a.md (1 hunk)')
  check.holds(world:chat(), nested)
  check.holds(table.concat(world:marks()), 'deep')
end

T['a retry leaves no doubled text'] = function(world)
  world:start().model:will({ text = 'Half a', hold = true }, 'Half a loaf.')
  world:command('Pilcrow ask go')
  world:expect_chat('Half a')
  world.model:go_on({ drop = true })
  world:expect_chat('Half a loaf.')
  check.holds(world:chat(), 'Trying again')
  check.equal(select(2, world:chat():gsub('Half a', '')), 1)
end

T['Ctrl-C cancels and keeps the text so far'] = function(world)
  world:start().model:will({ text = 'So far', hold = true })
  world:type(':Pilcrow<CR>go<C-s><Esc>')
  world:expect_chat('So far')
  world:type('<C-c>')
  world:finish('cancelled')
  world:turn('again', 'Again.')
  check.holds(world.model:heard('assistant'), 'So far')
end

T['a prompt sent during a turn steers it'] = function(world)
  world:start().model:will({ text = 'Looking.', hold = true }, 'Steered.')
  world:type(':Pilcrow<CR>go<C-s>')
  world:expect_chat('Looking.')
  world:type('use tabs<C-s>')
  world:expect_chat('use tabs')
  world.model:go_on({ tool = 'list_dir', arguments = { path = '.' } })
  world:expect_chat('Steered.')
  check.holds(world.model:heard('user'), 'use tabs')
  check.equal(select(2, world:chat():gsub('use tabs', '')), 1)
end

T['files complete, and are attached'] = function(world)
  world:write('src/parser.rs', 'fn parse_it() {}\n')
  world:write('my notes.txt', 'remember the milk\n')
  world:start().model:will('Seen.')
  local words = [[vim.tbl_map(function(item) return item.abbr end, vim.fn.complete_info().items)]]
  world:type(':Pilcrow<CR>see @pars')
  world:expect(words, { 'src/parser.rs' })
  world:type('<C-n> and @note')
  world:expect(words, { 'my notes.txt' })
  world:type('<C-n><C-y><C-s>')
  world:finish()
  check.holds(world.model:heard('user'), 'fn parse_it')
  check.holds(world.model:heard('user'), 'remember the milk')
end

T['slash commands complete, and run'] = function(world)
  world:start():type(':Pilcrow<CR>/thi')
  world:expect([[vim.tbl_map(function(item) return item.word end, vim.fn.complete_info().items)]], { '/thinking' })
  world:type('<C-n> high<C-s>')
  world:expect([[require('pilcrow').status().thinking]], 'high')
end

T['added lines follow the typing until the prompt is sent'] = function(world)
  world:edit('a.txt', 'alpha\nbravo\ncharlie\n')
  world:write('b.txt', 'from the other file\n')
  world:type('jV<Plug>(pilcrow-add)ggOnew top<Esc>:Pilcrow add b.txt<CR>')
  world:turn('look', 'Seen.')
  check.holds(world.model:heard('user'), 'bravo')
  check.holds(world.model:heard('user'), 'from the other file')
  check.lacks(world.model:heard('user'), 'alpha')
end

T['a selection of characters is sent as it is, and a range of lines whole'] = function(world)
  world:edit('a.txt', 'left é😀\nsecond😀 right\n')
  local function sent(keys)
    world.model:will('Seen.')
    world:type(keys .. 'Pilcrow ask look<CR>')
    world:finish()
    local messages = world.model.requests[#world.model.requests].messages
    return vim.inspect(messages[#messages].content)
  end
  check.holds(sent('wvj0f😀:'), '\\né😀\\nsecond😀\\n')
  check.holds(sent(':1,2'), '\\nleft é😀\\nsecond😀 right\\n')
  check.holds(sent('G$vb<Plug>(pilcrow-add):'), '\\nright\\n')
  check.holds(sent(':setlocal buftype=nofile<CR>gg0wvj0f😀:'), '\\né😀\\nsecond😀\\n')
end

T['lines of a buffer with no file go as text'] = function(world)
  world:start():command([[setlocal buftype=nofile | call setline(1, 'panic at the parser')]])
  world.model:will('Seen.')
  world:command('1Pilcrow ask why?')
  world:finish()
  check.holds(world.model:heard('user'), 'panic at the parser')
end

T['the to-do list is shown'] = function(world)
  local items = { { text = 'Read', status = 'done' }, { text = 'Fix', status = 'active' } }
  world:start().model:will({ tool = 'todo', arguments = { items = items } }, { text = 'On it.', hold = true })
  world:command('Pilcrow ask go')
  world:expect_chat('✓ Read\n● Fix')
  check.equal(world:get([[require('pilcrow').statusline()]]), '¶ working · 1/2')
end

T['Enter opens the file that a reply names'] = function(world)
  world:write('src/a.rs', 'one\ntwo\nthree\n')
  world:start():turn('where?', 'At `src/a.rs:2`.')
  world:expect_chat('a.rs')
  world:type('<C-w>l<C-w>k/a.rs<CR><CR>')
  world:expect([[{ vim.fn.expand('%:t'), vim.fn.line('.') }]], { 'a.rs', 2 })
end

T['the chat outlives :edit'] = function(world)
  world:start():turn('hello', 'A reply.')
  world:expect_chat('A reply.')
  world:type('<C-w>l<C-w>k:edit<CR>')
  world:turn('again', 'Another.')
  world:expect_text('› hello\n\nA reply.\n\n› again\n\nAnother.\n')
end

T['closing one window closes the panel, and Neovim can still be left'] = function(world)
  world:start():type(':Pilcrow<CR><Esc>:quit<CR>')
  world:expect([[vim.fn.winnr('$')]], 1)
  world:type(':Pilcrow<CR><Esc><C-w>h:quit<CR>:quit<CR>')
  world:expect([[{ vim.fn.winnr('$'), vim.bo.buftype }]], { 1, '' })
end

return T
