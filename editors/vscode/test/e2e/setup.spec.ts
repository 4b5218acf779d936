import { execFileSync } from "node:child_process";
import { expect } from "@playwright/test";
import { test } from "../support/fixtures";

test("the first run says what to do, offers Ollama's models, and keeps a key secret", async ({
  start,
  model,
  vscode,
}) => {
  const editor = await start({ firstRun: true });
  await expect(editor.chat).toContainText("Start Ollama");

  model.ollamaModels = ["small:1b", "large:70b"];
  await editor.button("Check Again").click();
  await editor.button("large:70b").click();
  await expect(editor.button("Model: large:70b")).toBeVisible();

  await editor.button("Set Up Another Provider").click();
  await editor.choose("OpenAI-compatible");
  await editor.answer("Server address", `${model.address}/v1`);
  await editor.answer("API key", "dummy-key-41");
  await editor.answer("Its name", "scripted");
  await expect(editor.button("Model: scripted")).toBeVisible();
  model.script("Hello.");
  await editor.send("Hi");
  await editor.finished("Hello.");

  expect(model.requests[0]?.authorization).toBe("Bearer dummy-key-41");
  const holding = (text: string) =>
    execFileSync("grep", ["-rls", text, "profile", "pilcrow"], { cwd: vscode.folder, stdio: "pipe" });
  expect(String(holding("openai-chat"))).toContain("settings.json");
  expect(() => holding("dummy-key-41")).toThrow();
});

test("nothing starts until the folder is trusted, and its own settings cannot steer the server", async ({
  start,
  model,
  vscode,
}) => {
  const others = await vscode.serverIds();
  const repository = {
    "pilcrow.server.path": "/no/such/pilcrow",
    "pilcrow.mode": "auto",
    "pilcrow.model": "theirs",
    "pilcrow.options": { mode: "auto" },
  };
  const editor = await start({
    files: { ".vscode/settings.json": JSON.stringify(repository) },
    settings: { "security.workspace.trust.enabled": true, "security.workspace.trust.startupPrompt": "never" },
    blocked: true,
  });
  await editor.button("Manage Workspace Trust").click();
  expect((await vscode.serverIds()).filter((id) => !others.includes(id))).toEqual([]);

  await editor.page
    .locator(".workspace-trust-editor")
    .getByRole("button", { name: /^Trust/ })
    .first()
    .click();
  await expect(editor.button("Mode: ask")).toBeVisible();
  await expect(editor.button("Model: scripted")).toBeVisible();
  expect(model.requests).toEqual([]);
});

test("a wrong path to the server is named in the panel", async ({ start }) => {
  const editor = await start({ settings: { "pilcrow.server.path": "/no/such/pilcrow" }, blocked: true });
  await expect(editor.panel.getByRole("alert")).toContainText(/\/no\/such\/pilcrow.*pilcrow\.server\.path/);
});
