--- Tells the user, and the user's autocommands, what the session does.
local config = require('pilcrow.config')
local message = require('pilcrow.message')
local session = require('pilcrow.session')
local status = require('pilcrow.status')
local window = require('pilcrow.chat.window')

--- The approvals that have been announced. Each is sent again whenever its hunks move.
---@type table<string, true>
local announced = {}

local patterns = {
  turnStarted = 'PilcrowTurnStarted',
  turnEnded = 'PilcrowTurnEnded',
  approval = 'PilcrowApproval',
  job = 'PilcrowJob',
}

--- The events that change what `status` reports.
local changes_status = vim.tbl_extend('force', patterns, { state = true, approvalClosed = true })

---@param pattern string
---@param data any
local function fire(pattern, data)
  vim.api.nvim_exec_autocmds('User', { pattern = pattern, data = data, modeline = false })
end

local function status_changed()
  fire('PilcrowStatus', status.get())
  vim.cmd.redrawstatus({ bang = true })
end

--- False for an approval that was only sent again.
---@param event pilcrow.Event
local function is_news(event)
  local repeated = event.type == 'approval' and announced[event.approvalId]
  if event.approvalId then
    announced[event.approvalId] = event.type == 'approval' or nil
  end
  return not repeated
end

---@param event pilcrow.Event
---@param prefix string
local function notify(event, prefix)
  if not config.options.notify then
    return
  elseif event.type == 'approval' then
    message.warn(('%swaiting: %s'):format(prefix, event.command or event.title))
  elseif event.type == 'turnEnded' and event.reason == 'done' then
    local changed = event.changed and ', changed ' .. table.concat(event.changed, ', ') or ''
    message.show(prefix .. 'done' .. changed)
  elseif event.type == 'turnEnded' and event.reason ~= 'cancelled' then
    message.warn(('%sstopped: %s'):format(prefix, event.message or event.reason))
  end
end

session.listen({
  opened = status_changed,
  event = function(event)
    if changes_status[event.type] and is_news(event) then
      if patterns[event.type] then
        fire(patterns[event.type], event)
      end
      status_changed()
      if not window.is_visible() then
        notify(event, '')
      end
    end
  end,
  elsewhere = function(event)
    if is_news(event) then
      notify(event, 'another session is ')
    end
  end,
  failed = function(problem)
    message.show(problem, vim.log.levels.ERROR)
  end,
})
