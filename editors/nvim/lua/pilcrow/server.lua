--- The one server process. It starts at the first request.
local config = require('pilcrow.config')
local diagnostics = require('pilcrow.editor.diagnostics')
local documents = require('pilcrow.editor.documents')
local message = require('pilcrow.message')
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
---@field queue fun(client: vim.lsp.Client)[] What waits for that.
---@field replies table<pilcrow.Reply, true> Requests that have no answer yet.

---@type pilcrow.Connection?
local connection

--- Set by the session: what to do with an event, and when a server that was running has gone.
---@type { event: fun(event: pilcrow.Event), lost: fun(crashed: boolean) }
M.listener = nil

--- The workspace's first folder: the current directory when the server was first started.
---@type string?
M.root = nil

--- The workspace's other folders, oldest first.
---@type string[]
M.folders = {}

local capabilities = {
  general = { positionEncodings = { 'utf-8' } },
  workspace = { applyEdit = true, workspaceEdit = { documentChanges = true }, workspaceFolders = true },
  experimental = { pilcrow = { sync = true, diagnostics = true, navigation = true } },
}

---@param path string
---@return lsp.WorkspaceFolder
local function folder(path)
  return { uri = vim.uri_from_fname(path), name = path }
end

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
    workspace_folders = vim.tbl_map(folder, { M.root, unpack(M.folders) }),
    init_options = next(config.options.settings) and config.options.settings or nil,
    before_init = function(params)
      params.capabilities = capabilities
    end,
    handlers = {
      ['workspace/applyEdit'] = handler(require('pilcrow.editor.apply')),
      ['pilcrow/editor/sync'] = handler(sync),
      ['pilcrow/editor/diagnostics'] = handler(diagnostics.answer),
      ['pilcrow/editor/navigate'] = handler(require('pilcrow.editor.navigate')),
      ['window/showMessage'] = function(_, params)
        message.warn(params.message)
      end,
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
      for _, send in ipairs(started.queue) do
        send(client)
      end
      started.queue = {}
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

--- Calls `send` once the server, if there is one, is initialised and has all pending changes.
---@param send fun(client: vim.lsp.Client)
local function when_ready(send)
  if connection and connection.client then
    documents.flush()
    send(connection.client)
  elseif connection then
    table.insert(connection.queue, send)
  end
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
  current.replies[finish] = true
  when_ready(function(client)
    client:request('pilcrow/' .. method, next(params) and params or vim.empty_dict(), finish)
  end)
end

--- Sends a notification, after all pending changes, if there is a server.
---@param method string
---@param params table
function M.notify(method, params)
  when_ready(function(client)
    client.rpc.notify(method, next(params) and params or vim.empty_dict())
  end)
end

--- Puts a folder in the workspace, or takes it out.
---@param path string
---@param wanted boolean
function M.set_folder(path, wanted)
  if path == (M.root or vim.fn.getcwd()) or vim.list_contains(M.folders, path) == wanted then
    return
  end
  M.folders = vim.tbl_filter(function(other)
    return other ~= path
  end, M.folders)
  M.folders[#M.folders + 1] = wanted and path or nil
  local event = { added = { wanted and folder(path) or nil }, removed = { not wanted and folder(path) or nil } }
  M.notify('workspace/didChangeWorkspaceFolders', { event = event })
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
