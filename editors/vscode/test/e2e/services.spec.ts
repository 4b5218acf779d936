import { expect } from "@playwright/test";
import { test } from "../support/fixtures";
import { gate, tool } from "../support/model";

const files = {
  "tsconfig.json": '{ "compilerOptions": { "strict": true, "lib": ["es5"], "types": [] } }',
  "math.ts": "export function double(n: number): number {\n  return n * 2;\n}\nexport const stale: string = 1;\n",
  // The cursor starts on an empty line, which gets no light bulb, so the only one that can show is the problem's.
  "main.ts":
    '\nimport { double } from "./math";\nexport const four: number = double(2);\nexport const wrong: boolean = 0;\n',
};

test("the agent works with TypeScript's own server", async ({ start, model }) => {
  const editor = await start({
    files,
    config: 'mode = "auto"\ndiagnostics_wait_ms = 50000',
    settings: { "editor.formatOnSave": true },
  });
  const { keyboard } = editor.page;
  await editor.open("main.ts");
  await expect(editor.pane.locator(".squiggly-error")).toHaveCount(1);

  await test.step("Fix with pilcrow sends the problem", async () => {
    model.script(tool("edit_file", { path: "main.ts", old_text: "= 0", new_text: "= false" }), "Fixed.");
    await keyboard.press("F8");
    await expect(editor.pane.locator(".marker-widget")).toBeVisible();
    await editor.pane.locator(".lightBulbWidget, .cgmr[class*=lightbulb]").filter({ visible: true }).first().click();
    await expect(editor.page.locator(".action-widget").first()).toContainText("Fix with pilcrow");
    await keyboard.press("Enter");
    await editor.finished("Fixed.");
    expect(model.heard("user")).toContain("Type 'number' is not assignable to type 'boolean'");
    await expect(editor.pane.locator(".squiggly-error")).toHaveCount(0);
  });

  await test.step("a real error reaches the model after an edit of the selection", async () => {
    model.script(tool("edit_file", { path: "main.ts", old_text: "double(2)", new_text: 'double("2")' }), "Edited.");
    await editor.goTo(3);
    await keyboard.press("Control+Alt+k");
    await editor.answer("main.ts:3", "pass a string");
    await editor.finished("Edited.");
    expect(model.heard("user")).toMatch(/pass a string[^]*double\(2\)|double\(2\)[^]*pass a string/);
    expect(model.heard("tool")).toContain("Argument of type 'string' is not assignable to parameter of type 'number'");
  });

  await test.step("and after an edit of a closed file, whose old error is not new", async () => {
    const inEditor = gate();
    model.script(
      [inEditor, tool("edit_file", { path: "math.ts", old_text: "n * 2", new_text: "m * 2" })],
      "Closed one too.",
    );
    await editor.send("Break the other");
    // With the keyboard there, the save changes the file's language, and TypeScript must check it anew.
    await editor.goTo(1);
    inEditor.open();
    await editor.finished("Closed one too.");
    expect(model.heard("tool")).toContain("Cannot find name 'm'");
    expect(model.heard("tool")).not.toContain("not assignable to type 'string'");
  });

  await test.step("the problems can be attached", async () => {
    await editor.message.fill("@prob");
    await editor.panel.getByRole("option", { name: "problems" }).click();
    await expect(editor.button("Remove 3 problems")).toBeVisible();
    model.script("Noted.");
    await editor.send("These");
    await editor.finished("Noted.");
    expect(model.heard("user")).toContain("Cannot find name 'm'");
  });

  await test.step("navigation", async () => {
    const about = (kind: string) => tool("navigate", { kind, path: "main.ts", line: 3, symbol: "double" });
    model.script(
      [
        about("definition"),
        about("references"),
        about("hover"),
        tool("navigate", { kind: "symbols", path: "main.ts" }),
      ],
      "Found.",
    );
    await editor.send("Look around");
    await editor.finished("Found.");
    const [definition, references, hover, symbols] =
      model.requests
        .at(-1)
        ?.messages.filter(({ role }) => role === "tool")
        .slice(-4) ?? [];
    expect(definition?.content).toContain("math.ts:1");
    expect(references?.content).toContain("main.ts:3");
    expect(hover?.content).toContain("double(n: number): number");
    expect(symbols?.content).toContain("variable four");
  });
});
