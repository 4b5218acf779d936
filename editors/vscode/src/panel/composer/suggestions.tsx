// What completion offers after `/` and `@`.

import type { Chip } from "../../shared/bridge";
import type { FoundFile } from "../../shared/protocol";
import { Icon } from "../controls";
import { call } from "../host";
import type { Trigger } from "./trigger";

export interface Suggestion {
  icon?: string;
  label: string;
  detail: string;
  /** What takes the place of the typed trigger. */
  insert: string;
  chip?: () => Promise<Chip>;
}

const FROM_EDITOR = [
  { what: "selection", icon: "selection", detail: "The editor's selection" },
  { what: "problems", icon: "warning", detail: "Errors and warnings" },
] as const;

export async function suggest({ sign, query }: Trigger): Promise<Suggestion[]> {
  if (sign === "/") {
    return (await call("slashCommands"))
      .filter(({ name }) => name.includes(query))
      .toSorted(
        (a, b) => a.name.indexOf(query) - b.name.indexOf(query) || Number(b.name === query) - Number(a.name === query),
      )
      .map(({ name, arguments: rest, description }) => ({
        label: `/${name} ${rest}`.trim(),
        detail: description,
        insert: `/${name} `,
      }));
  }
  const editor = FROM_EDITOR.filter(({ what }) => what.startsWith(query));
  return [
    ...editor.map(({ what, icon, detail }) => ({
      icon,
      label: what,
      detail,
      insert: "",
      chip: () => call("fromEditor", what),
    })),
    ...(await call("findFiles", query)).map(mention),
  ];
}

/** The server attaches each `@path` in a prompt. A path that it could not pick out of the text travels as a chip. */
function mention({ uri, path, folder }: FoundFile): Suggestion {
  const parts = path.split("/").filter(Boolean);
  const shown = { icon: folder ? "folder" : "file", label: parts.at(-1) ?? path, detail: parts.slice(0, -1).join("/") };
  if (!/\s/.test(path)) return { ...shown, insert: `@${path} ` };
  const chip: Chip = { label: path, attachment: { type: folder ? "folder" : "file", uri } };
  return { ...shown, insert: "", chip: () => Promise.resolve(chip) };
}

export function Suggestions({
  list,
  chosen,
  take,
}: {
  list: Suggestion[];
  chosen: number;
  take: (suggestion: Suggestion) => void;
}) {
  return (
    <ul id="suggestions" role="listbox" aria-label="Suggestions">
      {list.map((suggestion, index) => (
        <li
          key={index}
          id={`suggestion-${index}`}
          class="item"
          role="option"
          aria-selected={index === chosen}
          title={suggestion.detail}
          onClick={() => take(suggestion)}
        >
          {suggestion.icon && <Icon name={suggestion.icon} />}
          <span class="clip">
            {suggestion.label} <span class="dim">{suggestion.detail}</span>
          </span>
        </li>
      ))}
    </ul>
  );
}
