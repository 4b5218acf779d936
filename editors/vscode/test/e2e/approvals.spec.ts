import { expect } from "@playwright/test";
import { test } from "../support/fixtures";
import { gate, tool } from "../support/model";

const run = (command: string, more = {}) => tool("run_command", { command, ...more });

test("commands are approved, rejected, always allowed and killed", async ({ start, model }) => {
  const editor = await start({ files: { "wait.sh": "echo waiting now; sleep 3000" } });
  const { approval } = editor;

  await test.step("once, and rejected with a comment", async () => {
    model.script(run("echo one > one.txt"), run("echo two > two.txt #\u202E"), "Finished.");
    await editor.send("Run them");
    await expect(approval.locator("pre")).toHaveText("echo one > one.txt");
    expect(await editor.disk("one.txt")).toBeUndefined();
    await editor.button("Run Once").click();
    await expect(approval.locator("pre")).toHaveText("echo two > two.txt #\\u{202e}");
    await editor.button("Reject with a comment").click();
    await approval.getByRole("textbox").fill("one is");
    await editor.rush(approval.getByRole("textbox"), " enough");
    await editor.finished("Finished.");
    expect([await editor.disk("one.txt"), await editor.disk("two.txt")]).toEqual(["one\n", undefined]);
    expect(model.heard("tool")).toContain("one is enough");
  });

  await test.step("a hidden panel notifies, and always is not asked again", async () => {
    const hidden = gate();
    model.script(
      [hidden, run("sh wait.sh", { background: true })],
      run("sh wait.sh", { background: true }),
      "Both started.",
    );
    await editor.send("Wait twice");
    await editor.showPanel();
    await expect(editor.page.locator(".part.sidebar")).toBeHidden();
    hidden.open();
    await editor.toasts.filter({ hasText: "Waiting for you" }).getByRole("button", { name: "Show" }).click();
    await editor.button("Always").click();
    await editor.finished("Both started.");
  });

  await test.step("a job is killed from the status bar", async () => {
    const jobs = editor.page.locator('[id="pilcrow.pilcrow.jobs"]');
    await expect(jobs).toContainText("2 jobs");
    await jobs.click();
    await editor.option("sh wait.sh").getByRole("button", { name: "Kill" }).click();
    await expect(jobs).toContainText("1 job");
    await jobs.click();
    await editor.choose("sh wait.sh");
    await expect(editor.page.locator(".part.panel")).toContainText(/waiting\snow/);
  });

  await test.step("always can be taken back", async () => {
    await editor.command("Revoke Allowed Commands");
    await editor.choose("sh wait.sh");
    model.script(run("sh wait.sh", { background: true }));
    await editor.send("Once more");
    await expect(approval).toContainText("sh wait.sh");
  });
});

test("a reload brings back the chat, the draft and the open approval", async ({ start, model }) => {
  const editor = await start({ files: { "a.txt": "old\n" } });
  const reload = async () => {
    await editor.reload();
    await expect(editor.chat).toContainText("First this.");
  };
  model.script(
    ["First this.", tool("edit_file", { path: "a.txt", old_text: "old", new_text: "new" })],
    run("echo ran >> log.txt"),
    "Finished.",
  );
  await editor.send("Edit and run");
  await expect(editor.insets).toContainText("new");
  await editor.message.fill("half a thought");

  await reload();
  await expect(editor.message).toHaveValue("half a thought");
  await expect(editor.insets).toContainText("new");
  await editor.lenses("Accept").click();
  await expect(editor.approval).toContainText("echo ran");

  await reload();
  await expect(editor.approval).toContainText("echo ran");
  await expect(editor.chat.getByRole("group", { name: /^run_command/ })).toHaveCount(1);
  expect(model.requests).toHaveLength(2);
  await editor.button("Run Once").click();
  await editor.finished("Finished.");
  expect([await editor.disk("a.txt"), await editor.disk("log.txt")]).toEqual(["new\n", "ran\n"]);
});

test("a reload keeps the accepted hunks of a partly decided proposal, and lands none twice", async ({
  start,
  model,
}) => {
  const editor = await start({ files: { "a.txt": "x\n-\n-\nx\n" } });
  model.script(tool("edit_file", { path: "a.txt", old_text: "x", new_text: "xx", replace_all: true }), "Finished.");
  await editor.send("Double them");
  await editor.lenses("Accept").first().click();
  await expect.poll(() => editor.disk("a.txt")).toBe("xx\n-\n-\nx\n");

  await editor.reload();
  await editor.button("Continue").click();
  await editor.finished("Finished.");
  expect(model.heard("tool")).toContain("may have run in whole or in part");
  expect(await editor.disk("a.txt")).toBe("xx\n-\n-\nx\n");
});

test("a killed server restarts, still knows the unsaved text, and continues the turn", async ({
  start,
  model,
  vscode,
}) => {
  const others = await vscode.serverIds();
  const editor = await start({ files: { "a.txt": "saved\n" } });
  await editor.open("a.txt");
  await editor.page.keyboard.type("un");
  model.script(["Half a reply", gate()], tool("read_file", { path: "a.txt" }), "Finished.");
  await editor.send("Go on for long");
  await expect(editor.chat).toContainText("Half a reply");

  const own = async () => (await vscode.serverIds()).filter((id) => !others.includes(id));
  const kill = async () => {
    for (const id of await own()) {
      others.push(id);
      process.kill(id, "SIGKILL");
    }
  };
  await kill();

  await expect(editor.button("Continue")).toBeVisible();
  expect(model.requests).toHaveLength(1);
  await editor.button("Continue").click();
  await editor.finished("Finished.");
  expect(model.heard("user")).toContain("Go on for long");
  expect(model.heard("tool")).toContain("unsaved");

  await test.step("until the fifth time", async () => {
    for (let crash = 2; crash <= 5; crash++) {
      await expect.poll(own).toHaveLength(1);
      model.script(`Before crash ${crash}.`);
      await editor.send("Are you there?");
      await editor.finished(`Before crash ${crash}.`);
      await kill();
    }
    await editor.button("Restart Server").click();
    await expect(editor.chat).toContainText("Finished.");
  });
});
