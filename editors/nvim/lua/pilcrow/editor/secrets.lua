--- The files that the server never reads, and so need never be sent.
local M = {}

---@type vim.lpeg.Pattern[], vim.lpeg.Pattern[]
local secrets, exceptions = {}, {}

--- Takes the globs from the server's `initialize` result.
---@param facts pilcrow.ServerFacts
function M.learn(facts)
  secrets = vim.tbl_map(vim.glob.to_lpeg, facts.secrets)
  exceptions = vim.tbl_map(vim.glob.to_lpeg, facts.notSecrets)
end

---@param patterns vim.lpeg.Pattern[]
---@param path string
local function matches(patterns, path)
  return vim.iter(patterns):any(function(pattern)
    return pattern:match(path) ~= nil
  end)
end

--- Whether a file is a secret, or a link to one.
---@param name string
---@return boolean
function M.contains(name)
  return vim.iter({ name, vim.uv.fs_realpath(name) or name }):any(function(path)
    return matches(secrets, path:lower()) and not matches(exceptions, path:lower())
  end)
end

return M
