--- Looking at background jobs, and ending them.
local pick = require('pilcrow.actions.pick')
local scratch = require('pilcrow.scratch')
local session = require('pilcrow.session')
local text = require('pilcrow.editor.text')
local window = require('pilcrow.chat.window')

local M = {}

---@param job pilcrow.Job
local function label(job)
  return ('%s  %s  %d s  %s'):format(job.jobId, job.state, math.floor(job.elapsedMs / 1000), job.command)
end

function M.output()
  session.request('job/list', {}, function(result) ---@param result pilcrow.JobListResponse
    pick('job', 'Show the output of', result.jobs, label, function(job)
      session.request('job/output', { jobId = job.jobId }, function(shown) ---@param shown pilcrow.JobOutputResponse
        local buf = scratch.create('job/' .. job.jobId)
        scratch.fill(buf, text.lines(shown.output))
        vim.bo[buf].bufhidden = 'wipe'
        window.leave()
        vim.api.nvim_open_win(buf, true, { split = 'below' })
        vim.cmd('$')
      end)
    end)
  end)
end

function M.kill()
  session.request('job/list', {}, function(result) ---@param result pilcrow.JobListResponse
    local running = vim.tbl_filter(function(job)
      return job.state == 'running'
    end, result.jobs)
    pick('job', 'Kill', running, label, function(job)
      session.request('job/kill', { jobId = job.jobId })
    end)
  end)
end

return M
