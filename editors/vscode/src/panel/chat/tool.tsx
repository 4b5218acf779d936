// A tool call: one line, which opens to its arguments and result.

import { lines } from "../../shared/format";
import { Fold, Icon } from "../controls";
import { Code } from "../markdown/code";
import { FileLink, linked } from "../markdown/markdown";
import type { Row } from "../transcript";

const STATES = {
  waiting: { name: "bell", label: "Waiting for you" },
  running: { name: "loading", label: "Running" },
  done: { name: "check", label: "Done" },
  failed: { name: "error", label: "Failed" },
};

/** How many lines of a running command's output show. */
const LIVE_LINES = 8;

/** A longer argument is drawn as code, even if it is one line. */
const SHORT = 1_000;

export function Tool({ row, waiting }: { row: Row & { kind: "tool" }; waiting: boolean }) {
  const { name, title, output } = row;
  const state = waiting ? "waiting" : row.state;
  const summary = (
    <>
      <Icon {...STATES[state]} />
      <span class="clip" title={title}>
        {title.startsWith(name) ? (
          <>
            <span class="dim">{name}</span>
            {title.slice(name.length)}
          </>
        ) : (
          title
        )}
      </span>
    </>
  );
  return (
    <div class={`tool ${state}`} role="group" aria-label={title}>
      <Fold summary={summary}>
        {() => (
          <div class="inside">
            <Arguments value={row.arguments} />
            {row.state !== "running" && (
              <pre class="output" tabIndex={0}>
                {linked(output)}
              </pre>
            )}
          </div>
        )}
      </Fold>
      {row.state === "running" && output && (
        <pre class="output inside">{lines(output).slice(-LIVE_LINES).join("\n")}</pre>
      )}
    </div>
  );
}

function Arguments({ value }: { value: unknown }) {
  if (typeof value !== "object" || value === null) return <Code code={String(value)} language="" />;
  const { path, offset } = value as Record<string, unknown>;
  return (
    <dl>
      {Object.entries(value).map(([name, argument]: [string, unknown]) => {
        const text = typeof argument === "string" ? argument : JSON.stringify(argument, null, 2);
        const language =
          name === "command" ? "bash" : typeof argument !== "string" ? "json" : (String(path).split(".").at(-1) ?? "");
        return (
          <div key={name}>
            <dt class="dim">{name}</dt>
            {name === "path" ? (
              <dd>
                <FileLink place={{ path: text, line: typeof offset === "number" ? offset : null }}>{text}</FileLink>
              </dd>
            ) : text.includes("\n") || text.length > SHORT || name === "command" ? (
              <dd class="wide">
                <Code code={text} language={language} />
              </dd>
            ) : (
              <dd>{text}</dd>
            )}
          </div>
        );
      })}
    </dl>
  );
}
