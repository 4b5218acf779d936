import { expect } from "@playwright/test";
import { test } from "../support/fixtures";
import { type Reply, tool } from "../support/model";

const TEXT = "one\ntwo\nthree\nfour\nfive\nsix\n";
const BOTH = TEXT.replace("two", "TWO").replace("six", "SIX\n<b>$(bug)</b> &amp;");

/** A proposal for `a.txt`, and a reply that says `done`. */
function propose(content: string, done = "Finished."): Reply[] {
  return [tool("read_file", { path: "a.txt" }), tool("write_file", { path: "a.txt", content }), done];
}

test("hunks follow typing, are decided one by one, and each accept is one Ctrl+Z", async ({ start, model }) => {
  const editor = await start({ files: { "a.txt": TEXT } });
  const { keyboard } = editor.page;
  model.script(...propose(BOTH));
  await editor.send("Shout");

  await expect(editor.insets).toContainText(["TWO", "<b>$(bug)</b> &amp;"]);
  await editor.expectBuffer(TEXT);
  await expect(editor.tab("a.txt")).not.toHaveClass(/dirty/);
  await expect(editor.status).toContainText("1 waiting");

  await editor.goTo(1);
  await keyboard.type("mine\n");
  await editor.lenses("Accept").first().click();
  await editor.expectBuffer(`mine\n${TEXT.replace("two", "TWO")}`);
  await expect(editor.insets).toHaveCount(1);
  await expect(editor.lenses("Comment")).toHaveCount(1);
  await editor.lenses("Comment").click();
  await editor.answer("instead", "six is fine");
  await editor.finished("Finished.");

  await editor.expectBuffer(`mine\n${TEXT.replace("two", "TWO")}`);
  await expect(editor.insets).toHaveCount(0);
  expect(model.heard("tool")).toContain("six is fine");
  expect(await editor.disk("a.txt")).toBe(TEXT);
  await editor.goTo(1);
  await keyboard.press("Control+z");
  await editor.expectBuffer(`mine\n${TEXT}`);
});

test("a hunk that the user has typed in is a conflict, and their text stays", async ({ start, model }) => {
  const editor = await start({ files: { "a.txt": TEXT } });
  model.script(...propose(BOTH));
  await editor.send("Shout");
  await expect(editor.insets).toHaveCount(2);

  await editor.goTo(2);
  await editor.page.keyboard.type("my ");
  await expect(editor.pane).toContainText("Conflict");
  await expect(editor.approval.getByRole("img", { name: "1 conflict" })).toBeVisible();
  await editor.button("Accept All").click();

  await expect(editor.toasts).toContainText("1 hunk not applied");
  await editor.finished("Finished.");
  await editor.expectBuffer(BOTH.replace("TWO", "my two"));
  expect(model.heard("tool")).toMatch(/conflict|user (has )?changed/i);
});

test("a review works by keys and side by side, in a file with a BOM and CRLF", async ({ start, model }) => {
  const saved = (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  const editor = await start({ files: { "a.txt": saved(`é😀\n${TEXT}`) } });
  const { keyboard } = editor.page;
  const proposed = `top\né😀\n${TEXT.replace("two\n", "").replace("four", "FOUR").replace("six", "SIX")}`;
  model.script(...propose(proposed).toSpliced(2, 0, tool("write_file", { path: "new/b.txt", content: "fresh\n" })));
  await editor.send("Change it");
  await expect(editor.insets).toContainText(["top", "FOUR", "SIX"]);

  await editor.command("Show Side by Side");
  await expect(editor.pane.locator(".editor.modified")).toContainText(/top.*FOUR.*SIX/);
  await editor.tab("(Proposed)").getByRole("button", { name: "Close" }).click();

  await editor.goTo(1);
  await keyboard.press("Alt+y");
  const cursor = editor.page.locator('[id="status.editor.selection"]');
  await expect(cursor).toContainText("Ln 4,");
  await keyboard.press("Alt+j");
  await expect(cursor).toContainText("Ln 6,");
  await keyboard.press("Alt+n");
  await expect(cursor).toContainText("Ln 8,");
  await keyboard.press("Shift+Alt+y");
  await expect.poll(() => editor.disk("a.txt")).toBe(saved(proposed.replace("FOUR", "four")));

  await editor.approval.getByRole("button", { name: "b.txt" }).click();
  await editor.expectBuffer("fresh\n");
  expect(await editor.disk("new/b.txt")).toBeUndefined();
  await editor.lenses("Accept new file").click();
  await editor.finished("Finished.");
  expect(await editor.disk("new/b.txt")).toBe("fresh\n");
});

test("every hunk of a long proposal is drawn when it comes into view", async ({ start, model }) => {
  const text = Array.from({ length: 200 }, (_, index) => `old ${index + 1}.\n-\n-\n`).join("");
  const editor = await start({ files: { "a.txt": text } });
  model.script(tool("edit_file", { path: "a.txt", old_text: "old", new_text: "new", replace_all: true }), "Finished.");
  await editor.send("Renew");
  await expect(editor.insets.filter({ hasText: "new 5." })).toBeAttached();

  await editor.goTo(1);
  await editor.page.keyboard.press("Alt+k");
  await expect(editor.insets.filter({ hasText: "new 200." })).toBeInViewport();
  await expect(editor.pane.getByText("200 of 200")).toBeInViewport();
  await editor.page.keyboard.press("Control+Shift+Alt+y");
  await editor.finished("Finished.");
  expect(await editor.disk("a.txt")).toBe(text.replaceAll("old", "new"));
});

test("a turn is undone by hunk or whole, and what the user wrote since stays", async ({ start, model }) => {
  const editor = await start({ files: { "a.txt": TEXT }, config: 'mode = "auto"' });
  await editor.open("a.txt");
  model.script(...propose(BOTH));
  await editor.send("Shout");
  await editor.finished("1 file changed");

  await editor.button("Review Changes").click();
  await expect(editor.insets).toContainText(["two", "six"]);
  await editor.goTo(4);
  await editor.page.keyboard.type("mine\n");
  const mine = (text: string) => text.replace("four", "mine\nfour");
  await editor.insets.last().getByRole("button", { name: "Undo Hunk" }).click();
  await editor.expectBuffer(mine(TEXT.replace("two", "TWO")));
  await expect(editor.lenses("Keep")).toHaveCount(1);
  await editor.lenses("Keep").click();
  await expect(editor.lenses("Keep")).toHaveCount(0);
  await expect(editor.insets).toHaveCount(0);

  await editor.button("Undo").click();
  await editor.expectBuffer(mine(TEXT));
  await expect(editor.chat).toContainText("2 hunks undone");
  await editor.button("Redo").click();
  await editor.expectBuffer(mine(TEXT.replace("two", "TWO")));
});

test("a deletion is reviewed, and undone", async ({ start, model }) => {
  const editor = await start({ files: { "a.txt": TEXT } });
  model.script(tool("move_file", { path: "a.txt", delete: true }), "Finished.");
  await editor.send("Remove it");
  await editor.lenses("Accept deletion").click();
  await editor.finished("Finished.");
  expect(await editor.disk("a.txt")).toBeUndefined();

  await editor.button("Review Changes").click();
  await editor.lenses("Undo deletion").click();
  await expect.poll(() => editor.disk("a.txt")).toBe(TEXT);
});

test("a high-contrast theme outlines the lines that would go", async ({ start, model }) => {
  const editor = await start({
    files: { "a.txt": TEXT },
    settings: { "workbench.colorTheme": "Default High Contrast" },
  });
  model.script(...propose(TEXT.replace("two\n", "")));
  await editor.send("Shorten it");
  await expect(editor.pane.locator(".cdr[class*=TextEditorDecorationType]")).toHaveCSS("outline", /^rgb\(.* dashed/);
});
