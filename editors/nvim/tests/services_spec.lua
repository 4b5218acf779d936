--- What the agent learns from a real second language server.
local check = require('support.check')

local T = {}

local LIBRARY =
  '---Adds one.\n---@param n integer\nlocal function grow(n)\n  return n + 1\nend\nreturn { grow = grow }\n'
local MAIN = "local lib = require('lib')\nprint('😀😀', lib.grow(1), already_missing)\n"

local function start(world)
  world:write('lib.lua', LIBRARY)
  world:write('main.lua', MAIN)
  world:start():lua(
    [[local home, root = ...
      vim.lsp.config('lua', {
        cmd = { 'lua-language-server', '--logpath', home .. '/log', '--metapath', home .. '/meta' },
        filetypes = { 'lua' },
        root_dir = root,
      })
      vim.lsp.enable('lua')]],
    world.home,
    world.root
  )
  world:command('edit main.lua')
  world:expect('#vim.diagnostic.get(0)', 1)
end

T['an error that an edit makes reaches the model'] = function(world)
  start(world)
  world:propose('edit_file', { path = 'main.lua', old_text = 'grow(1)', new_text = 'grow(1 +)' })
  world:command('Pilcrow accept all')
  world:finish()
  check.holds(world.model:heard('tool'), 'main.lua:2: error: ')
  check.lacks(world.model:heard('tool'), 'Undefined global')

  world:turn('list', { tool = 'diagnostics', arguments = { path = 'main.lua' } }, 'Listed.')
  check.holds(world.model:heard('tool'), 'Undefined global `already_missing`')
end

T['the errors that are already in a file just opened are waited for'] = function(world)
  start(world)
  world:turn('start', 'Started.')
  world:write('late.lua', 'print(never_defined)\n')
  world:lua([[
    vim.cmd.edit('late.lua')
    assert(vim.wait(20000, function() return vim.lsp.get_clients({ bufnr = 0 })[1] ~= nil end, 1))
    coroutine.wrap(function()
      seen.found = require('pilcrow.editor.diagnostics').answer({ uris = { vim.uri_from_bufnr(0) }, firstWaitMs = 20000 })
    end)()
  ]])
  world:expect([[vim.tbl_get(seen, 'found', 'diagnostics', 1, 'message')]], 'Undefined global `never_defined`.')
end

T['fix sends the diagnostic at the cursor'] = function(world)
  start(world)
  world:command('Pilcrow fix')
  world:expect_message('there is no diagnostic here')
  world.model:will('Fixed.')
  world:type('j<Plug>(pilcrow-fix)')
  world:finish()
  check.holds(world.model:heard('user'), 'Undefined global `already_missing`')
end

T['the model navigates through the other language server'] = function(world)
  start(world)
  local function navigate(arguments)
    world:turn('look', { tool = 'navigate', arguments = arguments }, 'Found.')
    local messages = world.model.requests[#world.model.requests].messages
    return messages[#messages].content
  end
  check.holds(navigate({ kind = 'definition', path = 'main.lua', line = 2, symbol = 'grow' }), 'lib.lua:3')
  check.holds(navigate({ kind = 'hover', path = 'main.lua', line = 2, symbol = 'grow' }), 'Adds one.')
  check.holds(navigate({ kind = 'references', path = 'lib.lua', line = 3, symbol = 'n)' }), 'lib.lua:4')
  check.holds(navigate({ kind = 'symbols', path = 'lib.lua' }), 'Function grow')
  check.holds(navigate({ kind = 'symbols', symbol = 'grow' }), 'lib.lua:3')
end

T['with no other language server, the model is told so'] = function(world)
  world:edit('a.txt', 'word\n')
  world:turn('look', { tool = 'navigate', arguments = { kind = 'symbols', path = 'a.txt' } }, 'None.')
  check.holds(world.model:heard('tool'), 'no language server')
end

return T
