// Times the main actions through the real editor and server, on a small and a very large input. Each figure runs from
// the input to the result on the page, and includes the browser driver's own delay, which is printed first.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "@playwright/test";
import type { Editor } from "../test/support/editor";
import { test } from "../test/support/fixtures";
import { tool } from "../test/support/model";
import { BINARY } from "../test/support/programs";

const config = "context_window = 100000000\nmax_steps = 10000";

/** Runs `action`, and prints how long it is until `text` is in what `selector` finds, in the window or the panel. */
async function time(
  editor: Editor,
  what: string,
  action: () => Promise<unknown>,
  where: "window" | "panel",
  selector: string,
  text: RegExp,
): Promise<void> {
  const root = await (where === "panel" ? editor.chat : editor.status).elementHandle();
  const frame = await root.ownerFrame();
  if (!frame) throw new Error("The page has gone.");
  const started = performance.now();
  await action();
  await frame.waitForFunction(
    ([selector, source]) =>
      new RegExp(source).test(
        [...document.querySelectorAll(selector)]
          .map((found) => found.textContent)
          .join("\n")
          .replaceAll("\u00a0", " "),
      ),
    [selector, text.source] as const,
    { timeout: 300_000 },
  );
  console.log(`${what}: ${Math.round(performance.now() - started)} ms`);
}

const INPUTS = [
  { name: "1 kB file, 3 hunks", lines: 24, hunks: 3 },
  { name: "200 kB file, 500 hunks", lines: 4_000, hunks: 500 },
  { name: "10 MB file, 3 hunks", lines: 200_000, hunks: 3 },
];

for (const { name, lines, hunks } of INPUTS) {
  test(`review: ${name}`, async ({ start, model }) => {
    const line = (index: number) =>
      `${index % 8 === 2 && index < 8 * hunks ? "OLD" : "any"} line ${index} `.padEnd(49, ".");
    const text = Array.from({ length: lines }, (_, index) => `${line(index)}\n`).join("");
    const editor = await start({ files: { "a.txt": text }, config });
    const { keyboard } = editor.page;
    const lens = ".codelens-decoration";
    await editor.open("a.txt");
    model.script(
      "Ready.",
      tool("edit_file", { path: "a.txt", old_text: "OLD", new_text: "NEW", replace_all: true }),
      "Finished.",
    );
    await editor.send("Warm up");
    await editor.finished("Ready.");
    await time(editor, "driver's delay", () => keyboard.press("Shift"), "window", ".view-line", /OLD/);

    await editor.goTo(5);
    await time(
      editor,
      "type 20 keys with no proposal",
      () => keyboard.type("typing with no hunk?"),
      "window",
      ".view-line",
      /hunk\?/,
    );
    await keyboard.press("Control+s");
    await expect(editor.tab("a.txt")).not.toHaveClass(/dirty/);

    await editor.message.fill("Change it");
    await time(editor, "prompt to proposal", () => keyboard.press("Enter"), "window", ".review-widget", /NEW line 2 /);
    await expect(editor.lenses("Accept").first()).toBeVisible();
    await editor.goTo(1);
    await time(
      editor,
      "type 20 keys above it",
      () => keyboard.type("typing above a hunk!"),
      "window",
      ".view-line",
      /hunk!/,
    );
    await time(editor, "accept a hunk", () => keyboard.press("Alt+y"), "window", ".view-line", /NEW line 2 /);
    await expect(editor.pane.locator(lens).first()).toContainText(`of ${hunks - 1}`);
    await time(
      editor,
      "go to the last hunk",
      () => keyboard.press("Alt+k"),
      "window",
      ".review-widget",
      new RegExp(`NEW line ${8 * hunks - 6} `),
    );
    await time(
      editor,
      "accept all, to the turn's end",
      () => keyboard.press("Control+Shift+Alt+y"),
      "panel",
      ".card",
      /1 file changed/,
    );
    await editor.button("Undo").focus();
    await time(
      editor,
      "undo the turn",
      () => keyboard.press("Enter"),
      "panel",
      ".card",
      new RegExp(`${hunks} hunks undone`),
    );
  });
}

for (const turns of [1, 100]) {
  // A turn is a prompt, a reply with 97 calls, their results, and a last reply.
  test(`a session of ${100 * turns} messages`, async ({ start, model, vscode }) => {
    const editor = await start({ files: { "a.txt": "line\n".repeat(10_000) }, config });
    const { keyboard } = editor.page;
    const env = { HOME: vscode.folder, PILCROW_HOME: join(vscode.folder, "pilcrow"), OLLAMA_HOST: model.address };
    for (let turn = 1; turn <= turns; turn++) {
      model.script(
        Array.from({ length: 97 }, (_, call) =>
          tool("read_file", { path: "a.txt", offset: 97 * turn + call, limit: 1 }),
        ),
        `Reply ${turn}.`,
      );
      const run = promisify(execFile)(BINARY, ["run", "--session", "long", `Prompt ${turn}`], {
        cwd: editor.workspace,
        env,
      });
      run.child.stdin?.end();
      await run;
    }

    await editor.command("Show Sessions");
    await expect(editor.option("long")).toBeVisible();
    await time(editor, "resume", () => keyboard.press("Enter"), "panel", ".reply", new RegExp(`Reply ${turns}\\.`));
    model.script("Short.", [
      ...Array.from({ length: 20_000 }, (_, index) => (index % 50 === 0 ? "\n\n" : "word ")),
      "DONE",
    ]);
    await editor.message.fill("Be brief");
    await time(editor, "prompt to reply", () => keyboard.press("Enter"), "panel", ".reply", /Short\./);
    await editor.finished("Short.");
    await editor.message.fill("Go on");
    await time(editor, "a reply of 20,000 deltas", () => keyboard.press("Enter"), "panel", ".reply", /DONE/);
  });
}
