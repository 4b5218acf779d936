--- Plays a short session in a real terminal, and saves pictures of it in the folder named by the first argument.
package.path = vim.fs.dirname(vim.fs.abspath(arg[0])) .. '/?.lua;' .. package.path

local World = require('support.world')

local BEFORE = [[
local M = {}

--- The price of a basket, in cents.
function M.total(items, discount)
  local sum = 0
  for index = 1, #items - 1 do
    sum = sum + items[index].price
  end
  return sum - sum * discount
end

--- A price as it is printed on a receipt.
function M.format(cents)
  return string.format('$%d', cents / 100)
end

return M
]]

local AFTER = BEFORE:gsub('#items %- 1', '#items'):gsub('%]%.price', '].price * items[index].quantity'):gsub(
  '  return string[^\n]*',
  "  local dollars = math.floor(cents / 100)\n  return ('$%%d.%%02d'):format(dollars, cents %% 100)"
)

local function todo(...)
  local items = {}
  for index, text in ipairs({ 'Fix the total and the receipt', 'Run the tests' }) do
    items[index] = { text = text, status = select(index, ...) }
  end
  return { tool = 'todo', arguments = { items = items } }
end

local world = World.new()

local function shoot(name)
  -- No event says that the terminal has finished painting.
  vim.wait(800)
  local path = ('PNG8:%s/neovim-%s.png'):format(arg[1], name)
  assert(
    vim.system({ 'import', '-window', 'root', '-trim', '-strip', '+dither', '-colors', '64', path }):wait().code == 0
  )
end

local function play()
  world:edit('basket.lua', BEFORE)
  world:command('set number termguicolors signcolumn=yes noshowmode noruler background=dark laststatus=3')
  world:command([[let &statusline = " %t %m%=%{v:lua.require'pilcrow'.statusline()} "]])
  local terminal = { 'xterm', '-geometry', '132x32+0+0', '-fa', 'DejaVu Sans Mono', '-fs', '10', '-b', '0', '-e' }
  vim.list_extend(terminal, { vim.v.progpath, '--remote-ui', '--server', world.socket })
  world.screen = vim.fn.jobstart(terminal, { env = { LANG = 'C.UTF-8' } })
  world:expect('#vim.api.nvim_list_uis()', 1)

  world.model:will(
    { thinking = 'The loop looks wrong.\nRead the file.', tool = 'read_file', arguments = { path = 'basket.lua' } },
    vim.tbl_extend('error', todo('active', 'pending'), {
      text = 'There are **three faults** in `basket.lua`:\n\n1. The loop skips the last item.\n'
        .. '2. It ignores `quantity`.\n3. `format` drops the cents.',
    }),
    { tool = 'write_file', arguments = { path = 'basket.lua', content = AFTER } },
    todo('done', 'active'),
    {
      text = 'A basket now adds up:\n\n```lua\nM.format(M.total(basket, 0)) --> $12.50\n```',
      tool = 'run_command',
      arguments = { command = 'busted spec/basket_spec.lua' },
    }
  )
  world:type(':Pilcrow<CR>Receipts show the wrong total. Fix it.<C-s><Esc>')
  world:expect_approval()
  world:type(']h:echo<CR>')
  shoot('review')

  world:type(':Pilcrow close<CR>:Pilcrow diff<CR>:echo<CR>')
  shoot('diff')

  world:type(':Pilcrow accept all<CR>:set background=light<CR>:colorscheme default<CR>:Pilcrow open<CR>')
  world:expect_chat('$ busted')
  world:type('<Esc>:echo<CR>ialso check @bas')
  shoot('approval')
end

local ok, problem = xpcall(play, debug.traceback)
world:destroy()
assert(ok, problem)
