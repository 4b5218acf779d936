--- Prints the protocol's types as LuaLS annotations. Usage: nvim -l annotations.lua SCHEMA
local schema = vim.json.decode(table.concat(vim.fn.readfile(arg[1]), '\n'))

local plain = { string = 'string', integer = 'integer', number = 'number', boolean = 'boolean' }

---@param types string[]
local function union(types)
  local unique = {}
  for _, name in ipairs(types) do
    unique[#unique + 1] = not vim.list_contains(unique, name) and name or nil
  end
  return table.concat(unique, '|')
end

--- A schema's type, less `null`: the server leaves out what is absent.
---@param node table|boolean
---@return string
local function type_of(node)
  if type(node) ~= 'table' then
    return 'any'
  elseif node['$ref'] then
    return 'pilcrow.' .. node['$ref']:match('[^/]+$')
  elseif node.const or node.enum then
    return union(vim.tbl_map(vim.json.encode, node.enum or { node.const }))
  elseif node.oneOf or node.anyOf then
    return union(vim.tbl_map(
      type_of,
      vim.tbl_filter(function(option)
        return option.type ~= 'null'
      end, node.oneOf or node.anyOf)
    ))
  end
  local name = type(node.type) == 'table' and node.type[1] or node.type
  if name == 'array' then
    return type_of(node.items) .. '[]'
  elseif name == 'object' then
    return ('table<string, %s>'):format(type_of(node.additionalProperties))
  end
  return plain[name] or 'any'
end

--- Gathers an object's fields. LuaLS cannot narrow a tagged union, so one becomes a class with every variant's fields.
---@param node table
---@param fields table<string, { types: string[], required: boolean, description?: string }>
local function gather(node, fields)
  if node['$ref'] then
    gather(schema['$defs'][node['$ref']:match('[^/]+$')], fields)
  end
  for name, property in pairs(node.properties or {}) do
    local description = type(property) == 'table' and property.description or nil
    fields[name] = fields[name] or { types = {}, description = description }
    fields[name].required = fields[name].required or vim.list_contains(node.required or {}, name)
    table.insert(fields[name].types, type_of(property))
  end
  for _, variant in ipairs(node.oneOf or {}) do
    gather(variant, fields)
  end
  return fields
end

---@param text? string
local function one_line(text)
  return text and ' ' .. text:gsub('\n', ' ') or ''
end

local lines = { '---@meta', '-- Generated from schema/protocol.json by editors/nvim/scripts/generate. Do not edit.' }
for name, node in vim.spairs(schema['$defs']) do
  local fields = gather(node, {})
  vim.list_extend(lines, { '', node.description and '---' .. one_line(node.description) })
  if next(fields) then
    table.insert(lines, '---@class pilcrow.' .. name)
  else
    table.insert(lines, ('---@alias pilcrow.%s %s'):format(name, type_of(node)))
  end
  for key, field in vim.spairs(fields) do
    local mark = field.required and '' or '?'
    table.insert(lines, ('---@field %s%s %s%s'):format(key, mark, union(field.types), one_line(field.description)))
  end
end
io.stdout:write(table.concat(lines, '\n'), '\n')
