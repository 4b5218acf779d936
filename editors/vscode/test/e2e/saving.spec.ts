import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "../support/fixtures";
import { gate, tool } from "../support/model";

const config = 'mode = "auto"\nsandbox = false\ndiagnostics_wait_ms = 0';
const edit = (path: string, old_text = "old") => tool("edit_file", { path, old_text, new_text: "new" });

test("an edit is saved without format-on-save, wherever the keyboard is", async ({ start, model }) => {
  const untidy = '{"b":   "old"}  ';
  const editor = await start({
    files: { "front.json": untidy, "behind.json": untidy, "aside.json": untidy },
    config,
    settings: {
      "workbench.editor.enablePreview": false,
      "editor.formatOnSave": true,
      "files.trimTrailingWhitespace": true,
      "[json]": { "files.insertFinalNewline": true },
    },
  });
  const { keyboard } = editor.page;
  const edited = untidy.replace("old", "new");
  for (const name of ["aside.json", "behind.json", "front.json"]) await editor.open(name);

  await test.step("in the panel", async () => {
    model.script(edit("front.json"), edit("behind.json"), "Two done.");
    await editor.send("Edit two");
    await editor.finished("Two done.");
    expect([await editor.disk("front.json"), await editor.disk("behind.json")]).toEqual([edited, edited]);
    await expect(editor.tab("front.json")).toHaveAttribute("aria-selected", "true");
    await expect(editor.page.locator(".tab.dirty")).toHaveCount(0);
  });

  await test.step("in another file, which gets every key", async () => {
    const typing = gate();
    model.script([typing, edit("aside.json")], "Third done.");
    await editor.send("Edit the third");
    await editor.goTo(1);
    let typed = "";
    do {
      await keyboard.type("1", { delay: 200 });
      typed += "1";
      typing.open();
    } while (model.requests.length < 2);
    await editor.finished("Third done.");
    expect(await editor.disk("aside.json")).toBe(edited);
    await expect(editor.page.locator('[id="status.editor.selection"]')).toContainText(`Col ${typed.length + 1}`);
    await expect(editor.page.locator(".tab.dirty")).toHaveText([/front\.json/]);
  });

  await test.step("the user's own save still tidies it", async () => {
    await editor.open("aside.json");
    await expect(editor.page.locator('[id="status.editor.mode"]')).toHaveText("JSON");
    await keyboard.press("Control+s");
    await expect.poll(() => editor.disk("aside.json")).toMatch(/"new"\s*}\n$/);
  });
});

test("a buffer that a command rewrote is reloaded before the next edit", async ({ start, model }) => {
  const editor = await start({ files: { "a.txt": "old\n" }, config });
  await editor.open("a.txt");
  model.script(
    edit("a.txt"),
    tool("run_command", { command: "echo tail >> a.txt" }),
    edit("a.txt", "tail"),
    "Finished.",
  );
  await editor.send("Edit it twice");
  await editor.finished("Finished.");

  expect(await editor.disk("a.txt")).toBe("new\nnew\n");
  await editor.expectBuffer("new\nnew\n");
  await expect(editor.page.locator(".tab.dirty")).toHaveCount(0);
});

test("bytes that VS Code would change on saving are kept", async ({ start, model }) => {
  const mixed = "a\r\nb\nold\r\nc\n";
  const latin = Buffer.from("café\nold\n", "latin1");
  const editor = await start({ files: { "mixed.txt": mixed, "latin.txt": latin } });
  await editor.open("latin.txt");
  model.script(edit("latin.txt"), edit("mixed.txt"), "Finished.");
  await editor.send("Edit both");
  await editor.lenses("Accept").click();
  await editor.finished("Finished.");

  expect(await readFile(join(editor.workspace, "latin.txt"))).toEqual(latin);
  expect(await editor.disk("mixed.txt")).toBe(mixed.replace("old", "new"));
  await editor.expectBuffer("a\nb\nnew\nc\n");
});
