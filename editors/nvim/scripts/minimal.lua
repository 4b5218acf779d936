--- An init file with nothing but this plugin, on the checkout's debug build or PILCROW_BIN.
local plugin = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h')

vim.opt.runtimepath:append(plugin)
vim.cmd.helptags(vim.fn.fnameescape(plugin .. '/doc'))
require('pilcrow').setup({ cmd = { vim.env.PILCROW_BIN or plugin .. '/../../target/debug/pilcrow', 'serve' } })
