// The panel's state, and how the host's messages change it.

import { batch, effect, signal } from "@preact/signals";
import type { Chip, Host, Screen, ToPanel } from "../shared/bridge";
import { messageOf } from "../shared/format";
import { advance, type Live, liveOf } from "../shared/live";
import type { Input, TurnId } from "../shared/protocol";
import { api, call, settle } from "./host";
import { Transcript } from "./transcript";

export interface Draft {
  text: string;
  chips: Chip[];
  /** Set while an earlier prompt is being reworded: its turn, and the draft that was put aside for it. */
  rewind?: { turnId: TurnId; lostAttachments: string[]; aside: Draft };
}

export const screen = signal<Screen>({ kind: "starting" });
export const live = signal<Live | undefined>();
/** The transcript changes in place, so each change puts it in a new box. */
export const chat = signal<{ transcript: Transcript; earlier?: number | null }>({ transcript: new Transcript() });
export const draft = signal<Draft>({ text: "", chips: [] });
/** Messages sent during a turn, which join it at its next step. */
export const queued = signal<string[]>([]);
/** Why the user's last action failed. */
export const failure = signal<string | undefined>();
/** Rises whenever the composer should take the focus. */
export const focusRequests = signal(0);

export function receive(messages: ToPanel[]): void {
  batch(() => messages.forEach(handle));
}

function handle(message: ToPanel): void {
  switch (message.type) {
    case "screen":
      screen.value = message.screen;
      break;
    case "session":
      if (live.value && live.value.sessionId !== message.session.sessionId) stopRewording();
      live.value = liveOf(message.session);
      chat.value = { transcript: new Transcript(message.session.history), earlier: message.session.earlier };
      failure.value = undefined;
      queued.value = [];
      break;
    case "event":
      if (live.value?.sessionId !== message.event.sessionId) break;
      live.value = advance(live.value, message.event);
      chat.value.transcript.apply(message.event);
      chat.value = { ...chat.value };
      if ("input" in message.event && typeof message.event.input === "object") dequeue(message.event.input?.text);
      break;
    case "attach":
      attach(message.chip);
      break;
    case "focus":
      focusRequests.value++;
      break;
    case "result":
      settle(message);
      break;
  }
}

function dequeue(text: string | undefined): void {
  const index = queued.value.findIndex((waiting) => waiting.trim() === text?.trim());
  if (index >= 0) queued.value = queued.value.toSpliced(index, 1);
}

export function fail(error: unknown): void {
  failure.value = messageOf(error);
}

/** Asks the host for something whose only result is what it does. A failure shows above the composer. */
export function act<Method extends keyof Host>(method: Method, ...args: Parameters<Host[Method]>): void {
  failure.value = undefined;
  call(method, ...args).catch(fail);
}

export function attach(chip: Chip): void {
  const others = draft.value.chips.filter(
    ({ attachment }) => JSON.stringify(attachment) !== JSON.stringify(chip.attachment),
  );
  draft.value = { ...draft.value, chips: [...others, chip] };
}

/** Sends the draft. If that fails, it comes back. */
export function send(): void {
  const sent = draft.value;
  if (!sent.text.trim() && sent.chips.length === 0) return;
  draft.value = sent.rewind?.aside ?? { text: "", chips: [] };
  failure.value = undefined;
  const sessionId = live.value?.sessionId;
  // A slash command is answered at once.
  if (live.value?.running && !sent.rewind && !sent.text.startsWith("/")) queued.value = [...queued.value, sent.text];
  const attachments = sent.chips.map(({ attachment }) => attachment);
  call("send", sent.text, attachments, sent.rewind?.turnId ?? null).catch((error: unknown) => {
    dequeue(sent.text);
    const since = draft.value;
    const rewound = live.value?.sessionId !== sessionId;
    draft.value =
      sent.rewind && !rewound
        ? { ...sent, rewind: { ...sent.rewind, aside: since } }
        : { text: [sent.text, since.text].filter(Boolean).join("\n"), chips: [...sent.chips, ...since.chips] };
    fail(error);
  });
}

/** Puts an earlier prompt in the composer. Nothing is rewound until it is sent. */
export function reword(turnId: TurnId, { text, attachments = [] }: Input): void {
  const aside = draft.value.rewind?.aside ?? draft.value;
  const lostAttachments = attachments.filter((label) => !text.includes(`@${label}`));
  draft.value = { text, chips: [], rewind: { turnId, lostAttachments, aside } };
  focusRequests.value++;
}

export function stopRewording(): void {
  draft.value = draft.value.rewind?.aside ?? draft.value;
}

export async function loadEarlier(): Promise<void> {
  const { transcript, earlier: before } = chat.value;
  if (typeof before !== "number") return;
  const { history, earlier } = await call("earlier", before);
  if (chat.value.transcript !== transcript || chat.value.earlier !== before) return;
  transcript.prepend(history);
  chat.value = { transcript, earlier };
}

/** Brings the draft back after a reload, and keeps it from then on. Pictures are too large to store at every key. */
export function keepDraft(): void {
  draft.value = (api().getState() as Draft | undefined) ?? draft.value;
  effect(() => api().setState(withoutPictures(draft.value)));
}

function withoutPictures({ text, chips, rewind }: Draft): Draft {
  return {
    text,
    chips: chips.filter(({ attachment }) => attachment.type !== "image"),
    rewind: rewind && { ...rewind, aside: withoutPictures(rewind.aside) },
  };
}
