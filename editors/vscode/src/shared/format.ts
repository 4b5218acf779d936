// Numbers and text as they are shown.

/** `1 file`, `2 files`. */
export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}

/** `950`, `1.2K`, `3M`. */
export function compact(amount: number): string {
  return amount.toLocaleString("en", { notation: "compact" });
}

/** Dollars, with more digits where cents would hide the amount. */
export function dollars(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.01 ? 4 : 2)}`;
}

/** How long before `now` a time was; both are milliseconds since 1970. */
export function ago(time: number, now = Date.now()): string {
  const minutes = Math.floor((now - time) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h ago`;
  return `${count(Math.floor(minutes / (24 * 60)), "day")} ago`;
}

/** The lines of `text`, without their ends. */
export function lines(text: string): string[] {
  const all = text.split(/\r\n|\r|\n/);
  if (all.at(-1) === "") all.pop();
  return all;
}

/** Spells out the characters that could hide or reorder part of something that the user is asked to approve. */
export function visible(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16) ?? ""}}`,
  );
}

/** Text for a notification or an input box, where VS Code would turn `[label](command:…)` into a link. */
export function unlinked(text: string): string {
  return text.replaceAll("](", "] (");
}

/** Text for a quick pick, where VS Code would turn `$(name)` into an icon. */
export function withoutIcons(text: string): string {
  return text.replace(/\$\([\w~-]+\)/g, "\\$&");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
