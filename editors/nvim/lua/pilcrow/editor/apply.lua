--- `workspace/applyEdit`. Neovim's own handler skips a stale edit and still answers that it was applied.
local documents = require('pilcrow.editor.documents')
local text = require('pilcrow.editor.text')

local api = vim.api

---@param change pilcrow.DocumentChange
---@return string? reason
local function refusal(change)
  local target = change.textDocument
  local document = target and documents.named(target.uri)
  if not target or not document then
    return 'the document is not open'
  elseif document.version ~= target.version then
    return 'the buffer has changed'
  elseif vim.bo[document.buf].readonly or not vim.bo[document.buf].modifiable then
    return 'the buffer is read-only'
  end
end

--- Makes the next change start an undo step, also in the middle of an insert.
---@param buf integer
local function break_undo(buf)
  api.nvim_buf_call(buf, function()
    vim.cmd('noautocmd let &l:undolevels = &l:undolevels')
  end)
end

---@param change pilcrow.DocumentEdit
local function apply(change)
  local buf = assert(documents.named(change.textDocument.uri)).buf
  break_undo(buf)
  -- The server sends its edits in order, so going backwards keeps each range true.
  for index = #change.edits, 1, -1 do
    text.apply(buf, change.edits[index])
  end
  break_undo(buf)
end

--- Applies the whole edit or none of it.
---@param params pilcrow.ApplyEditParams
---@return pilcrow.ApplyEditResponse
return function(params)
  documents.flush()
  local changes = params.edit.documentChanges
  if not changes then
    return { applied = false, failureReason = 'the edit names no version' }
  end
  for _, change in ipairs(changes) do
    local reason = refusal(change)
    if reason then
      return { applied = false, failureReason = reason }
    end
  end
  vim.iter(changes):each(apply)
  documents.flush()
  return { applied = true }
end
