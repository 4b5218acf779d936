// Writes src/shared/protocol.ts from the server's schema. With --check, fails if the file has drifted instead.

import { readFile, writeFile } from "node:fs/promises";
import { compile, type JSONSchema } from "json-schema-to-typescript";
import { format } from "prettier";

type Methods = Record<string, Record<string, JSONSchema>>;
type Table = "clientRequests" | "serverRequests" | "clientNotifications" | "serverNotifications";
type Schema = Record<Table, Methods> & { $defs: Record<string, JSONSchema> };

const source = new URL("../../../schema/protocol.json", import.meta.url);
const target = new URL("../src/shared/protocol.ts", import.meta.url);

/** Respells what the compiler would misread: a flattened Rust type, and a description beside a reference. */
function respell(_key: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null) return value;
  const { $ref, oneOf, ...rest } = value as JSONSchema;
  if ($ref) return { allOf: rest.properties ? [{ $ref }, rest] : [{ $ref }], description: rest.description };
  if (oneOf && rest.properties) return { allOf: [rest, { oneOf }] };
  if (rest.description && Object.keys(value).length === 1) return { ...rest, tsType: "unknown" };
  return value;
}

function object(properties: Record<string, JSONSchema>): JSONSchema {
  return { type: "object", properties, required: Object.keys(properties) };
}

function table(methods: Methods): JSONSchema {
  return object(Object.fromEntries(Object.entries(methods).map(([name, parts]) => [name, object(parts)])));
}

const schema = JSON.parse(await readFile(source, "utf8"), respell) as Schema;
const { clientRequests, serverRequests, clientNotifications, serverNotifications, $defs } = schema;
const root = object({
  clientRequests: table(clientRequests),
  serverRequests: table(serverRequests),
  clientNotifications: table(clientNotifications),
  serverNotifications: table(serverNotifications),
});
const types = await compile({ ...root, $defs }, "Protocol", {
  bannerComment: "// Generated from schema/protocol.json by `npm run generate`. Do not edit.",
  additionalProperties: false,
  unreachableDefinitions: true,
});
const text = await format(types, { parser: "typescript", printWidth: 120 });

if (!process.argv.includes("--check")) {
  await writeFile(target, text);
} else if (text !== (await readFile(target, "utf8"))) {
  console.error("src/shared/protocol.ts differs from schema/protocol.json. Run `npm run generate` in editors/vscode.");
  process.exitCode = 1;
}
