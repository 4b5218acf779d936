// Saves a buffer just as it is: no formatter, code action or trimming may add to what the user accepted.

import * as vscode from "vscode";
import { textOf } from "../convert";

/** A hidden language of the manifest's. Its defaults switch off all that a save does, and outrank the user's general settings. */
const VERBATIM = "pilcrow-verbatim";

/**
 * VS Code has a command for this, but only for the active editor. Another tab is brought forward for it, unless
 * someone's keys could then go to the wrong file. The last resort is to change the document's language for the save,
 * which other language servers see as closing and opening it, and not as saving.
 */
export async function saveAsIs(document: vscode.TextDocument, keysAreElsewhere: boolean): Promise<void> {
  const { activeTab, tabs, viewColumn } = vscode.window.tabGroups.activeTabGroup;
  const front = activeTab && textOf(activeTab);
  const isIt = (uri: vscode.Uri | undefined) => uri?.toString() === document.uri.toString();
  if (isIt(front)) {
    await saveActiveEditor();
  } else if (!changesOnSave(document)) {
    await document.save();
  } else if (front && keysAreElsewhere && tabs.map(textOf).some(isIt)) {
    await vscode.window.showTextDocument(document, { viewColumn, preserveFocus: true });
    await saveActiveEditor();
    await vscode.window.showTextDocument(front, { viewColumn, preserveFocus: true });
  } else {
    const { languageId } = document;
    await vscode.languages.setTextDocumentLanguage(document, VERBATIM);
    try {
      await document.save();
    } finally {
      await vscode.languages.setTextDocumentLanguage(document, languageId);
    }
  }
}

function saveActiveEditor(): Thenable<unknown> {
  return vscode.commands.executeCommand("workbench.action.files.saveWithoutFormatting");
}

function changesOnSave(document: vscode.TextDocument): boolean {
  const settings = vscode.workspace.getConfiguration(undefined, document);
  const switches = [
    "editor.formatOnSave",
    "files.trimTrailingWhitespace",
    "files.insertFinalNewline",
    "files.trimFinalNewlines",
  ];
  return (
    switches.some((name) => settings.get(name)) ||
    Object.keys(settings.get<object | null>("editor.codeActionsOnSave") ?? {}).length > 0
  );
}
