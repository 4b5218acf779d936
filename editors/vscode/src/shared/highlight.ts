// Syntax colours. Extensions cannot read a theme's token colours, so pilcrow contributes a palette of its own.

import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";

/** A piece of code in one colour, which is the name of a CSS variable that the theme defines. */
export interface Run {
  text: string;
  color?: string;
}

/** Longer code is left plain, so that colouring never holds up the page. */
const MAX_LENGTH = 8_000;

const SCOPES: Record<string, string[]> = {
  "pilcrow-keyword": ["keyword", "literal", "name", "meta", "section", "doctag", "language_"],
  "pilcrow-string": ["string", "regexp"],
  "pilcrow-number": ["number"],
  "pilcrow-comment": ["comment", "quote"],
  "pilcrow-function": ["title", "selector-tag", "selector-class", "selector-id"],
  "pilcrow-type": ["type", "built_in", "class_"],
  "pilcrow-variable": ["attr", "attribute", "property", "variable", "params", "subst", "symbol"],
  "gitDecoration-addedResourceForeground": ["addition"],
  "gitDecoration-deletedResourceForeground": ["deletion"],
};
const COLORS = new Map(
  Object.entries(SCOPES).flatMap(([color, scopes]) => scopes.map((scope) => [scope, `--vscode-${color}`])),
);

let lowlight: ReturnType<typeof createLowlight> | undefined;

/** Splits `code` into runs. `language` is a Markdown fence's name or a VS Code language id. */
export function highlight(code: string, language: string): Run[] {
  if (!lowlight) {
    lowlight = createLowlight(common);
    lowlight.registerAlias({ typescript: "typescriptreact", javascript: "javascriptreact", bash: "shellscript" });
  }
  if (code.length > MAX_LENGTH || !lowlight.registered(language)) return [{ text: code }];
  return lowlight.highlight(language, code, { prefix: "" }).children.flatMap((node) => runs(node));
}

function runs(node: RootContent, inherited?: string): Run[] {
  if (node.type === "text") return [{ text: node.value, color: inherited }];
  if (node.type !== "element") return [];
  const scopes = node.properties.className as string[];
  const color = scopes.map((scope) => COLORS.get(scope)).findLast(Boolean) ?? inherited;
  return node.children.flatMap((child) => runs(child, color));
}
