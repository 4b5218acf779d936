--- Deciding hunks. Of a finished turn, to accept is to keep and to reject is to undo.
local approvals = require('pilcrow.actions.approvals')
local buffer = require('pilcrow.chat.buffer')
local message = require('pilcrow.message')
local places = require('pilcrow.review.places')
local preview = require('pilcrow.review.preview')
local review = require('pilcrow.review')
local session = require('pilcrow.session')
local state = require('pilcrow.review.state')

local M = {}

---@class pilcrow.Chosen
---@field approval? string
---@field turn? string
---@field hunks string[]

--- The latest undo of this session, for `redo`.
---@type string?
local last_undo

---@param event pilcrow.Event
local function note_undo(event)
  if event.type == 'undone' then
    -- A redo is an undo of the undo.
    last_undo = event.undoneTurnId ~= last_undo and event.undoId or nil
  end
end

session.listen({
  opened = function(response)
    last_undo = nil
    vim.iter(response.history):each(note_undo)
  end,
  event = note_undo,
})

--- The hunks that a command means, by approval. It says so if there are none.
---@param call pilcrow.Call
---@return table<string, pilcrow.Chosen>
local function choose(call)
  local chosen, seen = {}, {}
  ---@param source pilcrow.Review
  ---@param hunk pilcrow.Hunk
  local function add(source, hunk)
    local key = source.approval or source.turn or ''
    chosen[key] = chosen[key] or { approval = source.approval, turn = source.turn, hunks = {} }
    -- The two halves of a move share an id.
    if not seen[key .. hunk.id] then
      seen[key .. hunk.id] = true
      table.insert(chosen[key].hunks, hunk.id)
    end
  end

  local here, hunks = places.here()
  local lines = call.lines or { first = vim.fn.line('.'), last = vim.fn.line('.') }
  if call.choice then
    for _, source in ipairs(call.choice == 'all' and state.all() or { here }) do
      for _, hunk in ipairs(source.file.hunks) do
        add(source, hunk)
      end
    end
  elseif here then
    for _, place in ipairs(hunks) do
      if place.first <= lines.last and place.last >= lines.first then
        add(here, place.hunk)
      end
    end
  end
  if not next(chosen) then
    message.show(state.all()[1] and 'there is no hunk here; :Pilcrow next finds one' or 'there is nothing to review')
  end
  return chosen
end

---@param turn string
---@param hunks? string[]
local function undo(turn, hunks)
  session.request('turn/undo', { turnId = turn, hunks = hunks }, function(result) ---@param result pilcrow.UndoResponse
    if result.conflicts[1] then
      message.warn(('kept %s that you have changed since'):format(message.count(#result.conflicts, 'hunk')))
    end
  end)
end

---@param call pilcrow.Call
function M.accept(call)
  for _, chosen in pairs(choose(call)) do
    if chosen.approval then
      approvals.send({ approvalId = chosen.approval, decision = 'accept', hunks = chosen.hunks })
    else
      for _, id in ipairs(chosen.hunks) do
        state.finished.kept[id] = true
      end
      review.update()
    end
  end
end

---@param all table<string, pilcrow.Chosen>
---@param reason? string
local function reject(all, reason)
  for _, chosen in pairs(all) do
    if chosen.approval then
      approvals.send({ approvalId = chosen.approval, decision = 'reject', hunks = chosen.hunks, feedback = reason })
    else
      undo(chosen.turn, chosen.hunks)
    end
  end
end

---@param call pilcrow.Call
function M.reject(call)
  reject(choose(call))
end

---@param call pilcrow.Call
function M.comment(call)
  local chosen = choose(call)
  local _, first = next(chosen)
  if first and first.turn then
    message.show('these changes have landed: reject them, and say why in the chat')
  elseif first then
    approvals.with_reason(call.text, function(reason)
      reject(chosen, reason)
    end)
  end
end

function M.diff()
  if not places.here() then
    places.jump(1)
  end
  local here = places.here()
  if here and not state.is_absent(here) then
    preview.toggle_diff(here)
  end
end

--- The turn that a command means: the one at the cursor in the chat, or the latest that changed files.
---@return string?
local function chosen_turn()
  local block, finished = buffer.at_cursor(), buffer.find('changes')
  for index = #finished, 1, -1 do
    local turn = finished[index].event.turnId
    if not block or not block.event.turnId or block.event.turnId == turn then
      return turn
    end
  end
  message.show(block and finished[1] and 'the turn at the cursor changed no files' or 'no turn has changed files')
end

function M.changes()
  local turn = chosen_turn()
  if turn then
    review.load(turn, function()
      if state.all()[1] then
        places.show(state.all()[1])
      else
        message.show('nothing is left of what that turn changed')
      end
    end)
  end
end

function M.undo()
  local turn = not buffer.at_cursor() and state.finished and state.finished.turn or chosen_turn()
  if turn then
    undo(turn)
  end
end

function M.redo()
  if not last_undo then
    return message.show('there is no undo to take back')
  end
  undo(last_undo)
end

return M
