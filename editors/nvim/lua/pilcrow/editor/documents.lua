--- Keeps the server's copy of each ordinary buffer equal to the buffer.
---
--- The buffers are not attached with `vim.lsp.buf_attach_client`. Its tracker misses a change of 'fileformat' or
--- 'endofline', reports `:write other` as a save, and walks the whole file at each change. Attaching would also run
--- the user's LspAttach set-up in buffers that have no language server.
local secrets = require('pilcrow.editor.secrets')
local text = require('pilcrow.editor.text')

local M = {}

local api = vim.api

--- The server refuses larger files, so they are not worth sending.
local MAX_BYTES = 64 * 1024 * 1024

---@class pilcrow.Document
---@field buf integer
---@field uri string
---@field version integer
---@field changes? { range?: pilcrow.Range, text: string }[] What is not sent yet; nil if the whole text must go.
---@field lines integer The line count once `changes` are applied.
---@field format string The line end and the final newline, as last sent.
---@field stamp? string The file as it was when last read or written.

---@type table<integer, pilcrow.Document>
local documents = {}
---@type table<string, pilcrow.Document>
local by_uri = {}
---@type table<pilcrow.Document, true>
local changed = {}
---@type fun(method: string, params: table)
local notify
--- Shared by all documents, so that one that is opened again never repeats a version.
local version = 0

local function next_version()
  version = version + 1
  return version
end

---@param buf integer
local function format_of(buf)
  return vim.bo[buf].fileformat .. tostring(vim.bo[buf].endofline)
end

---@param buf integer
local function is_too_large(buf)
  return api.nvim_buf_get_offset(buf, api.nvim_buf_line_count(buf)) > MAX_BYTES
end

--- Tells one state of a buffer's file from another. Nil if there is no file.
---@param buf integer
---@return string?
function M.stamp(buf)
  local stat = vim.uv.fs_stat(api.nvim_buf_get_name(buf))
  return stat and ('%d %d %d'):format(stat.mtime.sec, stat.mtime.nsec, stat.size)
end

---@param buf integer
local function close(buf)
  local document = documents[buf]
  if document then
    documents[buf], by_uri[document.uri], changed[document] = nil, nil, nil
    notify('textDocument/didClose', { textDocument = { uri = document.uri } })
  end
end

---@param document pilcrow.Document
local function send(document)
  local buf, changes = document.buf, document.changes
  changed[document] = nil
  if is_too_large(buf) then
    return close(buf)
  elseif not changes or document.lines ~= api.nvim_buf_line_count(buf) or document.format ~= format_of(buf) then
    changes = { { text = text.whole(buf) } }
  elseif #changes == 0 then
    return
  end
  for _, change in ipairs(changes) do
    if text.has_stray_break(buf, change.text) then
      return close(buf)
    end
  end
  document.changes, document.lines, document.format = {}, api.nvim_buf_line_count(buf), format_of(buf)
  document.version = next_version()
  notify('textDocument/didChange', {
    textDocument = { uri = document.uri, version = document.version },
    contentChanges = changes,
  })
end

--- Sends every change that is still pending.
function M.flush()
  for document in pairs(changed) do
    send(document)
  end
end

---@param document pilcrow.Document
local function touch(document)
  if not next(changed) then
    vim.schedule(M.flush)
  end
  changed[document] = true
end

--- Notes that the lines from `first` up to `last` now end at `new_last`.
---@param document pilcrow.Document
---@param first integer
---@param last integer
---@param new_last integer
local function record(document, first, last, new_last)
  local before = document.lines
  document.lines = before + new_last - last
  if before <= 1 or document.lines <= 1 or document.format ~= format_of(document.buf) then
    -- An empty buffer still has a line, so ranges cannot be trusted here.
    document.changes = nil
  elseif document.changes then
    if last == before and not vim.bo[document.buf].endofline then
      -- With no final newline, another last line changes how the line before it ends.
      first = math.max(first - 1, 0)
    end
    local new_text = first < new_last and text.slice(document.buf, first, new_last) or ''
    table.insert(document.changes, { range = text.range(first, last), text = new_text })
  end
  touch(document)
end

--- Tells the server that a buffer equals its file.
---@param document pilcrow.Document
function M.saved(document)
  send(document)
  if documents[document.buf] == document then
    document.stamp = M.stamp(document.buf)
    notify('textDocument/didSave', { textDocument = { uri = document.uri } })
  end
end

---@param buf integer
---@return boolean
local function is_ordinary(buf)
  local name = api.nvim_buf_get_name(buf)
  return api.nvim_buf_is_loaded(buf)
    and vim.bo[buf].buftype == ''
    and not vim.bo[buf].binary
    and (name == '' and vim.bo[buf].buflisted or vim.startswith(name, '/') and vim.fn.isdirectory(name) == 0)
    and not is_too_large(buf)
    and not secrets.contains(name)
end

---@param buf integer
---@return string
local function uri_of(buf)
  return api.nvim_buf_get_name(buf) == '' and 'untitled:' .. buf or vim.uri_from_bufnr(buf)
end

---@param buf integer
local function open(buf)
  local whole = text.whole(buf)
  if text.has_stray_break(buf, whole) then
    return
  end
  ---@type pilcrow.Document
  local document = {
    buf = buf,
    uri = uri_of(buf),
    version = next_version(),
    changes = {},
    lines = api.nvim_buf_line_count(buf),
    format = format_of(buf),
    stamp = M.stamp(buf),
  }
  documents[buf], by_uri[document.uri] = document, document

  -- LSP has no dirty flag, and the server cannot compare a file in another encoding. So unsaved text goes as a change.
  local unsaved = vim.bo[buf].modified
  notify('textDocument/didOpen', {
    textDocument = {
      uri = document.uri,
      languageId = vim.bo[buf].filetype,
      version = document.version,
      text = unsaved and '' or whole,
    },
  })
  if unsaved then
    document.changes = nil
    send(document)
  end

  api.nvim_buf_attach(buf, false, {
    on_lines = function(_, _, _, first, last, new_last)
      if documents[buf] ~= document then
        return true
      end
      record(document, first, last, new_last)
    end,
    on_reload = function()
      if documents[buf] == document then
        document.changes = nil
        M.saved(document)
      end
    end,
    on_detach = function()
      if documents[buf] == document then
        close(buf)
      end
    end,
  })
end

--- Opens or closes a buffer's document, to match what the buffer is now.
---@param buf integer
local function reconsider(buf)
  local wanted = api.nvim_buf_is_valid(buf) and is_ordinary(buf)
  if documents[buf] and not (wanted and documents[buf].uri == uri_of(buf)) then
    close(buf)
  end
  if wanted and not documents[buf] then
    open(buf)
  end
end

--- Sends every ordinary buffer to a server that has just started, and follows them from now on.
---@param client vim.lsp.Client
function M.start(client)
  -- Client:notify would copy each text into an LspNotify event, for handlers that expect an attached buffer.
  notify = client.rpc.notify
  local group = api.nvim_create_augroup('pilcrow.documents', {})
  api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufFilePost', 'BufEnter', 'BufWritePost', 'TermOpen' }, {
    group = group,
    -- Later, because a plugin sets 'buftype' only after it has made its buffer.
    callback = function(event)
      vim.schedule(function()
        if not client:is_stopped() then
          reconsider(event.buf)
        end
      end)
    end,
  })
  api.nvim_create_autocmd('BufWritePost', {
    group = group,
    callback = function(event)
      local document, options = documents[event.buf], vim.bo[event.buf]
      if document and vim.uri_from_fname(event.match) == document.uri then
        -- The write added a final newline, and Neovim leaves the option as it was.
        options.endofline = options.endofline or options.fixendofline
        M.saved(document)
      end
    end,
  })
  api.nvim_create_autocmd('OptionSet', {
    group = group,
    pattern = { 'fileformat', 'endofline' },
    callback = function()
      local document = documents[api.nvim_get_current_buf()]
      if document then
        touch(document)
      end
    end,
  })
  vim.iter(api.nvim_list_bufs()):each(reconsider)
end

--- Forgets every document, because the server has gone.
function M.stop()
  api.nvim_create_augroup('pilcrow.documents', {})
  documents, by_uri, changed = {}, {}, {}
end

--- A buffer's document, unless the buffer is kept from the server.
---@param buf integer
---@return pilcrow.Document?
function M.of(buf)
  return documents[buf]
end

---@param uri string
---@return pilcrow.Document?
function M.named(uri)
  return by_uri[uri]
end

return M
