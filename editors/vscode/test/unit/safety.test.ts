import assert from "node:assert/strict";
import { test } from "node:test";
import type { SecretStorage } from "vscode";
import manifest from "../../package.json";
import { Keys } from "../../src/host/keys";
import { unlinked, visible, withoutIcons } from "../../src/shared/format";

test("a key goes only to the address that it was given for", async () => {
  const stored = new Map<string, string>();
  const secrets = {
    get: (name: string) => Promise.resolve(stored.get(name)),
    store: (name: string, value: string) => Promise.resolve(void stored.set(name, value)),
  };
  const keys = new Keys(secrets as unknown as SecretStorage);
  await keys.set("https://one.example/v1", "first");
  await keys.set("anthropic", "second");
  assert.deepEqual(await keys.environment("https://one.example/v1"), {
    PILCROW_API_KEY: "first",
    ANTHROPIC_API_KEY: "second",
  });
  await keys.set("anthropic", "");
  assert.deepEqual(await keys.environment("https://two.example/v1"), {});
  assert.deepEqual(await keys.environment(undefined), {});
});

test("a repository can set only how things are shown", () => {
  const open = Object.entries(manifest.contributes.configuration.properties).filter(
    ([, setting]) => !("scope" in setting) || setting.scope !== "machine",
  );
  assert.deepEqual(
    open.map(([name]) => name),
    ["pilcrow.review.reveal", "pilcrow.notifications"],
  );
});

test("characters that could disguise a command are spelled out", () => {
  assert.equal(visible("ls\r\x1b[2K\u202e\u200b é😀\n\tx"), "ls\\u{d}\\u{1b}[2K\\u{202e}\\u{200b} é😀\n\tx");
});

test("text makes no link in a notification and no icon in a list", () => {
  assert.equal(unlinked("[x](command:y)"), "[x] (command:y)");
  assert.equal(withoutIcons("echo $(date) $(ls -l)"), "echo \\$(date) $(ls -l)");
});
