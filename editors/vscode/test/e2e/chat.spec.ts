import { expect } from "@playwright/test";
import { test } from "../support/fixtures";
import { gate, tool } from "../support/model";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

test("a reply streams, and can be steered and cancelled", async ({ start, model }) => {
  const editor = await start({ files: { "src/a.txt": "one\ntwo\nthree\n" } });
  const { chat, page } = editor;

  await test.step("the start of a reply shows before its end is sent", async () => {
    const rest = gate();
    model.script([{ thinking: "Let me see." }, "It is **here**", rest, ": src/a.txt:3\n\n```js\nconst a = 1;\n```\n"]);
    await editor.send("Where is it?");
    await expect(chat.locator("strong")).toHaveText("here");
    await expect(editor.message).toHaveValue("");
    await expect(editor.status.getByRole("button")).toHaveAttribute("aria-label", "pilcrow is working");
    rest.open();
    await editor.finished("const a = 1;");
    await expect(editor.panel.getByRole("group", { name: "Usage" })).toContainText(/\dK in · 120 out/);
  });

  await test.step("thinking is folded, code can be copied, and a path opens its file", async () => {
    await expect(chat).not.toContainText("Let me see.");
    await editor.button("Thought").click();
    await expect(chat).toContainText("Let me see.");
    await expect(chat.locator("pre span", { hasText: "const" })).toHaveCSS("color", /rgb\((0, 0, 255|86, 156, 214)\)/);
    await editor.button("Copy code").click();
    await expect.poll(() => page.evaluate(() => navigator.clipboard.readText())).toBe("const a = 1;");
    await chat.getByRole("link", { name: "src/a.txt:3" }).press("Enter");
    await expect(page.locator('[id="status.editor.selection"]')).toContainText("Ln 3");
  });

  await test.step("a message during a turn steers it", async () => {
    const rest = gate();
    model.script(
      ["Looking.", rest, tool("todo", { items: [{ text: "Count the lines", status: "active" }] })],
      "In French, then.",
    );
    await editor.send("Count them");
    await expect(chat).toContainText("Looking.");
    await editor.send("Answer in French");
    await expect(chat.getByRole("article", { name: "Queued message" })).toContainText("Answer in French");
    // The server takes requests in order, so once it has listed files it has the message.
    await editor.message.fill("@a.txt");
    await expect(editor.panel.getByRole("option", { name: "a.txt" })).toBeVisible();
    rest.open();
    await editor.finished("In French, then.");
    expect(model.heard("user")).toContain("Answer in French");
    await expect(chat.getByRole("article", { name: "Queued message" })).toHaveCount(0);
    await expect(editor.panel.getByRole("region", { name: "To-do list" })).toContainText("Count the lines");
  });

  await test.step("Stop cancels a reply that never ends", async () => {
    model.script(["Going on and on", gate()]);
    await editor.send("Talk");
    await expect(chat).toContainText("Going on and on");
    await editor.button("Stop").click();
    await editor.finished("Stopped.");
  });
});

test("a reply full of HTML and script tags shows as text", async ({ start, model }) => {
  const editor = await start();
  const tags = [
    "<script>document.title = 'ran'</script>",
    `<img src="${model.address}/x" onerror="document.title = 'ran'">`,
    "<b>bold</b>",
  ];
  model.script(
    `${tags.join("\n\n")}\n\n![shot](${model.address}/y) [run](command:workbench.action.closeSidebar) [js](javascript:alert(1))\n\nEnd.`,
  );
  await editor.send("<i>Show me</i>");
  await editor.finished("End.");

  for (const text of [...tags, "<i>Show me</i>"]) await expect(editor.chat).toContainText(text);
  await expect(editor.chat.locator("script, img, b, i")).toHaveCount(0);
  await expect(editor.chat.getByRole("link")).toHaveText([`${model.address}/x`, "Picture: shot"]);
  expect(await editor.chat.evaluate(() => document.title)).toBe("pilcrow");
  const blocked = await editor.chat.evaluate(
    (_chat, url) =>
      new Promise((resolve) => {
        document.addEventListener("securitypolicyviolation", ({ effectiveDirective }) => resolve(effectiveDirective));
        new Image().src = url;
      }),
    `${model.address}/z`,
  );
  expect(blocked).toBe("img-src");
});

test("the agent reads unsaved text and whatever is attached", async ({ start, model }) => {
  const editor = await start({ files: { "a.txt": "saved\n", "my notes/résumé.txt": "curriculum\n" } });
  const { message, page } = editor;

  await test.step("unsaved text", async () => {
    await editor.open("a.txt");
    await page.keyboard.type("é😀 not yet ");
    model.script(tool("read_file", { path: "a.txt" }), "Read.");
    await editor.send("Read it");
    await editor.finished("Read.");
    expect(model.heard("tool")).toContain("é😀 not yet saved");
    expect(model.heard("user")).toContain("a.txt");
    expect(await editor.disk("a.txt")).toBe("saved\n");
    await expect(
      editor.chat.getByRole("group", { name: "read_file a.txt" }).getByRole("img", { name: "Done" }),
    ).toBeVisible();
  });

  await test.step("a selection, a file and a picture, by keyboard", async () => {
    await editor.goTo(2);
    await page.keyboard.type("chosen");
    await page.keyboard.press("Shift+Home");
    await page.keyboard.press("Control+Alt+p");
    await expect(editor.button("Remove a.txt:2")).toBeVisible();
    await expect(message).toBeFocused();
    await page.keyboard.type("See @sum");
    await expect(editor.panel.getByRole("option")).toHaveText(["résumé.txt my notes"]);
    await page.keyboard.press("Enter");
    await expect(editor.button("Remove my notes/résumé.txt")).toBeVisible();
    await message.evaluate((field, pixel) => {
      const clipboardData = new DataTransfer();
      clipboardData.items.add(
        new File([Uint8Array.from(atob(pixel), (byte) => byte.charCodeAt(0))], "dot.png", { type: "image/png" }),
      );
      clipboardData.items.add(new File(["%PDF"], "paper.pdf", { type: "application/pdf" }));
      field.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    }, PIXEL);
    await expect(editor.button("Remove dot.png")).toBeVisible();
    await expect(editor.panel.getByRole("alert")).toContainText("paper.pdf is not a PNG");

    model.script("Seen.");
    await page.keyboard.press("Enter");
    await editor.finished("Seen.");
    for (const attached of ["chosen", "curriculum", PIXEL]) expect(model.heard("user")).toContain(attached);
  });

  await test.step("Enter ahead of the suggestions completes what was typed", async () => {
    await message.fill("And @");
    await expect(editor.panel.getByRole("option").first()).toContainText("selection");
    await editor.rush(message, "a.tx");
    await expect(message).toHaveValue("And @a.txt ");
  });

  await test.step("a folder, from the explorer", async () => {
    await editor.command("View: Show Explorer");
    await page.getByRole("treeitem", { name: "my notes" }).click({ button: "right" });
    await page.getByRole("menuitem", { name: "Add to pilcrow Chat" }).hover();
    await page.keyboard.press("Enter");
    await expect(editor.button("Remove my notes")).toBeVisible();
    model.script("Listed.");
    await editor.send("And this");
    await editor.finished("Listed.");
    expect(model.heard("user")).toMatch(/my notes\/:\s+```\s+résumé\.txt/);
  });
});

test("scrolling up reaches the start of a long session", async ({ start, model }) => {
  const editor = await start({ files: { "a.txt": "line\n".repeat(1100) }, config: "context_window = 1000000" });
  for (let turn = 0; turn < 11; turn++) {
    model.script(
      Array.from({ length: 100 }, (_, call) =>
        tool("read_file", { path: "a.txt", offset: 100 * turn + call + 1, limit: 1 }),
      ),
      `Reply ${turn}.`,
    );
    await editor.send(`Prompt ${turn}.`);
    await editor.finished(`Reply ${turn}.`);
  }
  await editor.send("/new");
  await editor.panel.getByRole("navigation").getByRole("button", { name: "Prompt 0." }).click();
  await expect(editor.chat.getByText("Reply 10.")).toBeInViewport();
  await expect(editor.chat).not.toContainText("Prompt 0.");

  await editor.chat.evaluate(async (chat) => {
    while (!chat.textContent.includes("Prompt 0.")) {
      chat.scrollTop = 0;
      await new Promise(requestAnimationFrame);
    }
  });
  await expect(editor.chat.locator(".tool")).toHaveCount(1100);
  await editor.button("Go to the end").click();
  await expect(editor.chat.getByText("Reply 10.")).toBeInViewport();
});

test("sessions can be configured, rewound, renamed, resumed and deleted", async ({ start, model }) => {
  const editor = await start({ files: { "a.txt": "old\n" } });
  const { chat, page } = editor;

  await test.step("pickers and slash commands", async () => {
    await editor.button("Model: scripted").click();
    await editor.choose("scripted-large");
    await editor.button("Thinking level: default").click();
    await editor.choose("high");
    await expect(editor.button("Thinking level: high")).toBeVisible();
    await editor.button("Mode: ask").click();
    await editor.choose("plan");
    model.script("My plan.", tool("write_file", { path: "b.txt", content: "b\n" }), "Carried out.");
    await expect(editor.button("Mode: plan")).toBeVisible();
    await editor.send("Plan it");
    await editor.button("Carry Out in Auto").click();
    await editor.finished("Carried out.");
    expect(model.requests.at(-1)?.model).toBe("scripted-large");
    expect(await editor.disk("b.txt")).toBe("b\n");

    await editor.message.fill("/usa");
    await expect(editor.panel.getByRole("option")).toHaveCount(1);
    await page.keyboard.press("Tab");
    await expect(editor.message).toHaveValue("/usage ");
  });

  await test.step("editing a prompt rewinds the chat and the files", async () => {
    model.script(tool("edit_file", { path: "a.txt", old_text: "old", new_text: "new" }), "Edited.", "Left alone.");
    await editor.send("Change it");
    await editor.finished("Edited.");
    await editor.button("Edit and rewind to here").last().click();
    await expect(editor.message).toHaveValue("Change it");
    expect(await editor.disk("a.txt")).toBe("new\n");
    await editor.send("Leave it");
    await editor.finished("Left alone.");
    await expect(chat).not.toContainText("Edited.");
    expect(model.heard()).not.toContain("Change it");
    expect(await editor.disk("a.txt")).toBe("old\n");
  });

  await test.step("the session list", async () => {
    const press = async (session: string, button: string) => {
      await editor.option(session).hover();
      await editor.option(session).getByRole("button", { name: button }).click();
    };
    await editor.command("Show Sessions");
    await press("Plan it", "Rename");
    await editor.answer("new name", "$(bug) kept");
    await expect(editor.option("$(bug) kept")).toBeVisible();
    await editor.choose("Plan it");
    await expect(chat).toContainText("Edited.");

    await editor.command("Show Sessions");
    await press("Plan it", "Delete");
    await page.getByRole("dialog").getByRole("button", { name: "Delete" }).click();
    await expect(editor.picker.locator(".monaco-list-row")).toHaveText([/kept/]);
    await editor.choose("kept");
    await expect(chat).toContainText("Left alone.");
    await editor.send("/new");
    await expect(editor.panel.getByRole("navigation", { name: "Recent sessions" })).toContainText("$(bug) kept");
  });
});

test("a session that is in use elsewhere opens as a copy", async ({ start, model, vscode }) => {
  const editor = await start();
  const rest = gate();
  model.script("Earlier reply.", [rest, "Later reply."]);
  await vscode.runTurn(editor.workspace, "theirs", "Begin");
  const elsewhere = vscode.runTurn(editor.workspace, "theirs", "Go on");
  await expect.poll(() => model.requests).toHaveLength(2);

  await editor.command("Show Sessions");
  await editor.choose("theirs");
  await editor.toasts.getByRole("button", { name: "Open a Copy" }).click();
  await expect(editor.chat).toContainText("Earlier reply.");
  rest.open();
  await elsewhere;
});
