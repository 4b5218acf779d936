// The queue of messages to the panel.

import type { ToPanel } from "../shared/bridge";

/** Posts a message at once if the line is free. Those that come meanwhile go together, with their deltas joined. */
export class Outbox {
  private waiting: ToPanel[] = [];
  private busy = false;

  constructor(private readonly post: (messages: ToPanel[]) => PromiseLike<unknown>) {}

  send(message: ToPanel): void {
    const last = this.waiting.at(-1);
    const both = last && join(last, message);
    if (both) this.waiting.pop();
    this.waiting.push(both ?? message);
    if (!this.busy) this.flush();
  }

  private flush(): void {
    const messages = this.waiting;
    this.waiting = [];
    this.busy = messages.length > 0;
    const next = () => this.flush();
    if (this.busy) this.post(messages).then(next, next);
  }
}

function join(first: ToPanel, second: ToPanel): ToPanel | undefined {
  if (first.type !== "event" || second.type !== "event") return undefined;
  const [a, b] = [first.event, second.event];
  if ((a.type === "text" || a.type === "thinking") && b.type === a.type)
    return { type: "event", event: { ...b, text: a.text + b.text } };
  // An approval is sent whole, so only its latest form matters.
  return a.type === "approval" && b.type === "approval" && a.approvalId === b.approvalId ? second : undefined;
}
