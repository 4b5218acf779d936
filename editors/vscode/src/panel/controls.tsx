// Small parts that the whole panel uses.

import type { ComponentChildren } from "preact";
import { useEffect, useState } from "preact/hooks";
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

/** The result of `fetch`, which runs again when `key` changes. Until it has one, the last result stays. */
export function useFetched<T>(key: unknown, fetch: () => Promise<T>): T | undefined {
  const [result, setResult] = useState<T>();
  useEffect(() => {
    let wanted = true;
    fetch().then((value) => {
      if (wanted) setResult(value);
    }, fail);
    return () => void (wanted = false);
  }, [key]);
  return result;
}
