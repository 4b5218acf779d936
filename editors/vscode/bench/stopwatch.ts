// Times an action by the browser's own clock, from its first key to the change on the page. The driver only presses
// the keys, so none of its delay is counted.

import type { Locator } from "@playwright/test";
import type { Editor } from "../test/support/editor";

/** What ends an action: an element that matches `selector` and `text`, in the window or in the panel. */
export interface Goal {
  where: "window" | "panel";
  selector: string;
  text?: RegExp;
}

/** Runs `action`, and gives the milliseconds until each of `goals`, by name. */
export async function time(
  editor: Editor,
  action: () => Promise<unknown>,
  goals: Record<string, Goal>,
): Promise<[string, number][]> {
  const pages: Record<Goal["where"], Locator> = { window: editor.status, panel: editor.chat };
  const keys = await Promise.all(Object.values(pages).map((page) => page.evaluateHandle(firstKey)));
  const ends = await Promise.all(
    Object.entries(goals).map(async ([name, { where, selector, text }]) => ({
      name,
      end: await pages[where].evaluateHandle(firstMatch, { selector, source: text?.source ?? "" }),
    })),
  );
  await action();
  const ended = await Promise.all(
    ends.map(async ({ name, end }) => ({ name, at: await end.evaluate(({ at }) => at) })),
  );
  const started = Math.min(...(await Promise.all(keys.map((key) => key.evaluate(({ at }) => at)))));
  return ended.map(({ name, at }) => [name, Math.round(at - started)]);
}

function firstKey(): { at: number } {
  const key = { at: Infinity };
  addEventListener("keydown", ({ timeStamp }) => (key.at = performance.timeOrigin + timeStamp), {
    capture: true,
    once: true,
  });
  return key;
}

function firstMatch(_element: Element, { selector, source }: { selector: string; source: string }) {
  const text = new RegExp(source.replaceAll(" ", "\\s"));
  const isThere = () => [...document.querySelectorAll(selector)].some(({ textContent }) => text.test(textContent));
  if (isThere()) throw new Error(`${selector} matches ${source} before the action.`);
  const at = new Promise<number>((resolve) => {
    new MutationObserver((_changes, observer) => {
      if (!isThere()) return;
      resolve(performance.timeOrigin + performance.now());
      observer.disconnect();
    }).observe(document.body, { subtree: true, childList: true, characterData: true });
  });
  return { at };
}
