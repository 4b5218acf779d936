--- A session's events, gathered into the blocks that the chat shows. It knows nothing of buffers.

---@class pilcrow.Block
---@field kind 'prompt'|'queued'|'text'|'thinking'|'tool'|'approval'|'todo'|'note'|'summary'|'changes'|'gone'
---@field event pilcrow.Event The event that began it, or for an approval the latest.
---@field pieces? string[] Its text, as streamed.
---@field lines? string[] Of a reply, the pieces that have been drawn, which are then no longer in `pieces`.
---@field sections? pilcrow.Section[] Those lines' sections.
---@field live? boolean More of it may come.
---@field ok? boolean How a tool call ended.

---@class pilcrow.Transcript
---@field blocks pilcrow.Block[]
---@field changed table<integer, true> The indexes of the blocks that need drawing.
---@field private open table<string, integer> The indexes of running calls and open approvals, by id.
---@field private streamed integer[] The indexes of the text and thinking since the last event of another type.
---@field private queued integer[] The indexes of the messages that wait for the next step.
---@field private listed integer[] The index of the to-do list, if there is one.
---@field private todo pilcrow.TodoItem[]
local Transcript = {}
Transcript.__index = Transcript

--- How much of a running command's output is kept. Only its last lines are shown.
local LIVE_BYTES = 4096

---@return pilcrow.Transcript
function Transcript.new()
  return setmetatable(
    { blocks = {}, changed = {}, open = {}, streamed = {}, queued = {}, listed = {}, todo = {} },
    Transcript
  )
end

---@private
---@param block pilcrow.Block
---@return integer index
function Transcript:push(block)
  table.insert(self.blocks, block)
  self.changed[#self.blocks] = true
  return #self.blocks
end

---@private
---@param index? integer
---@param fields table
function Transcript:update(index, fields)
  if index then
    for name, value in pairs(fields) do
      self.blocks[index][name] = value
    end
    self.changed[index] = true
  end
end

---@private
---@param event pilcrow.Event
function Transcript:stream(event)
  local index = self.streamed[#self.streamed]
  if index and self.blocks[index].kind == event.type then
    table.insert(self.blocks[index].pieces, event.text)
    self.changed[index] = true
  else
    self:update(index, { live = false })
    local kind = event.type --[[@as 'text'|'thinking']]
    table.insert(self.streamed, self:push({ kind = kind, event = event, pieces = { event.text }, live = true }))
  end
end

---@private
---@param event pilcrow.Event
function Transcript:end_turn(event)
  for _, index in pairs(self.open) do
    self:update(index, self.blocks[index].kind == 'tool' and { live = false } or { kind = 'gone' })
  end
  self.open = {}
  if event.reason ~= 'done' or event.message then
    self:push({ kind = 'note', event = event })
  end
  if event.changed then
    self:push({ kind = 'changes', event = event })
  end
end

--- Shows a message that was sent during a turn, until it joins the conversation.
---@param text string
function Transcript:queue(text)
  ---@diagnostic disable-next-line: missing-fields
  table.insert(self.queued, self:push({ kind = 'queued', event = {}, pieces = { text } }))
end

---@param text string
function Transcript:unqueue(text)
  for place, index in ipairs(self.queued) do
    if self.blocks[index].pieces[1] == text then
      table.remove(self.queued, place)
      return self:update(index, { kind = 'gone' })
    end
  end
end

---@param event pilcrow.Event
function Transcript:add(event)
  local type = event.type
  if type == 'text' or type == 'thinking' then
    return self:stream(event)
  end
  -- These can come in the middle of a reply, which must stay in one piece.
  if type ~= 'state' and type ~= 'job' and type ~= 'undone' and type ~= 'notice' then
    self:update(self.streamed[#self.streamed], { live = false })
    for _, index in ipairs(type == 'retry' and self.streamed or {}) do
      self:update(index, { kind = 'gone' })
    end
    self.streamed = {}
  end

  local id = event.approvalId or event.callId or ''
  local index = self.open[id]
  if type == 'turnStarted' or type == 'steered' then
    self:unqueue(event.input and event.input.text or '')
    self:push({ kind = event.input and 'prompt' or 'note', event = event })
  elseif type == 'toolStarted' then
    self.open[id] = self:push({ kind = 'tool', event = event, pieces = {}, live = true })
  elseif type == 'toolOutput' and index then
    self:update(index, { pieces = { (table.concat(self.blocks[index].pieces) .. event.text):sub(-LIVE_BYTES) } })
  elseif type == 'toolEnded' then
    self:update(index, { pieces = { event.output }, ok = event.ok, live = false })
    self.open[id] = nil
  elseif type == 'approval' then
    self.open[id] = index or self:push({ kind = 'approval', event = event })
    self:update(index, { event = event })
  elseif type == 'approvalClosed' then
    self:update(index, { kind = 'gone' })
    self.open[id] = nil
  elseif type == 'state' and not vim.deep_equal(event.state.todo, self.todo) then
    -- The list moves down with the conversation.
    self:update(self.listed[1], { kind = 'gone' })
    self.todo, self.listed[1] = event.state.todo, self:push({ kind = 'todo', event = event })
  elseif type == 'compacted' then
    self:push({ kind = 'summary', event = event, pieces = { event.summary } })
  elseif type == 'turnEnded' then
    self:end_turn(event)
  elseif type == 'retry' or type == 'notice' or type == 'undone' or type == 'job' then
    self:push({ kind = 'note', event = event })
  end
end

--- Puts older events before the rest. Every block must then be drawn again.
---@param events pilcrow.Event[]
function Transcript:prepend(events)
  local older = Transcript.new()
  for _, event in ipairs(events) do
    older:add(event)
  end
  for _, indexes in ipairs({ self.open, self.streamed, self.queued, self.listed }) do
    for key, index in pairs(indexes) do
      indexes[key] = index + #older.blocks
    end
  end
  self.blocks = vim.list_extend(older.blocks, self.blocks)
end

return Transcript
