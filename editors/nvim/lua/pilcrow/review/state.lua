--- What is under review: the open proposals or, when there are none, the changes of one finished turn.
local documents = require('pilcrow.editor.documents')
local session = require('pilcrow.session')

local M = {}

---@class pilcrow.Review
---@field file pilcrow.FileDiff
---@field approval? string The approval, if the hunks are proposed.
---@field turn? string The turn, if the hunks have landed.

---@type { turn: string, files: pilcrow.FileDiff[], kept: table<string, true> }?
M.finished = nil

--- Every file that has hunks left, in the server's order.
---@return pilcrow.Review[]
function M.all()
  local reviews = {}
  for _, approval in ipairs(session.current and session.current.approvals or {}) do
    for _, file in ipairs(approval.files or {}) do
      reviews[#reviews + 1] = file.hunks[1] and { file = file, approval = approval.approvalId } or nil
    end
  end
  for _, file in ipairs(not reviews[1] and M.finished and M.finished.files or {}) do
    file.hunks = vim.tbl_filter(function(hunk)
      return not M.finished.kept[hunk.id]
    end, file.hunks)
    reviews[#reviews + 1] = file.hunks[1] and { file = file, turn = M.finished.turn } or nil
  end
  return reviews
end

--- The loaded buffer that holds a file.
---@param uri string
---@return integer?
function M.buffer(uri)
  local document = documents.named(uri)
  if document or not vim.startswith(uri, 'file:') then
    return document and document.buf
  end
  -- The server may spell the URI of a file that was closed in another way.
  local path = vim.uri_to_fname(uri)
  return vim.fn.bufloaded(path) == 1 and vim.fn.bufadd(path) or nil
end

--- Whether the review is of a file that does not exist at present, and so has no buffer to show it in.
---@param review pilcrow.Review
---@return boolean
function M.is_absent(review)
  return review.file.operation == (review.approval and 'create' or 'delete') and not M.buffer(review.file.uri)
end

--- The side of a hunk that is not in the buffer.
---@param review pilcrow.Review
---@param hunk pilcrow.Hunk
---@return string
function M.other_side(review, hunk)
  return review.approval and hunk.newText or hunk.oldText
end

return M
