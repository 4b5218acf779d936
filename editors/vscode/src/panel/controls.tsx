// Small parts that the whole panel uses.

import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { PANEL_COMMANDS } from "../shared/bridge";
import { count } from "../shared/format";
import type { Severity } from "../shared/protocol";
import { act, fail } from "./store";

/** A codicon. Without a label it is only decoration. */
export function Icon({ name, label }: { name: string; label?: string }) {
  const classes = `codicon codicon-${name}${name === "loading" ? " codicon-modifier-spin" : ""}`;
  return label ? (
    <span class={classes} role="img" aria-label={label} title={label} />
  ) : (
    <span class={classes} aria-hidden="true" />
  );
}

export function IconButton({ icon, label, onClick }: { icon: string; label: string; onClick: () => void }) {
  return (
    <button class="icon" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

/** A button for one of the editor's commands. */
export function Run({
  command,
  primary,
  children,
}: {
  command: keyof typeof PANEL_COMMANDS;
  primary?: boolean;
  children: ComponentChildren;
}) {
  return (
    <button class={primary ? "primary" : "secondary"} onClick={() => act("run", command)}>
      {children}
    </button>
  );
}

export function CopyButton({ label, text }: { label: string; text: string }) {
  const [copied, setCopied] = useState(false);
  const copy = () => {
    act("copy", text);
    setCopied(true);
    setTimeout(setCopied, 1500, false);
  };
  return <IconButton icon={copied ? "check" : "copy"} label={copied ? "Copied" : label} onClick={copy} />;
}

export function Note({ severity, children }: { severity: Severity; children: ComponentChildren }) {
  return (
    <div class={`note ${severity}`} role={severity === "error" ? "alert" : undefined}>
      <Icon name={severity === "hint" ? "info" : severity} />
      <div>{children}</div>
    </div>
  );
}

/** The most of one text that is drawn: about 125,000 tokens. */
const MAX_DRAWN = 500_000;

/** Draws as much of `text` as the page can lay out, and says if there is more. */
export function Bounded({ text, children }: { text: string; children: (start: string) => ComponentChildren }) {
  const rest = text.length - MAX_DRAWN;
  return (
    <>
      {children(text.slice(0, MAX_DRAWN))}
      {rest > 0 && <Note severity="info">{count(rest, "more character")} not shown. Copying takes all.</Note>}
    </>
  );
}

/** A line that opens. What is inside is built only while it is open. */
export function Fold({ summary, children }: { summary: ComponentChildren; children: () => ComponentChildren }) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button class="fold" aria-expanded={open} onClick={() => setOpen(!open)}>
        {summary}
        <Icon name={open ? "chevron-down" : "chevron-right"} />
      </button>
      {open && children()}
    </>
  );
}

/**
 * The result of `fetch`, which runs again when `key` changes. Until it has one, the last result stays. One runs at a
 * time, so a fast typist starts no search that would only hold up the next.
 */
export function useFetched<T>(key: unknown, fetch: () => Promise<T>): T | undefined {
  const [result, setResult] = useState<T>();
  const last = useRef(Promise.resolve());
  useEffect(() => {
    let wanted = true;
    last.current = last.current.then(() => (wanted ? fetch().then(setResult) : undefined)).catch(fail);
    return () => void (wanted = false);
  }, [key]);
  return result;
}
