--- The highlight groups, which follow the colour scheme unless the user sets them.
local links = {
  PilcrowAddSign = 'Added',
  PilcrowDeleteSign = 'Removed',
  PilcrowConflict = 'DiagnosticWarn',
  PilcrowPrompt = 'CursorLine',
  PilcrowAccent = 'Function',
  PilcrowDim = 'Comment',
  PilcrowOk = 'DiagnosticOk',
  PilcrowWaiting = 'DiagnosticWarn',
  PilcrowError = 'DiagnosticError',
  PilcrowCommand = 'Special',
}

--- Diff groups often set a foreground, which would hide the syntax colours, and DiffDelete often has no background.
--- So these are mixed from a foreground and the editor's background: the source, its share, and a terminal colour.
local tints = {
  PilcrowAdd = { 'Added', 0.16, { dark = 22, light = 194 } },
  PilcrowAddWord = { 'Added', 0.36, { dark = 28, light = 157 } },
  PilcrowDelete = { 'Removed', 0.16, { dark = 52, light = 224 } },
  PilcrowDeleteWord = { 'Removed', 0.36, { dark = 88, light = 217 } },
}

---@param colour integer
---@param background integer
---@param share number
---@return integer
local function mix(colour, background, share)
  local mixed = 0
  for _, unit in ipairs({ 0x10000, 0x100, 1 }) do
    local front, back = math.floor(colour / unit) % 256, math.floor(background / unit) % 256
    mixed = mixed + math.floor(front * share + back * (1 - share)) * unit
  end
  return mixed
end

local function define()
  for name, link in pairs(links) do
    vim.api.nvim_set_hl(0, name, { link = link, default = true })
  end
  local background = vim.api.nvim_get_hl(0, { name = 'Normal', link = false }).bg
    or (vim.o.background == 'dark' and 0x000000 or 0xffffff)
  for name, tint in pairs(tints) do
    local colour = vim.api.nvim_get_hl(0, { name = tint[1], link = false }).fg or 0x808080
    local bg = mix(colour, background, tint[2])
    -- Without 'termguicolors' the text is in the terminal's own colour, and 'background' may be wrong about that.
    local ctermfg = vim.o.background == 'dark' and 231 or 16
    vim.api.nvim_set_hl(0, name, { bg = bg, ctermbg = tint[3][vim.o.background], ctermfg = ctermfg, default = true })
  end
end

define()
vim.api.nvim_create_autocmd('ColorScheme', {
  group = vim.api.nvim_create_augroup('pilcrow.highlights', {}),
  callback = define,
})
