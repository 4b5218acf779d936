import type { ComponentChildren } from "preact";
import { visible } from "../../shared/format";
import { Icon } from "../controls";

/** A file in a list, as the explorer would name it: its name, then its folder. */
export function FileItem({
  path,
  onClick,
  children,
}: {
  path: string;
  onClick: () => void;
  children?: ComponentChildren;
}) {
  const shown = visible(path);
  const slash = shown.lastIndexOf("/");
  return (
    <button class="item" title={shown} onClick={onClick}>
      <Icon name="file" />
      <span class="clip">
        {shown.slice(slash + 1)} <span class="dim">{shown.slice(0, Math.max(slash, 0))}</span>
      </span>
      {children}
    </button>
  );
}
