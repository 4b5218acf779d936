// The session's state around the composer: its pickers, its to-do list and what it has used.

import { compact, count, dollars } from "../../shared/format";
import type { SessionState, TodoItem, Usage } from "../../shared/protocol";
import { Fold, Icon } from "../controls";
import { act, live, screen } from "../store";

export function Pickers() {
  const state = live.value?.state;
  if (!state) return <div class="pickers dim">Starting…</div>;
  const model = state.model ?? (screen.value.kind === "ready" ? screen.value.status.model : undefined) ?? "no model";
  const thinking = state.thinking === "unset" ? "default" : state.thinking;
  return (
    <div class="pickers">
      <button aria-label={`Mode: ${state.mode}`} title="Mode" onClick={() => act("run", "pickMode")}>
        {state.mode} <Icon name="chevron-down" />
      </button>
      <button
        class="shrinks"
        aria-label={`Model: ${model}`}
        title={`Model: ${model}`}
        onClick={() => act("run", "pickModel")}
      >
        <span class="clip">{model}</span> <Icon name="chevron-down" />
      </button>
      <button
        aria-label={`Thinking level: ${thinking}`}
        title={`Thinking level: ${thinking}`}
        onClick={() => act("run", "pickThinking")}
      >
        <Icon name="lightbulb" /> {state.thinking !== "unset" && thinking}
      </button>
    </div>
  );
}

const STEPS = {
  pending: { name: "circle-large-outline", label: "To do" },
  active: { name: "arrow-circle-right", label: "In progress" },
  done: { name: "pass", label: "Done" },
};

export function Todo({ items }: { items: TodoItem[] }) {
  if (items.length === 0) return null;
  const done = items.filter(({ status }) => status === "done").length;
  const now = items.find(({ status }) => status === "active") ?? items.find(({ status }) => status === "pending");
  const summary = (
    <>
      <Icon name="checklist" />
      <span class="clip">
        <span class="dim">
          {done}/{items.length}
        </span>{" "}
        {now?.text ?? "All done"}
      </span>
    </>
  );
  return (
    <section class="todo" aria-label="To-do list">
      <Fold summary={summary}>
        {() => (
          <ul>
            {items.map(({ text, status }, index) => (
              <li key={index} class={status}>
                <Icon {...STEPS[status]} /> <span>{text}</span>
              </li>
            ))}
          </ul>
        )}
      </Fold>
    </section>
  );
}

export function Meter({
  state: { usage, turnUsage, contextTokens, contextWindow },
  jobs,
}: {
  state: SessionState;
  jobs: number;
}) {
  const percent = contextWindow ? Math.min(Math.round((100 * contextTokens) / contextWindow), 100) : undefined;
  return (
    <div class="meter fine dim" role="group" aria-label="Usage">
      <span class="clip" title={`Session: ${breakdown(usage)}\nLatest turn: ${breakdown(turnUsage)}`}>
        {compact(usage.input + usage.cacheRead + usage.cacheWrite)} in · {compact(usage.output)} out
        {typeof usage.costUsd === "number" && ` · ${dollars(usage.costUsd)}`}
      </span>
      {jobs > 0 && (
        <button class="link" onClick={() => act("run", "jobs")}>
          {count(jobs, "job")}
        </button>
      )}
      {percent !== undefined && (
        <span class="context" title={`Context: ${compact(contextTokens)} of ${compact(contextWindow ?? 0)} tokens`}>
          <progress class={percent >= 80 ? "full" : undefined} aria-label="Context used" max={100} value={percent} />{" "}
          {percent}%
        </span>
      )}
    </div>
  );
}

function breakdown({ input, cacheRead, cacheWrite, output, costUsd }: Usage): string {
  const cost = typeof costUsd === "number" ? `, ${dollars(costUsd)}` : "";
  return `${compact(input)} in, ${compact(cacheRead)} read from the cache, ${compact(cacheWrite)} written to it, ${compact(output)} out${cost}`;
}
