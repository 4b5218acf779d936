--- The text that crosses the wire, checked against a stand-in for the server that keeps its own copy.
local check = require('support.check')

local T = {}

local STAND_IN = [[
  _G.documents, _G.apply = require('pilcrow.editor.documents'), require('pilcrow.editor.apply')

  function _G.offset(text, position)
    local at = 0
    for _ = 1, position.line do
      at = text:find('\n', at + 1, true) or #text
    end
    return math.min(at + position.character, #text)
  end

  local function notify(_, params)
    _G.copy = params.textDocument.text or _G.copy
    for _, change in ipairs(params.contentChanges or {}) do
      local range = change.range
      _G.copy = range and copy:sub(1, offset(copy, range.start)) .. change.text .. copy:sub(offset(copy, range['end']) + 1)
        or change.text
    end
  end
  documents.start({ rpc = { notify = notify }, is_stopped = function() return false end })

  -- The bytes that Neovim would write.
  function _G.written()
    vim.cmd('setlocal nofixendofline | silent noautocmd write! ../written')
    return vim.fn.readblob('../written')
  end

  function _G.edit(version, edits)
    local target = { uri = documents.of(1).uri, version = version }
    return apply({ edit = { documentChanges = { { textDocument = target, edits = edits } } } })
  end
]]

local FILES = { 'one\ntwo é\nthree 😀\n', 'one\r\ntwo\r\nthree\r\n', 'one\ntwo\nthree', '' }

local function with_each_file(world, code)
  for seed, bytes in ipairs(FILES) do
    world:edit('a.txt', bytes)
    world:lua(STAND_IN)
    world:lua('math.randomseed(...)\n' .. code, seed)
    world:quit()
  end
end

T["random typing keeps the server's copy equal to the buffer"] = function(world)
  with_each_file(
    world,
    [[
    local keys = { 'x', 'dd', 'J', 'oé', 'O', 'A😀', 'i\r', 'u', '\18', 'yyp', 'yyP', 'ggdG', 'Gdd', 'Go', 'dk', '>>',
      'j', 'k', 'w', 'gg', 'G', ':%s/e/a\\rb/e\r', ':sort\r', ':silent g/a/d\r', ':$m0\r', ':setl eol!\r', ':setl ff=dos\r',
      ':setl ff=unix\r' }
    for step = 1, 400 do
      local typed = ''
      for _ = 1, math.random(3) do
        local key = keys[math.random(#keys)]
        typed = typed .. ' ' .. key
        vim.cmd('let &l:undolevels = &l:undolevels')
        pcall(vim.cmd.normal, { key, bang = true, mods = { silent = true } })
      end
      documents.flush()
      assert(copy == written(), vim.inspect({ step, typed, copy, written() }))
    end
    vim.v.errmsg = ''
  ]]
  )
end

T['random edits give exactly the text that the server expects'] = function(world)
  with_each_file(
    world,
    [[
    local line_end = vim.bo.fileformat == 'dos' and '\r\n' or '\n'
    for step = 1, 300 do
      local lines, places = vim.split(copy, line_end), {}
      for row, line in ipairs(lines) do
        vim.list_extend(places, { { line = row - 1, character = 0 }, { line = row - 1, character = #line } })
      end
      local first = math.random(#places)
      local from, to = places[first], places[math.min(first + math.random(0, 3), #places)]
      local new = ({ '', 'é', 'a\n', '\n', 'a\nb', 'a\nb\n' })[math.random(6)]:gsub('\n', line_end)
      local before, expected = copy, copy:sub(1, offset(copy, from)) .. new .. copy:sub(offset(copy, to) + 1)
      assert(edit(documents.of(1).version, { { range = { start = from, ['end'] = to }, newText = new } }).applied)
      assert(copy == expected and written() == expected, vim.inspect({ step, before, from, to, new, copy, written() }))
    end
  ]]
  )
end

T['an edit for an older version, or a read-only buffer, is refused'] = function(world)
  world:edit('a.txt', 'one\ntwo\n')
  world:lua(STAND_IN)
  local start = { line = 0, character = 0 }
  local edits = { { range = { start = start, ['end'] = start }, newText = 'new\n' } }
  local answer = world:lua(
    [[local version = documents.of(1).version
      vim.cmd('normal! x')
      return edit(version, ...)]],
    edits
  )
  check.equal(answer, { applied = false, failureReason = 'the buffer has changed' })
  world:command('set readonly')
  answer = world:get('edit(documents.of(1).version, ...)', edits)
  check.equal(answer, { applied = false, failureReason = 'the buffer is read-only' })
  check.equal(world:text(), 'ne\ntwo')
end

T['a save never overwrites what another program wrote'] = function(world)
  world:edit('a.txt', 'one\n')
  world:lua(STAND_IN)
  world:type('A typed<Esc>')
  world:write('a.txt', 'from another program\n')
  world:lua([[require('pilcrow.editor.sync')({ save = { documents.of(1).uri } })]])
  check.equal({ world:text(), world:read('a.txt') }, { 'one typed', 'from another program\n' })
  world:expect_message('a.txt was not saved')
end

T['a buffer whose lines LSP would count differently is not sent'] = function(world)
  world:edit('a.txt', 'one\ntwo\n')
  world:lua(STAND_IN)
  world:type('i<C-v><CR><Esc>')
  world:expect('documents.of(1) == nil', true)
  check.equal(world:get('copy'), 'one\ntwo\n')
end

return T
