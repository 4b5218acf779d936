// Where the user writes: the text, its attachments, completion, and the session's pickers.

import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Icon, IconButton, Note, useFetched } from "../controls";
import { act, attach, chat, draft, fail, focusRequests, live, send, stopRewording } from "../store";
import { Attached, pictureChip } from "./chips";
import { Pickers } from "./status";
import { suggest, type Suggestion, Suggestions } from "./suggestions";
import { triggerAt } from "./trigger";

export function Composer() {
  const { text, chips, rewind } = draft.value;
  const running = live.value?.running !== undefined;
  const field = useRef<HTMLTextAreaElement>(null);
  const [cursor, setCursor] = useState(0);
  const [dismissed, setDismissed] = useState<string>();
  const [chosen, setChosen] = useState(0);

  const trigger = dismissed === text ? undefined : triggerAt(text, cursor);
  const typed = trigger && trigger.sign + trigger.query;
  const fetched = useFetched(typed, async () => ({ typed, list: trigger ? await suggest(trigger) : [] }));
  const suggestions = trigger && fetched?.typed?.[0] === trigger.sign ? fetched.list : [];
  useEffect(() => setChosen(0), [fetched]);
  useLayoutEffect(
    () => document.getElementById(`suggestion-${chosen}`)?.scrollIntoView({ block: "nearest" }),
    [chosen],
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
  const take = ({ insert, chip }: Suggestion) => {
    replace(trigger?.start ?? cursor, cursor, insert);
    chip?.().then(attach, fail);
  };

  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing || event.shiftKey || event.altKey) return;
    // The page is drawn once a frame, so a fast typist can be ahead of the suggestions.
    const { text: now } = draft.value;
    const current = triggerAt(now, field.current?.selectionStart ?? 0);
    const suggestion = current && fetched?.typed === current.sign + current.query ? suggestions[chosen] : undefined;
    const lastPrompt = () => chat.value.transcript.rows.findLast((row) => row.kind === "prompt")?.input.text ?? "";
    const { key } = event;
    const step = key === "ArrowDown" ? 1 : key === "ArrowUp" ? -1 : 0;
    const completes = key === "Tab" || (key === "Enter" && suggestion?.insert !== `${now} `);

    if (step && suggestions.length > 0) setChosen((index) => (index + step + suggestions.length) % suggestions.length);
    else if (suggestion && completes) take(suggestion);
    else if (key === "Enter") send();
    else if (key === "ArrowUp" && !now) replace(0, 0, lastPrompt());
    else if (key !== "Escape") return;
    else if (suggestions.length > 0) setDismissed(now);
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
      {suggestions.length > 0 && <Suggestions list={suggestions} chosen={chosen} take={take} />}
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
        aria-activedescendant={suggestions.length > 0 ? `suggestion-${chosen}` : undefined}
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
