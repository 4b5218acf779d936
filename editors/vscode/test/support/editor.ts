// VS Code's window, as a user works it.

import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, type FrameLocator, type Locator, type Page } from "@playwright/test";

export class Editor {
  readonly panel: FrameLocator;
  readonly message: Locator;
  readonly chat: Locator;
  readonly approval: Locator;
  /** The active text editor. */
  readonly pane: Locator;
  /** The lines under review that are shown between the buffer's. */
  readonly insets: Locator;
  readonly status: Locator;
  readonly toasts: Locator;
  readonly picker: Locator;

  constructor(
    readonly page: Page,
    readonly workspace: string,
  ) {
    this.panel = page.frameLocator('iframe.webview[src*="extensionId=pilcrow"]').frameLocator("#active-frame");
    this.message = this.panel.getByRole("textbox", { name: "Message" });
    this.chat = this.panel.getByRole("log");
    this.approval = this.panel.getByRole("region", { name: /^Approval/ });
    this.pane = page.locator(".editor-group-container.active .editor-instance");
    this.insets = this.pane.locator(".review-widget");
    this.status = page.locator('[id="pilcrow.pilcrow.work"]');
    this.toasts = page.locator(".notification-toast");
    this.picker = page.locator(".quick-input-widget");
  }

  button(name: string | RegExp): Locator {
    return this.panel.getByRole("button", { name, exact: true });
  }

  /** The actions above hunks that have this title, from the top down. */
  lenses(title: string): Locator {
    return this.pane.locator(".codelens-decoration a", { hasText: new RegExp(`^\\s*${title}$`) });
  }

  tab(name: string): Locator {
    return this.page.getByRole("tab", { name });
  }

  async showPanel(): Promise<void> {
    await this.page.locator(".activitybar").getByRole("tab", { name: "pilcrow" }).click();
  }

  /** Runs a command from the palette. */
  async command(title: string): Promise<void> {
    await this.page.locator(".command-center-center").click();
    await this.picker.locator("input[type=text]").fill(`>${title}`);
    await this.choose(title);
  }

  async reload(): Promise<void> {
    await Promise.all([this.page.waitForEvent("load"), this.command("Developer: Reload Window")]);
  }

  async choose(label: string): Promise<void> {
    await this.option(label).locator(".label-name").first().click();
  }

  option(label: string): Locator {
    return this.picker.locator(".monaco-list-row", { hasText: label }).first();
  }

  /** Answers the input box that mentions `question`. */
  async answer(question: string, text: string): Promise<void> {
    await expect(this.picker).toContainText(question);
    await this.picker.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async open(path: string): Promise<void> {
    await this.page.locator(".command-center-center").click();
    await this.picker.locator("input[type=text]").fill(join(this.workspace, path));
    const name = path.split("/").at(-1) ?? path;
    await this.choose(name);
    await expect(this.pane.locator(`.monaco-editor.focused[data-uri$="${name}"]`)).toBeVisible();
  }

  /** Puts the cursor at the start of a line. */
  async goTo(line: number): Promise<void> {
    await this.page.locator(".command-center-center").click();
    await this.picker.locator("input[type=text]").fill(`:${line}`);
    await this.choose(`${line}`);
    await expect(this.page.locator('[id="status.editor.selection"]')).toContainText(`Ln ${line}, Col 1`);
  }

  async send(text: string): Promise<void> {
    await this.message.fill(text);
    await this.message.press("Enter");
  }

  /** Types `text` at the end of a field and presses Enter, faster than the panel is drawn. */
  async rush(field: Locator, text: string): Promise<void> {
    await field.evaluate((field: HTMLInputElement, text) => {
      field.value += text;
      field.dispatchEvent(new Event("input"));
      field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
    }, text);
  }

  /** Waits until the chat shows `text` and the turn has ended. */
  async finished(text: string): Promise<void> {
    await expect(this.chat).toContainText(text);
    await expect(this.chat).toHaveAttribute("aria-busy", "false");
  }

  /** Waits until the visible part of the active buffer is `text`. */
  async expectBuffer(text: string): Promise<void> {
    const read = () =>
      this.pane.locator(".view-lines > .view-line").evaluateAll((lines) =>
        lines
          .filter((line) => !line.closest(".review-widget"))
          .toSorted((a, b) => parseInt(a.style.top) - parseInt(b.style.top))
          .map((line) => line.textContent.replaceAll("\u00a0", " "))
          .join("\n"),
      );
    await expect.poll(read).toBe(text);
  }

  /** A file's text, or nothing if there is no such file. */
  disk(path: string): Promise<string | undefined> {
    return readFile(join(this.workspace, path), "utf8").catch(() => undefined);
  }
}
