--- The one server process. It starts at the first request.
local config = require('pilcrow.config')
local diagnostics = require('pilcrow.editor.diagnostics')
local documents = require('pilcrow.editor.documents')
local secrets = require('pilcrow.editor.secrets')
local sync = require('pilcrow.editor.sync')

local M = {}

---@class pilcrow.Failure
---@field message string
---@field code? integer

---@alias pilcrow.Reply fun(failure: pilcrow.Failure?, result: any)

---@class pilcrow.Connection
---@field client? vim.lsp.Client Set once it is initialised.
---@field id? integer
---@field queue function[] What waits for that.
---@field replies table<pilcrow.Reply, true> Requests that have no answer yet.

---@type pilcrow.Connection?
local connection

--- Set by the session: what to do with an event, and when a server that was running has gone.
---@type { event: fun(event: pilcrow.Event), lost: fun(crashed: boolean) }
M.listener = nil

--- The workspace: the current directory when the server was first started.
---@type string?
M.root = nil

local capabilities = {
  general = { positionEncodings = { 'utf-8' } },
  workspace = { applyEdit = true, workspaceEdit = { documentChanges = true }, workspaceFolders = true },
  experimental = { pilcrow = { sync = true, diagnostics = true, navigation = true } },
}

---@param answer function
---@return lsp.Handler
local function handler(answer)
  return function(_, params)
    return answer(params)
  end
end

--- Fails whatever waits for a connection, and forgets it.
---@param ended pilcrow.Connection
---@param reason string
local function drop(ended, reason)
  connection = nil
  documents.stop()
  for reply in pairs(ended.replies) do
    reply({ message = reason })
  end
end

---@param started pilcrow.Connection
---@return vim.lsp.ClientConfig
local function client_config(started)
  return {
    name = 'pilcrow',
    cmd = config.options.cmd,
    root_dir = M.root,
    init_options = next(config.options.settings) and config.options.settings or nil,
    before_init = function(params)
      params.capabilities = capabilities
    end,
    handlers = {
      ['workspace/applyEdit'] = handler(require('pilcrow.editor.apply')),
      ['pilcrow/editor/sync'] = handler(sync),
      ['pilcrow/editor/diagnostics'] = handler(diagnostics.answer),
      ['pilcrow/editor/navigate'] = handler(require('pilcrow.editor.navigate')),
      ['pilcrow/event'] = function(_, event)
        if connection == started then
          -- Neovim does not watch files, and a command may have rewritten some.
          if event.changed then
            sync({ save = {} })
          end
          M.listener.event(event)
        end
      end,
    },
    on_init = function(client, result)
      local facts = vim.tbl_get(result, 'capabilities', 'experimental', 'pilcrow')
      if connection ~= started then
        return
      elseif not facts then
        return M.stop(('`%s` is not a pilcrow server'):format(table.concat(config.options.cmd, ' ')))
      end
      started.client = client
      secrets.learn(facts)
      documents.start(client)
      for _, waiting in ipairs(started.queue) do
        waiting()
      end
    end,
    on_exit = vim.schedule_wrap(function(code, signal)
      if connection == started and vim.v.exiting == vim.NIL then
        drop(started, 'the server stopped; see :checkhealth pilcrow')
        if started.client then
          M.listener.lost(code ~= 0 or (signal ~= 0 and signal ~= 15))
        end
      end
    end),
  }
end

--- Sends a request, after all pending changes. `reply` is called exactly once, even if the server dies.
---@param method string Without the `pilcrow/` prefix.
---@param params table
---@param reply pilcrow.Reply
function M.request(method, params, reply)
  if not connection then
    local program = config.options.cmd[1]
    if vim.fn.executable(program) == 0 then
      return reply({ message = ('cannot find `%s`: put it on PATH, or set `cmd`'):format(program) })
    end
    local started = { queue = {}, replies = {} }
    M.root = M.root or vim.fn.getcwd()
    started.id = vim.lsp.start(client_config(started), {
      attach = false,
      reuse_client = function()
        return false
      end,
    })
    if not started.id then
      return reply({ message = ('cannot start `%s`'):format(program) })
    end
    connection = started
  end

  local current = connection
  local function finish(failure, result)
    if current.replies[finish] then
      current.replies[finish] = nil
      reply(failure, result)
    end
  end
  local function send()
    documents.flush()
    current.client:request('pilcrow/' .. method, next(params) and params or vim.empty_dict(), finish)
  end
  current.replies[finish] = true
  if current.client then
    send()
  else
    table.insert(current.queue, send)
  end
end

--- Sends a notification, after all pending changes, if the server is running.
---@param method string Without the `pilcrow/` prefix.
---@param params table
function M.notify(method, params)
  if connection and connection.client then
    documents.flush()
    connection.client.rpc.notify('pilcrow/' .. method, next(params) and params or vim.empty_dict())
  end
end

--- Stops the server, and waits for it to let go of its sessions.
---@param reason string What open requests are told.
function M.stop(reason)
  if connection then
    local client = vim.lsp.get_client_by_id(connection.id)
    drop(connection, reason)
    if client then
      client:stop()
      if not vim.wait(2000, client.rpc.is_closing, 5) then
        client:stop(true)
      end
    end
  end
end

return M
