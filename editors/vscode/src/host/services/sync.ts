// `pilcrow/editor/sync`: saves buffers as they are, and lets clean ones catch up with the disk.

import * as vscode from "vscode";
import { lines } from "../../shared/format";
import type { SyncParams } from "../../shared/protocol";
import { documentAt } from "../convert";
import { waitFor } from "./wait";

/** How long VS Code's file watcher gets to reload a buffer. No API can ask it to. */
const RELOAD_MS = 2_000;

/** The time and size that each document's file had when the two were last compared. */
const compared = new WeakMap<vscode.TextDocument, string>();

export async function sync({ save }: SyncParams, keysAreElsewhere: () => boolean): Promise<void> {
  for (const uri of save) {
    const document = documentAt(vscode.Uri.parse(uri));
    if (document?.isDirty) await saveAsIs(document, keysAreElsewhere);
  }
  const clean = vscode.workspace.textDocuments.filter(
    (document) => document.uri.scheme === "file" && !document.isDirty,
  );
  // A file that is gone or unreadable has nothing to catch up with.
  await Promise.allSettled(clean.map(catchUp));
}

/**
 * Saves without format-on-save and its kin. VS Code can skip those only for the active editor, so another document is
 * brought forward for a moment. That would send the keys of someone typing to the wrong file, so unless the keyboard
 * is known to be elsewhere, the document is saved as the user's own save would do it.
 */
async function saveAsIs(document: vscode.TextDocument, keysAreElsewhere: () => boolean): Promise<void> {
  const group = vscode.window.tabGroups.activeTabGroup;
  const front = group.activeTab?.input instanceof vscode.TabInputText ? group.activeTab.input.uri : undefined;
  const isInFront = front?.toString() === document.uri.toString();
  if (!front || !(isInFront || (formatsOnSave(document) && keysAreElsewhere()))) {
    await document.save();
    return;
  }
  const where = { viewColumn: group.viewColumn, preserveFocus: true, preview: false };
  if (!isInFront) await vscode.window.showTextDocument(document, where);
  await vscode.commands.executeCommand("workbench.action.files.saveWithoutFormatting");
  if (!isInFront) await vscode.window.showTextDocument(front, where);
}

function formatsOnSave(document: vscode.TextDocument): boolean {
  const settings = vscode.workspace.getConfiguration(undefined, document);
  const switches = [
    "editor.formatOnSave",
    "files.trimTrailingWhitespace",
    "files.insertFinalNewline",
    "files.trimFinalNewlines",
  ];
  return (
    switches.some((name) => settings.get(name)) ||
    Object.keys(settings.get<object>("editor.codeActionsOnSave", {})).length > 0
  );
}

async function catchUp(document: vscode.TextDocument): Promise<void> {
  const { uri, version, encoding } = document;
  const { mtime, size } = await vscode.workspace.fs.stat(uri);
  const stamp = `${mtime} ${size}`;
  if (compared.get(document) === stamp) return;
  compared.set(document, stamp);

  const disk = await vscode.workspace.decode(await vscode.workspace.fs.readFile(uri), { encoding });
  const buffer = document.getText();
  // A buffer has one kind of line end, where its file may have several.
  if (document.version !== version || disk === buffer || lines(disk).join("\n") === lines(buffer).join("\n")) return;
  await waitFor(vscode.workspace.onDidChangeTextDocument, (event) => event.document === document, RELOAD_MS);
}
