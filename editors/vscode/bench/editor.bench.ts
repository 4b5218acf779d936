// Times the main actions through the real editor and server, on small and very large inputs.

import { expect } from "@playwright/test";
import type { Editor } from "../test/support/editor";
import { test } from "../test/support/fixtures";
import { tool } from "../test/support/model";
import { type Goal, time } from "./stopwatch";
import { table } from "./table";

const config = "context_window = 100000000\nmax_steps = 10000";

const inBuffer = (text: RegExp): Goal => ({ where: "window", selector: ".view-line", text });
const inInset = (text: RegExp): Goal => ({ where: "window", selector: ".review-widget", text });
const inPanel = (selector: string, text?: RegExp): Goal => ({ where: "panel", selector, text });

/** Gives the ways to time keys in `editor`. The figures go in one column of a table. */
function keys(editor: Editor, note: ReturnType<typeof table>, column: string) {
  const timed = (how: "press" | "type") => async (keys: string, goals: Record<string, Goal>) => {
    for (const [row, ms] of await time(editor, () => editor.page.keyboard[how](keys), goals)) note(row, column, ms);
  };
  return { press: timed("press"), type: timed("type") };
}

/** Opens each file of the folder `many` in a tab, by the explorer. */
async function openMany(editor: Editor, amount: number): Promise<void> {
  const { page } = editor;
  await editor.command("View: Show Explorer");
  await page.getByRole("treeitem", { name: "many" }).click();
  await page.getByRole("treeitem", { name: "0.txt", exact: true }).waitFor();
  for (let index = 0; index < amount; index++) {
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Space");
    await editor.pane.locator(`.monaco-editor[data-uri$="/${index}.txt"]`).waitFor();
  }
  await editor.showPanel();
}

const REVIEWS = [
  { name: "1 kB, 3 hunks", lines: 24, hunks: 3, others: 0 },
  { name: "200 kB, 500 hunks", lines: 4_000, hunks: 500, others: 0 },
  { name: "10 MB, 3 hunks", lines: 200_000, hunks: 3, others: 0 },
  { name: "1 kB, 500 open buffers", lines: 24, hunks: 3, others: 500 },
];

test.describe("review", () => {
  const note = table("review (ms)");
  for (const { name, lines, hunks, others } of REVIEWS) {
    test(name, async ({ start, model }) => {
      const line = (index: number) =>
        `${index % 8 === 2 && index < 8 * hunks ? "OLD" : "any"} line ${index} `.padEnd(49, ".");
      const text = Array.from({ length: lines }, (_, index) => `${line(index)}\n`).join("");
      const many = Array.from({ length: others }, (_, index) => [`many/${index}.txt`, text] as const);
      const settings = {
        "workbench.editor.enablePreview": false,
        "workbench.editor.showTabs": "single",
        "explorer.autoReveal": false,
      };
      const editor = await start({ files: { "a.txt": text, ...Object.fromEntries(many) }, config, settings });
      const { press, type } = keys(editor, note, name);
      if (others > 0) await openMany(editor, others);
      await editor.open("a.txt");
      const edit = tool("edit_file", { path: "a.txt", old_text: "OLD", new_text: "NEW", replace_all: true });
      model.script("Ready.", edit, "Dropped.", edit, "Finished.");
      await editor.send("Warm up");
      await editor.finished("Ready.");

      await editor.message.fill("Change it");
      await press("Enter", { "prompt to the window's first proposed lines": inInset(/NEW line 2 /) });
      await editor.button("Reject All").click();
      await editor.finished("Dropped.");

      await editor.goTo(5);
      await editor.page.keyboard.type("the first keys are slow ");
      await type("typing with no hunk?", { "20 keys with no proposal": inBuffer(/hunk\?/) });
      await editor.page.keyboard.press("Control+s");
      await expect(editor.page.locator(".editor-group-container .title.dirty")).toHaveCount(0);

      await editor.message.fill("Change it after all");
      await press("Enter", {
        "prompt to a later proposal's card": inPanel(".approval"),
        "to its marks in the buffer": { where: "window", selector: ".cdr[class*=TextEditorDecorationType]" },
        "to its proposed lines": inInset(/NEW line 2 /),
      });
      await expect(editor.lenses("Accept").first()).toBeVisible();
      await editor.goTo(1);
      await type("typing above a hunk!", { "20 keys above it": inBuffer(/hunk!/) });
      await type("\nand then\nmore\nlast!", { "20 keys that move it thrice": inBuffer(/last!/) });
      await press("Alt+y", { "accept a hunk": inBuffer(/NEW line 2 /) });
      await expect(editor.pane.locator(".codelens-decoration").first()).toContainText(`of ${hunks - 1}`);
      if (hunks > 3) await press("Alt+k", { "go to the last hunk": inInset(new RegExp(`NEW line ${8 * hunks - 6} `)) });
      await press("Control+Shift+Alt+y", { "accept all, to the turn's end": inPanel(".card", /1 file changed/) });
      await editor.button("Undo").focus();
      await press("Enter", { "undo the turn": inPanel(".card", new RegExp(`${hunks} hunks undone`)) });
    });
  }
});

test.describe("chat", () => {
  const note = table("chat (ms)");
  for (const [turns, files] of [
    [1, 100],
    [100, 100_000],
  ] as const) {
    // A turn is a prompt, a reply with 97 calls, their results, and a last reply.
    const name = `${100 * turns} messages, ${files} files`;
    test(name, async ({ start, model, vscode }) => {
      const many = Array.from({ length: files }, (_, index) => [`part${index % 100}/file${index}.txt`, ""] as const);
      const editor = await start({ files: { "a.txt": "line\n".repeat(10_000), ...Object.fromEntries(many) }, config });
      const { press, type } = keys(editor, note, name);
      for (let turn = 1; turn <= turns; turn++) {
        model.script(
          Array.from({ length: 97 }, (_, call) =>
            tool("read_file", { path: "a.txt", offset: 97 * turn + call, limit: 1 }),
          ),
          `Reply ${turn}.`,
        );
        await vscode.runTurn(editor.workspace, "long", `Prompt ${turn}`);
      }

      await editor.command("Show Sessions");
      await expect(editor.option("long")).toBeVisible();
      await press("Enter", { resume: inPanel(".reply", new RegExp(`Reply ${turns}\\.`)) });
      model.script("Short.", [
        ...Array.from({ length: 20_000 }, (_, index) => (index % 50 === 0 ? "\n\n" : "word ")),
        "DONE",
      ]);
      await editor.message.fill("Be brief");
      await press("Enter", { "prompt to reply": inPanel(".reply", /Short\./) });
      await editor.finished("Short.");
      await editor.message.fill("Go on");
      await press("Enter", { "a reply of 20,000 deltas": inPanel(".reply:last-of-type > * > :last-child", /DONE/) });
      await editor.finished("DONE");
      await type("@part42/file42.txt", { "18 keys of a mention, to its file": inPanel("#suggestion-0", /file42\./) });
    });
  }
});
