local check = require('support.check')

local T = {}

local LOADED = [[vim.tbl_filter(function(name) return name:find('^pilcrow') end, vim.tbl_keys(package.loaded))]]

--- The first Lua block under a heading of the manual, so that what is tested is what users are told.
local function documented(world, heading)
  local manual = table.concat(vim.fn.readfile(world.plugin .. '/../../docs/neovim.md'), '\n')
  return assert(manual:match('\n#+ ' .. vim.pesc(heading) .. '\n.-```lua\n(.-)```'))
end

--- Commits the plugin to a repository with the layout of this one, and returns its path.
local function publish(world)
  local repository = world.folder .. '/pilcrow'
  vim.fn.mkdir(repository .. '/editors', 'p')
  local script = [[cp -R "$0" editors/nvim && git init -q && git add . &&
    git -c user.name=test -c user.email=test@example.invalid commit -qm plugin]]
  local options = { cwd = repository, env = world.env, clear_env = true }
  check.equal(vim.system({ 'sh', '-c', script, world.plugin }, options):wait().code, 0)
  return repository
end

local function check_installed(world)
  world:turn('hello', 'Installed.')
  world:expect_chat('Installed.')
  world:command('help pilcrow')
  check.equal(world:get([[vim.fn.expand('%:t')]]), 'pilcrow.txt')
end

T['start-up loads nothing and takes no key'] = function(world)
  world:start()
  check.equal(world:get(LOADED), {})
  check.equal(world:get([[require('pilcrow').statusline()]]), '')
  check.equal(world:get(LOADED), { 'pilcrow' })
  for _, map in
    ipairs(world:get([[vim.tbl_map(function(map) return { map.lhs, map.rhs } end, vim.api.nvim_get_keymap(''))]]))
  do
    check.equal(vim.startswith(map[1], '<Plug>(pilcrow-'), (map[2] or ''):find('Pilcrow') ~= nil)
  end
end

T['sub-commands and their arguments complete'] = function(world)
  world:edit('notes.txt', '')
  local function complete(line)
    return world:get([[vim.fn.getcompletion(..., 'cmdline')]], line)
  end
  check.equal(complete('Pilcrow re'), { 'redo', 'reject', 'rename', 'restart', 'rewind' })
  check.equal(complete('1,1Pilcrow mode a'), { 'ask', 'auto' })
  check.equal(complete('Pilcrow add no'), { 'notes.txt' })
  world:write('my plans.txt', '')
  check.equal(complete('Pilcrow add my p'), { 'plans.txt' })
  check.equal(complete('Pilcrow ask re'), {})
end

T['a wrong command or option is named'] = function(world)
  world:start():command('Pilcrow acept')
  world:expect_message('unknown sub-command `acept`')
  world:command('Pilcrow accept everything')
  world:expect_message('`accept` takes one of file, all, not `everything`')
  local setup = [[select(2, pcall(require('pilcrow').setup, ...))]]
  check.holds(world:get(setup, { postion = 'left' }), 'unknown option `postion`')
  check.holds(world:get(setup, { cmd = 'pilcrow' }), '`cmd` must be a list of strings')
end

T['without the server, the prompt is kept and the fix is named'] = function(world)
  world:start():lua([[require('pilcrow').setup({ cmd = { 'no-such-program' } })]])
  world:type(':Pilcrow<CR>a long prompt<C-s>')
  world:expect_message('cannot find `no-such-program`')
  world:expect_text('a long prompt')

  world:lua([[require('pilcrow').setup({ cmd = { 'sh', '-c', 'exit 3' } })]])
  world:type('<C-s>')
  world:expect_message('the server stopped')
  world:expect_text('a long prompt')

  world:lua([[require('pilcrow').setup({ settings = { mode = 'plan' } })]])
  world.model:will('At last.')
  world:type('<C-s>')
  world:expect_chat('At last.')
  check.equal(world:get([[require('pilcrow').status().mode]]), 'plan')
end

T['broken settings are shown before the first prompt'] = function(world)
  world:write(world.home .. '/config.toml', 'mode = \n')
  world:start():command('Pilcrow')
  world:expect_chat('config.toml')
end

T['the health check reports the server and the model'] = function(world)
  world:write(world.home .. '/config.toml', 'max_stepz = 3\n')
  world:start():command('checkhealth pilcrow')
  check.eventually(function()
    check.holds(world:text(), 'Model: scripted, from openai-chat')
  end)
  check.holds(world:text(), 'max_stepz')
  check.lacks(world:text(), 'ERROR')
end

T['the help covers every sub-command, mapping, option and highlight'] = function(world)
  local help = table.concat(vim.fn.readfile(world.plugin .. '/doc/pilcrow.txt'), '\n')
  world:start()
  for _, name in ipairs(world:get([[vim.fn.getcompletion('Pilcrow ', 'cmdline')]])) do
    check.holds(help, ('*:Pilcrow-%s*'):format(name))
  end
  for _, name in ipairs(world:get([[vim.tbl_keys(require('pilcrow.config').options)]])) do
    check.holds(help, ('*pilcrow-option-%s*'):format(name))
  end
  for _, name in ipairs(world:get([[vim.fn.getcompletion('Pilcrow', 'highlight')]])) do
    check.holds(help, ('*hl-%s*'):format(name))
  end
  for name in world:get([[vim.fn.execute('map <Plug>(pilcrow')]]):gmatch('<Plug>%b()') do
    check.holds(help, name)
  end
end

T['the documented runtimepath lines install it'] = function(world)
  world:start((documented(world, 'From a checkout'):gsub('/path/to/pilcrow', publish(world))))
  check_installed(world)
end

T["the documented lazy.nvim spec's config function installs it from a clone"] = function(world)
  local spec = documented(world, 'With lazy.nvim'):gsub('/path/to/pilcrow', publish(world))
  -- Like lazy.nvim, this turns off Neovim's own loading of plugins.
  world:start(([[
    vim.o.loadplugins = false
    local spec, dir = (function() %s end)(), vim.env.HOME .. '/lazy/pilcrow'
    vim.fn.system({ 'git', 'clone', spec.url, dir })
    spec.config({ dir = dir })
  ]]):format(spec))
  check_installed(world)
end

if vim.fn.has('nvim-0.12') == 1 then
  T['the documented vim.pack lines install it'] = function(world)
    local lines = documented(world, 'With vim.pack'):gsub('/path/to/pilcrow', publish(world))
    world:start('vim.fn.confirm = function() return 1 end\n' .. lines)
    check_installed(world)
    world:quit()
    check_installed(world:start(lines))
  end
end

T['stock Neovim with the documented lines accepts an edit into unsaved text'] = function(world)
  world:write('a.txt', 'old\nsaved\n')
  world:start(documented(world, 'Without the plugin'))
  check.equal(world:get([[vim.fn.exists(':Pilcrow')]]), 0)
  world.model:will(
    { tool = 'read_file', arguments = { path = 'a.txt' } },
    { tool = 'edit_file', arguments = { path = 'a.txt', old_text = 'old', new_text = 'new' } },
    'Done.'
  )
  world:command('edit a.txt')
  world:expect('#vim.lsp.get_clients({ bufnr = 0 })', 1)
  world:type('GA and typed<Esc>:Ask renew it<CR>')
  world:pick('accept')
  world:expect_text('new\nsaved and typed')
  check.holds(world.model:heard('tool'), 'saved and typed')
  check.equal(world:read('a.txt'), 'old\nsaved\n')
end

return T
