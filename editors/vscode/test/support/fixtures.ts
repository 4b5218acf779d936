// One VS Code and one model for a whole run; a new folder, window and server for each test.

import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test as base, type BrowserContext, expect, type Page } from "@playwright/test";
import { Editor } from "./editor";
import { Model } from "./model";
import { type CodeServer, launchChromium, put, startCodeServer } from "./programs";

export interface Setup {
  files?: Record<string, string | Buffer>;
  /** VS Code's user settings. */
  settings?: Record<string, unknown>;
  /** More lines for pilcrow's `config.toml`. */
  config?: string;
  /** Leaves the scripted model out of `config.toml`. */
  firstRun?: boolean;
  /** The panel will not get as far as a chat, so that is not waited for. */
  blocked?: boolean;
}

const SETTINGS = {
  "files.autoSave": "off",
  "security.workspace.trust.enabled": false,
  "workbench.startupEditor": "none",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.reduceMotion": "on",
  "workbench.tips.enabled": false,
  "chat.disableAIFeatures": true,
  "git.enabled": false,
  "telemetry.telemetryLevel": "off",
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "typescript.disableAutomaticTypeAcquisition": true,
  "json.schemaDownload.enable": false,
  "npm.fetchOnlinePackageInfo": false,
  "remote.autoForwardPorts": false,
  "editor.quickSuggestions": { other: "off" },
  "editor.minimap.enabled": false,
  "editor.stickyScroll.enabled": false,
  "editor.cursorBlinking": "solid",
};

export const test = base.extend<
  { start: (setup?: Setup) => Promise<Editor> },
  { model: Model; vscode: CodeServer; window: BrowserContext }
>({
  model: [
    // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
    async ({}, use) => {
      const model = new Model();
      await model.listen();
      await use(model);
      model.close();
    },
    { scope: "worker" },
  ],
  vscode: [
    async ({ model }, use) => {
      const folder = await realpath(await mkdtemp(join(tmpdir(), "pilcrow-vscode-")));
      const vscode = await startCodeServer(folder, model.address);
      await use(vscode);
      await vscode.stop();
      await rm(folder, { recursive: true, maxRetries: 5 });
    },
    { scope: "worker", timeout: 300_000 },
  ],
  window: [
    // eslint-disable-next-line no-empty-pattern -- As above.
    async ({}, use) => {
      const browser = await launchChromium();
      const context = await browser.newContext({
        viewport: { width: 1280, height: 800 },
        permissions: ["clipboard-read", "clipboard-write"],
      });
      context.setDefaultTimeout(60_000);
      await use(context);
      await browser.close();
    },
    { scope: "worker", timeout: 120_000 },
  ],
  start: async ({ model, vscode, window }, use, info) => {
    const page = await window.newPage();
    page.on("dialog", (dialog) => void dialog.accept());
    model.script();
    model.ollamaModels = [];
    await use((setup = {}) => openWindow(page, vscode, model, setup));
    if (info.status !== info.expectedStatus) await page.screenshot({ path: info.outputPath("failure.png") });
    // Leaving the page, unlike closing it, ends its extension host, and with that its server.
    await page.goto("about:blank");
    await page.close();
  },
});

async function openWindow(page: Page, vscode: CodeServer, model: Model, setup: Setup): Promise<Editor> {
  const workspace = join(await mkdtemp(join(vscode.folder, "w")), "shop");
  for (const [path, content] of Object.entries(setup.files ?? { "notes.txt": "" })) put(join(workspace, path), content);
  const provider = setup.firstRun
    ? ""
    : `provider = "openai-chat"\nbase_url = "${model.address}/v1"\nmodel = "scripted"\n`;
  put(join(vscode.folder, "pilcrow/config.toml"), provider + (setup.config ?? ""));
  const settings = Object.entries({ ...SETTINGS, ...setup.settings });
  for (const [scope, isMachine] of [
    ["User", false],
    ["Machine", true],
  ] as const) {
    const own = settings.filter(([name]) => name.startsWith("pilcrow.") === isMachine);
    put(join(vscode.folder, "profile", scope, "settings.json"), JSON.stringify(Object.fromEntries(own)));
  }

  await page.goto(`${vscode.address}?folder=${workspace}`);
  const editor = new Editor(page, workspace);
  await expect(editor.status).toBeVisible();
  await editor.showPanel();
  if (!setup.blocked) await expect(editor.button(/^Mode: /)).toBeVisible();
  return editor;
}
