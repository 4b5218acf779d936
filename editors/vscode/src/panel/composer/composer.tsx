// Where the user writes: the text, its attachments, completion, and the session's pickers.

import { useSignal } from "@preact/signals";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon, IconButton, Note, useFetched } from "../controls";
import { act, attach, chat, draft, fail, focusRequests, live, send, stopRewording } from "../store";
import { Attached, pictureChip } from "./chips";
import { Pickers } from "./status";
import { suggest, type Suggestion, Suggestions } from "./suggestions";
import { type Trigger, triggerAt } from "./trigger";

export function Composer() {
  const { text, chips, rewind } = draft.value;
  const running = live.value?.running !== undefined;
  const field = useRef<HTMLTextAreaElement>(null);
  const [cursor, setCursor] = useState(0);
  const dismissed = useSignal<string | undefined>(undefined);
  const chosen = useSignal(0);

  const trigger = dismissed.value === text ? undefined : triggerAt(text, cursor);
  const typed = trigger && trigger.sign + trigger.query;
  const fetched = useFetched(typed, async () => ({ typed, list: trigger ? await suggest(trigger) : [] }));
  const suggestions = trigger && fetched?.typed?.[0] === trigger.sign ? fetched.list : [];
  useLayoutEffect(() => void (chosen.value = 0), [fetched]);
  useLayoutEffect(
    () => document.getElementById(`suggestion-${chosen.value}`)?.scrollIntoView({ block: "nearest" }),
    [chosen.value],
  );
  useEffect(() => {
    if (focusRequests.value > 0) field.current?.focus();
  }, [focusRequests.value]);

  // The field follows the draft at once, not at the next frame, or a key in between would bring back what was sent.
  useLayoutEffect(
    () =>
      draft.subscribe(({ text }) => {
        if (field.current && field.current.value !== text) field.current.value = text;
      }),
    [],
  );

  const edited = ({ currentTarget: { value, selectionStart } }: { currentTarget: HTMLTextAreaElement }) => {
    if (value !== draft.value.text) draft.value = { ...draft.value, text: value };
    setCursor(selectionStart);
  };
  const replace = (start: number, end: number, insert: string) => {
    if (!field.current) return;
    field.current.focus();
    field.current.setRangeText(insert, start, end, "end");
    edited({ currentTarget: field.current });
  };
  // The page is drawn once a frame, so what keys do depends on the field as it is, and not as it was drawn.
  const typing = () => triggerAt(draft.value.text, field.current?.selectionStart ?? 0);
  const take = ({ insert, chip }: Suggestion) => {
    const end = field.current?.selectionStart ?? 0;
    replace(typing()?.start ?? end, end, insert);
    chip?.().then(attach, fail);
  };
  /** A fast typist is ahead of the list. Unless they have moved in it, they mean the best match for all that they typed. */
  const complete = async (key: string, current: Trigger) => {
    const before = draft.value.text;
    const isBehind = fetched?.typed !== current.sign + current.query && chosen.value === 0;
    const suggestion = isBehind ? (await suggest(current))[0] : suggestions[chosen.value];
    if (draft.value.text !== before) return;
    if (suggestion && (key === "Tab" || suggestion.insert !== `${before} `)) take(suggestion);
    else if (key === "Enter") send();
  };

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing || event.shiftKey || event.altKey) return;
    const { text: now } = draft.value;
    const listed = suggestions.length > 0 && dismissed.value !== now ? typing() : undefined;
    const lastPrompt = () => chat.value.transcript.rows.findLast((row) => row.kind === "prompt")?.input.text ?? "";
    const { key } = event;
    const step = key === "ArrowDown" ? 1 : key === "ArrowUp" ? -1 : 0;

    if (listed && step) chosen.value = (chosen.value + step + suggestions.length) % suggestions.length;
    else if (listed && (key === "Enter" || key === "Tab")) complete(key, listed).catch(fail);
    else if (key === "Enter") send();
    else if (key === "ArrowUp" && !now) replace(0, 0, lastPrompt());
    else if (key !== "Escape") return;
    else if (listed) dismissed.value = now;
    else if (draft.value.rewind) stopRewording();
    else if (live.value?.running) act("run", "stop");
    event.preventDefault();
  };
  const addPictures = (event: Event, data: DataTransfer | null) => {
    // Office programs put a picture of copied text beside the text itself.
    if (!data?.files.length || (data.types.includes("text/plain") && data.types.includes("text/html"))) return;
    event.preventDefault();
    for (const file of data.files) pictureChip(file).then(attach, fail);
  };

  const empty = !text.trim() && chips.length === 0;
  return (
    <div class="composer">
      {suggestions.length > 0 && <Suggestions list={suggestions} chosen={chosen.value} take={take} />}
      {rewind && (
        <div class="banner">
          <Note severity="info">
            Sending rewinds the chat and its edits to this prompt.
            {rewind.lostAttachments.length > 0 && ` Attach again if needed: ${rewind.lostAttachments.join(", ")}.`}
          </Note>
          <IconButton icon="close" label="Stop editing" onClick={stopRewording} />
        </div>
      )}
      {chips.length > 0 && (
        <div class="chips">
          {chips.map((chip, index) => (
            <Attached key={index} chip={chip} />
          ))}
        </div>
      )}
      <textarea
        ref={field}
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={suggestions.length > 0 ? "suggestions" : undefined}
        aria-activedescendant={suggestions.length > 0 ? `suggestion-${chosen.value}` : undefined}
        placeholder={running ? "Steer the turn, or press Esc to stop it" : "Ask, or describe a change"}
        onInput={edited}
        onKeyUp={edited}
        onClick={edited}
        onKeyDown={onKeyDown}
        onPaste={(event) => addPictures(event, event.clipboardData)}
        onDrop={(event) => addPictures(event, event.dataTransfer)}
      />
      <div class="bar">
        <IconButton
          icon="mention"
          label="Attach"
          onClick={() => replace(cursor, cursor, /\S$/.test(text.slice(0, cursor)) ? " @" : "@")}
        />
        <Pickers />
        {running && <IconButton icon="stop-circle" label="Stop" onClick={() => act("run", "stop")} />}
        {!(running && empty) && (
          <button class="icon" aria-label={running ? "Steer" : "Send"} title="Enter" disabled={empty} onClick={send}>
            <Icon name="send" />
          </button>
        )}
      </div>
    </div>
  );
}
