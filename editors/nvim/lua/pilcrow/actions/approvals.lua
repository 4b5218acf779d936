--- Answering approvals.
local buffer = require('pilcrow.chat.buffer')
local message = require('pilcrow.message')
local pick = require('pilcrow.actions.pick')
local server = require('pilcrow.server')
local session = require('pilcrow.session')
local window = require('pilcrow.chat.window')

local M = {}

---@param params pilcrow.AnswerParams
function M.send(params)
  server.request('approval/answer', params, function(failure, result) ---@param result pilcrow.AnswerResponse
    if failure then
      session.fail(failure.message)
    elseif result.conflicts[1] then
      message.warn(message.count(#result.conflicts, 'hunk') .. ' did not land; the text there stays as it is')
    end
  end)
end

--- Calls `reject` with the reason, after asking for one if there is none. Escape rejects nothing.
---@param reason string
---@param reject fun(reason: string?)
function M.with_reason(reason, reject)
  if reason ~= '' then
    return reject(reason)
  end
  vim.ui.input({ prompt = 'Reject, because: ' }, function(typed)
    if typed then
      reject(typed ~= '' and typed or nil)
    end
  end)
end

---@param approval pilcrow.Approval
---@param choice string
---@param reason string
local function decide(approval, choice, reason)
  local function send(feedback)
    M.send({
      approvalId = approval.approvalId,
      decision = choice == 'comment' and 'reject' or choice,
      feedback = feedback,
    })
  end
  if choice == 'comment' then
    return M.with_reason(reason, send)
  end
  send(reason ~= '' and reason or nil)
end

--- Answers the approval at the cursor, or else the oldest.
---@param call pilcrow.Call
function M.answer(call)
  local block = buffer.at_cursor()
  local approval = block and block.kind == 'approval' and block.event --[[@as pilcrow.Approval]]
    or session.current and session.current.approvals[1]
  if not approval then
    return message.show('nothing waits for an answer')
  elseif
    (call.choice == 'accept' or call.choice == 'always')
    and not approval.files
    and window.reveal(approval.approvalId)
  then
    return message.show('this is what waits; answer again to accept it')
  elseif call.choice then
    return decide(approval, call.choice, call.text)
  end
  -- A picker has room for one line, and the chat for all that is asked.
  window.open()
  window.reveal(approval.approvalId)
  vim.cmd.redraw()
  local labels = {
    accept = 'Accept',
    always = approval.always and 'Always: ' .. approval.always,
    reject = 'Reject',
    comment = 'Reject with a comment',
  }
  local choices = vim.tbl_filter(function(choice)
    return labels[choice] ~= nil
  end, { 'accept', 'always', 'reject', 'comment' })
  pick('approval', approval.command or approval.title, choices, function(choice)
    return labels[choice]
  end, function(choice)
    decide(approval, choice, '')
  end)
end

return M
