--- Waits inside a request handler, which `vim.lsp` runs as a coroutine. The editor goes on meanwhile.
---@param limit integer Milliseconds.
---@param done fun(): boolean
---@return boolean done
return function(limit, done)
  local thread, deadline = coroutine.running(), vim.uv.now() + limit
  while not done() do
    if vim.uv.now() >= deadline then
      return false
    end
    vim.defer_fn(function()
      assert(coroutine.resume(thread))
    end, 10)
    coroutine.yield()
  end
  return true
end
