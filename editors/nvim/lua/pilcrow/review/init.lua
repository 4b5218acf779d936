--- Keeps the marks, previews and quickfix list in step with what is under review.
local marks = require('pilcrow.review.marks')
local places = require('pilcrow.review.places')
local preview = require('pilcrow.review.preview')
local session = require('pilcrow.session')
local state = require('pilcrow.review.state')

local M = {}

local api = vim.api

--- Whether the autocommands exist. They do only while there is something to review.
local watching = false

local function watch()
  local group = api.nvim_create_augroup('pilcrow.review', {})
  api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufUnload' }, {
    group = group,
    callback = function(event)
      marks.clear(event.buf)
      vim.schedule(marks.update)
    end,
  })
  api.nvim_create_autocmd(
    'ModeChanged',
    { group = group, pattern = '[iR]*:n*', callback = vim.schedule_wrap(preview.update) }
  )
  api.nvim_create_autocmd({ 'WinScrolled', 'WinResized', 'BufWinEnter' }, {
    group = group,
    callback = function()
      for _, win in ipairs(api.nvim_tabpage_list_wins(0)) do
        marks.decorate(api.nvim_win_get_buf(win))
      end
    end,
  })
end

function M.update()
  marks.update()
  preview.update()
  places.update_quickfix()
  local wanted = state.all()[1] ~= nil
  if wanted and not watching then
    watch()
  elseif watching and not wanted then
    api.nvim_del_augroup_by_name('pilcrow.review')
  end
  watching = wanted
end

--- Puts a finished turn's changes under review, or fetches them again.
---@param turn string
---@param done? function
function M.load(turn, done)
  session.request('turn/changes', { turnId = turn }, function(result) ---@param result pilcrow.ChangesResponse
    local kept = not done and state.finished and state.finished.kept or {}
    state.finished = (done or state.finished) and { turn = turn, files = result.files, kept = kept } or nil
    M.update()
    if done then
      done()
    end
  end)
end

--- Ends the review of a finished turn.
function M.dismiss()
  state.finished = nil
  M.update()
end

session.listen({
  opened = M.dismiss,
  event = function(event)
    if event.type == 'turnStarted' and state.finished then
      M.dismiss()
    elseif event.type == 'approval' or event.type == 'approvalClosed' then
      M.update()
    elseif event.type == 'undone' and state.finished then
      M.load(state.finished.turn)
    end
  end,
})

return M
