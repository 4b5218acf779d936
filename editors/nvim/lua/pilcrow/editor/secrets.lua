--- The files that the server never reads, and so need never be sent.
local M = {}

---@type vim.regex[], vim.regex[]
local secrets, exceptions = {}, {}

local wildcards = { ['**'] = [[\.\*]], ['*'] = '\\[^/]\\*', ['{'] = [[\%(]], [','] = [[\|]], ['}'] = [[\)]] }

--- In Neovim 0.11, `vim.glob` misses files for a glob that has both a star and braces.
---@param glob string
---@return vim.regex
local function compile(glob)
  return vim.regex([[\V\^]] .. glob:gsub('%*%*?', wildcards):gsub('[{,}]', wildcards) .. [[\$]])
end

--- Takes the globs from the server's `initialize` result.
---@param facts pilcrow.ServerFacts
function M.learn(facts)
  secrets = vim.tbl_map(compile, facts.secrets)
  exceptions = vim.tbl_map(compile, facts.notSecrets)
end

---@param patterns vim.regex[]
---@param path string
local function matches(patterns, path)
  return vim.iter(patterns):any(function(pattern)
    return pattern:match_str(path) ~= nil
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
