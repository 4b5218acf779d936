// `pilcrow/editor/sync`: saves buffers as they are, and lets clean ones catch up with the disk.

// Each call of VS Code's own file API is a round trip to the window, and a sync looks at every open file.
import { readFile, stat } from "node:fs/promises";
import * as vscode from "vscode";
import { lines } from "../../shared/format";
import type { SyncParams } from "../../shared/protocol";
import { documentAt } from "../convert";
import { saveAsIs } from "./save";
import { waitFor } from "./wait";

/** How long VS Code's file watcher gets to reload a buffer. No API can ask it to. */
const RELOAD_MS = 2_000;

/** The time and size that each document's file had when the two were last compared, and the end of that. */
const compared = new WeakMap<vscode.TextDocument, { stamp: string; done: Promise<void> }>();
/** A save may change the active tab or a language for a moment, so two sessions' saves must not overlap. */
let saving: Promise<unknown> = Promise.resolve();

export async function sync({ save }: SyncParams, keysAreElsewhere: () => boolean): Promise<void> {
  for (const uri of save) {
    const saved = saving.then(async () => {
      const document = documentAt(vscode.Uri.parse(uri));
      if (document?.isDirty) await saveAsIs(document, keysAreElsewhere());
    });
    saving = saved.catch(() => undefined);
    await saved;
  }
  const clean = vscode.workspace.textDocuments.filter(({ uri, isDirty }) => uri.scheme === "file" && !isDirty);
  // A file that is gone or unreadable has nothing to catch up with.
  await Promise.allSettled(clean.map(catchUp));
}

async function catchUp(document: vscode.TextDocument): Promise<void> {
  const { mtimeMs, size } = await stat(document.uri.fsPath);
  const stamp = `${mtimeMs} ${size}`;
  if (compared.get(document)?.stamp !== stamp) compared.set(document, { stamp, done: reloaded(document) });
  await compared.get(document)?.done;
}

/** Resolves at once if the buffer holds what its file does, and otherwise when it changes. */
async function reloaded(document: vscode.TextDocument): Promise<void> {
  const { uri, version, encoding } = document;
  const bytes = await readFile(uri.fsPath);
  const buffer = document.getText();
  if (bytes.equals(Buffer.from(buffer))) return;
  const disk = await vscode.workspace.decode(bytes, { encoding });
  // A buffer has one kind of line end, where its file may have several.
  if (document.version !== version || lines(disk).join("\n") === lines(buffer).join("\n")) return;
  await waitFor(vscode.workspace.onDidChangeTextDocument, () => document.version !== version, RELOAD_MS);
}
