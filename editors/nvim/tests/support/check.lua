--- Assertions, and waiting for something to come true.
local M = {}

local PATIENCE_MS = 20000

function M.equal(actual, expected)
  if not vim.deep_equal(actual, expected) then
    error(('expected %s\nbut got %s'):format(vim.inspect(expected), vim.inspect(actual)), 2)
  end
end

function M.holds(text, part)
  if not text:find(part, 1, true) then
    error(('expected %q in:\n%s'):format(part, text), 2)
  end
end

function M.lacks(text, part)
  if text:find(part, 1, true) then
    error(('did not expect %q in:\n%s'):format(part, text), 2)
  end
end

--- Runs `assertions` until they pass, and fails as they do if they never pass.
function M.eventually(assertions)
  local passed, problem
  vim.wait(PATIENCE_MS, function()
    passed, problem = pcall(assertions)
    return passed
  end, 2)
  if not passed then
    error(problem, 0)
  end
end

return M
