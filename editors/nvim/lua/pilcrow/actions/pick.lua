local message = require('pilcrow.message')

--- Lets the user choose with `vim.ui.select`, so with whichever picker is installed.
---@generic T
---@param noun string What the items are. The picker's `kind` is `pilcrow.NOUN`.
---@param question string
---@param items T[]
---@param label fun(item: T): string
---@param chosen fun(item: T) Not called if the user gives up.
return function(noun, question, items, label, chosen)
  if not items[1] then
    return message.show(('there is no %s to choose'):format(noun))
  end
  vim.ui.select(items, {
    prompt = message.fit(question, 200),
    kind = 'pilcrow.' .. noun,
    format_item = function(item)
      return message.fit(label(item), math.max(vim.o.columns - 8, 40))
    end,
  }, function(item)
    if item then
      chosen(item)
    end
  end)
end
