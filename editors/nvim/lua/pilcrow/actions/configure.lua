--- The session's model, mode and thinking level.
local message = require('pilcrow.message')
local pick = require('pilcrow.actions.pick')
local session = require('pilcrow.session')
local status = require('pilcrow.status')
local window = require('pilcrow.chat.window')

local M = {}

M.choices = {
  mode = { 'plan', 'ask', 'auto' },
  thinking = { 'unset', 'off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max' },
}

local descriptions = {
  plan = 'only reads and searches',
  ask = 'edits and commands wait for you',
  auto = 'edits land at once, and commands run in the sandbox',
  unset = "the provider's default",
}

---@param change table
local function configure(change)
  session.request('session/configure', change, function()
    if not window.is_visible() then
      message.show(status.setup())
    end
  end)
end

---@param key 'mode'|'thinking'
---@return fun(call: pilcrow.Call)
local function chooser(key)
  return function(call)
    if call.choice then
      return configure({ [key] = call.choice })
    end
    pick(key, key == 'mode' and 'Mode' or 'Thinking level', M.choices[key], function(choice)
      return descriptions[choice] and ('%s: %s'):format(choice, descriptions[choice]) or choice
    end, function(choice)
      configure({ [key] = choice })
    end)
  end
end

M.mode = chooser('mode')
M.thinking = chooser('thinking')

---@param call pilcrow.Call
function M.model(call)
  if call.text ~= '' then
    return configure({ model = call.text })
  end
  session.request('model/list', {}, function(result) ---@param result pilcrow.ModelListResponse
    if not result.models[1] and result.problems[1] then
      return session.fail(table.concat(result.problems, '\n'))
    end
    pick('model', 'Model', result.models, function(info)
      local prices = info.inputPrice
        and info.outputPrice
        and (', $%g in, $%g out'):format(info.inputPrice, info.outputPrice)
      return ('%s (%s%s)'):format(info.model, info.provider, prices or '')
    end, function(info)
      configure({ provider = info.provider, model = info.model })
    end)
  end)
end

return M
