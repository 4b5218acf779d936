--- `pilcrow/editor/navigate`: puts the server's question to the other language servers.
local documents = require('pilcrow.editor.documents')
local wait = require('pilcrow.editor.wait')

local api = vim.api

local ATTACH_MS = 3000
local ANSWER_MS = 10000

local methods = {
  definition = 'textDocument/definition',
  references = 'textDocument/references',
  hover = 'textDocument/hover',
  symbols = 'textDocument/documentSymbol',
}

--- A document's buffer. A closed file is loaded, unlisted, since that is what makes its language server attach.
---@param uri string
---@param method string
---@return integer
local function load(uri, method)
  local document = documents.named(uri)
  local buf = document and document.buf or vim.uri_to_bufnr(uri)
  if not api.nvim_buf_is_loaded(buf) then
    -- Another editor's swap file is no reason to interrupt the user.
    vim.cmd('silent! call bufload(' .. buf .. ')')
    wait(ATTACH_MS, function()
      return #vim.lsp.get_clients({ bufnr = buf, method = method }) > 0
    end)
  end
  return buf
end

---@param params pilcrow.NavigateParams
---@param buf? integer
---@param client vim.lsp.Client
---@return table
local function question(params, buf, client)
  if not buf then
    return { query = params.query or '' }
  end
  local position = params.position
  if position then
    local line = api.nvim_buf_get_lines(buf, position.line, position.line + 1, false)[1] or ''
    local character = vim.str_utfindex(line, client.offset_encoding, position.character, false)
    position = { line = position.line, character = character }
  end
  return {
    textDocument = { uri = vim.uri_from_bufnr(buf) },
    position = position,
    context = params.kind == 'references' and { includeDeclaration = true } or nil,
  }
end

--- Flattens locations, links and symbols into `found`.
---@param items table[]
---@param uri? string The document that was asked about.
---@param found pilcrow.Location[]
---@return pilcrow.Location[] found
local function collect(items, uri, found)
  for _, item in ipairs(items) do
    local place = item.location or item
    found[#found + 1] = {
      uri = place.targetUri or place.uri or assert(uri),
      range = place.targetSelectionRange or place.selectionRange or place.range,
      name = item.name and ('%s %s'):format(vim.lsp.protocol.SymbolKind[item.kind] or 'Symbol', item.name),
    }
    collect(type(item.children) == 'table' and item.children or {}, uri, found)
  end
  return found
end

--- A language server's answer as locations whose columns count bytes.
---@param result table
---@param uri? string
---@param encoding 'utf-8'|'utf-16'|'utf-32'
---@return pilcrow.Location[]
local function locations(result, uri, encoding)
  -- A workspace symbol may come without a range.
  local found = vim.tbl_filter(function(location)
    return location.range ~= nil
  end, collect(vim.islist(result) and result or { result }, uri, {}))
  return vim.tbl_map(function(item)
    local start = { line = item.lnum - 1, character = item.col - 1 }
    local finish = { line = item.end_lnum - 1, character = item.end_col - 1 }
    return { uri = item.user_data.uri, range = { start = start, ['end'] = finish }, name = item.user_data.name }
  end, vim.lsp.util.locations_to_items(found, encoding))
end

---@param params pilcrow.NavigateParams
---@return pilcrow.NavigateResponse?
---@return lsp.ResponseError?
return function(params)
  local method = params.uri and methods[params.kind] or 'workspace/symbol'
  local buf = params.uri and load(params.uri, method)
  local clients = vim.lsp.get_clients({ bufnr = buf, method = method })
  local problem = #clients == 0 and ('no language server in the editor offers %s here'):format(params.kind) or nil

  local answers, waiting = {}, #clients
  for index, client in ipairs(clients) do
    client:request(method, question(params, buf, client), function(failure, result)
      answers[index], waiting = result, waiting - 1
      problem = failure and ('%s: %s'):format(client.name, failure.message) or problem
    end, buf)
  end
  local answered = wait(ANSWER_MS, function()
    return waiting == 0
  end)
  problem = not answered and 'a language server in the editor did not answer in time' or problem
  if problem and not next(answers) then
    return nil, vim.lsp.rpc_response_error(vim.lsp.protocol.ErrorCodes.InternalError, problem)
  end

  local found, hover = {}, {}
  for index, result in pairs(answers) do
    if params.kind == 'hover' then
      vim.list_extend(hover, vim.lsp.util.convert_input_to_markdown_lines(result.contents))
    else
      vim.list_extend(found, locations(result, params.uri, clients[index].offset_encoding))
    end
  end
  return { locations = found, text = #hover > 0 and table.concat(hover, '\n') or nil }
end
