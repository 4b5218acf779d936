// Walks the real editor through its main states, in a dark, a light and a high-contrast theme. All the pictures go to test-results/states,
// and those that the manual shows go to docs/images.

import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, type Page } from "@playwright/test";
import type { Editor } from "../test/support/editor";
import { test } from "../test/support/fixtures";
import { gate, tool } from "../test/support/model";
import { put } from "../test/support/programs";
import { ROOT } from "./build";

const PUBLISHED = ["dark/review", "light/chat"];

const CART = `import { rateFor } from "./tax";

export interface Item {
  price: number;
  quantity: number;
}

export function total(items: Item[], region: string): number {
  let sum = 0;
  for (const item of items) {
    sum += item.price;
  }
  const tax = sum * rateFor(region);
  return sum + tax;
}

export function describe(item: Item): string {
  return \`\${item.quantity} at \${item.price}\`;
}
`;
const FIXED = CART.replace("sum += item.price;", "sum += item.price * item.quantity;").replace(
  "  return sum + tax;",
  "  // Round once, so that the cents add up.\n  const cents = Math.round((sum + tax) * 100);\n  return cents / 100;",
);
const files = {
  "test.sh": "echo ok 1 total; until [ -e ../go ]; do sleep 0.1; done\n",
  "src/cart.ts": CART,
  "src/tax.ts": 'export const rateFor = (region: string) => (region === "NL" ? 0.21 : 0);\n',
};
const SUMMARY = `Both faults are fixed in src/cart.ts:11.

| order | before | now |
|---|--:|--:|
| 3 × 4.10 | 4.961 | 14.88 |

A test would keep it so:

\`\`\`ts
const items = [{ price: 4.1, quantity: 3 }];
expect(total(items, "NL")).toBe(14.88);
\`\`\``;

function todo(...statuses: string[]) {
  const steps = ["Find why the totals are wrong", "Fix total()", "Run the tests"];
  return tool("todo", { items: steps.map((text, index) => ({ text, status: statuses[index] })) });
}

async function widenSideBar({ page }: Editor): Promise<void> {
  const box = await page.locator(".part.sidebar").boundingBox();
  await page.mouse.move((box?.x ?? 0) + (box?.width ?? 0), 400);
  await page.mouse.down();
  await page.mouse.move(440, 400, { steps: 2 });
  await page.mouse.up();
}

for (const [theme, colorTheme] of [
  ["dark", "Default Dark Modern"],
  ["light", "Default Light Modern"],
  ["contrast", "Default High Contrast"],
] as const) {
  const settings = {
    "workbench.colorTheme": colorTheme,
    "editor.occurrencesHighlight": "off",
    "editor.lightbulb.enabled": "off",
    "editor.fontSize": 13,
  };
  const shoot = async (page: Page, name: string) => {
    await page.mouse.move(24, 560);
    const path = join(ROOT, "test-results/states", theme, `${name}.png`);
    await page.screenshot({ path });
    if (!PUBLISHED.includes(`${theme}/${name}`)) return;
    execFileSync("convert", [
      path,
      "-strip",
      "+dither",
      "-colors",
      "255",
      `PNG8:${join(ROOT, `../../docs/images/vscode-${name}.png`)}`,
    ]);
  };

  test(`a turn, ${theme}`, async ({ start, model }) => {
    const editor = await start({
      files,
      settings,
      config: "context_window = 32000\n[models.scripted]\ninput_price = 3.0\noutput_price = 15.0\n",
    });
    const { page } = editor;
    await widenSideBar(editor);
    await editor.open("src/cart.ts");
    await shoot(page, "welcome");
    await editor.message.pressSequentially("/");
    await expect(editor.panel.getByRole("listbox")).toBeVisible();
    await shoot(page, "commands");
    await editor.message.fill("Totals are wrong for orders of more than one. Fix @ca");
    await expect(editor.panel.getByRole("option", { name: "cart.ts" })).toBeVisible();
    await shoot(page, "mention");

    const thought = gate();
    model.script(
      [
        { thinking: "The quantity is probably ignored." },
        thought,
        todo("active", "pending", "pending"),
        tool("read_file", { path: "src/cart.ts" }),
        tool("search", { pattern: "rateFor" }),
      ],
      [
        "There are two faults in `total`:\n\n1. src/cart.ts:11 adds each price once and ignores the **quantity**.\n2. The result is never rounded to cents.",
        todo("done", "active", "pending"),
        tool("write_file", { path: "src/cart.ts", content: FIXED }),
      ],
      [todo("done", "done", "active"), tool("run_command", { command: "sh test.sh" })],
      [todo("done", "done", "done")],
      SUMMARY,
    );
    await editor.message.press("Tab");
    await editor.message.press("Enter");
    await expect(editor.button("Thinking")).toBeVisible();
    await shoot(page, "thinking");
    thought.open();
    await expect(editor.lenses("Accept")).toHaveCount(2);
    await expect(editor.insets.last()).toContainText("cents");
    await shoot(page, "review");
    await editor.command("Show Side by Side");
    await expect(editor.pane.locator(".line-insert").first()).toBeVisible();
    await shoot(page, "side-by-side");

    await editor.button("Accept All").click();
    await editor
      .button("Reject with a comment")
      .and(editor.approval.filter({ hasText: "Run Once" }).getByRole("button"))
      .click();
    await shoot(page, "command");
    await editor.button("Run Once").click();
    await expect(editor.chat.locator(".output")).toContainText("ok 1");
    await editor.panel.getByRole("region", { name: "To-do list" }).getByRole("button").click();
    await shoot(page, "running");
    await editor.panel.getByRole("region", { name: "To-do list" }).getByRole("button").click();
    put(join(editor.workspace, "../go"), "");
    await editor.finished("A test would");
    await editor.button("Review Changes").click();
    await expect(editor.lenses("Undo").first()).toBeVisible();
    await shoot(page, "chat");

    await editor.command("Accept or Keep All");
    await editor.chat
      .getByRole("group", { name: /^search/ })
      .getByRole("button")
      .click();
    await editor.button("Edit and rewind to here").click();
    await shoot(page, "rewind");
    await editor.command("Show Sessions");
    await expect(editor.option("Totals")).toBeVisible();
    await shoot(page, "sessions");
  });

  test(`trouble, ${theme}`, async ({ start, model }) => {
    const editor = await start({ files, settings });
    const { page } = editor;
    await editor.open("src/cart.ts");
    const long = Array.from(
      { length: 24 },
      (_, index) => `// Line ${index + 1} of a long addition: <b>$(bug)</b>\t&amp;\n`,
    ).join("");
    model.script(
      tool("read_file", { path: "src/cart.ts" }),
      tool("write_file", {
        path: "src/cart.ts",
        content: `// The cart.\n${FIXED.replace("  quantity: number;\n", "").replace("export function describe", `${long}$&`)}`,
      }),
      [
        tool("read_file", { path: "src/missing.ts" }),
        tool("write_file", { path: "src/new.ts", content: "export const fresh = true;\n" }),
      ],
      { status: 400 },
    );
    await editor.send("Tidy up");
    await expect(editor.lenses("Accept").first()).toBeVisible();
    await editor.goTo(11);
    await page.keyboard.press("End");
    await page.keyboard.type(" // mine");
    await expect(editor.pane).toContainText("Conflict");
    await shoot(page, "conflict");
    await editor.goTo(17);
    await shoot(page, "long");
    await editor.button("Reject All").click();
    // A proposal is not brought forward so soon after typing.
    await editor.approval.getByRole("button", { name: /^new\.ts/ }).click();
    await expect(editor.lenses("Accept new file")).toBeVisible();
    await shoot(page, "new-file");
    await editor.lenses("Accept new file").click();
    await expect(editor.button("Continue")).toBeVisible();
    await shoot(page, "error");
  });

  test(`the first run, ${theme}`, async ({ start, model }) => {
    const editor = await start({ files, settings, firstRun: true });
    await expect(editor.chat).toContainText("Start Ollama");
    await shoot(editor.page, "first-run");
    model.ollamaModels = ["qwen3-coder:30b", "gpt-oss:20b"];
    await editor.button("Check Again").click();
    await expect(editor.button("gpt-oss:20b")).toBeVisible();
    await shoot(editor.page, "ollama");
  });

  test(`no server, ${theme}`, async ({ start }) => {
    const editor = await start({
      files,
      settings: { ...settings, "pilcrow.server.path": "/no/such/pilcrow" },
      blocked: true,
    });
    await expect(editor.button("Restart Server")).toBeVisible();
    await shoot(editor.page, "failed");
  });
}
