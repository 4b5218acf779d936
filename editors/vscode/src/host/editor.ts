// Starting from the editor: attach what is there, edit it by instruction, or fix a problem in it.

import { basename } from "node:path";
import * as vscode from "vscode";
import type { Chip } from "../shared/bridge";
import { count, unlinked } from "../shared/format";
import { fromDiagnostic, fromRange } from "./convert";
import { lastLine } from "./review/hunks";
import { problems } from "./services/diagnostics";
import type { Sessions } from "./sessions";

function activeEditor(): vscode.TextEditor {
  const editor = vscode.window.activeTextEditor;
  if (!editor) throw new Error("No file is open in the editor.");
  return editor;
}

/** The active editor's selection, or its whole document if nothing is selected. */
export function selectionChip(): Chip {
  const { document, selection } = activeEditor();
  const name = basename(document.uri.path);
  const range = fromRange(selection);
  const [first, last] = [range.start.line + 1, lastLine(range) + 1];
  const label = selection.isEmpty ? name : `${name}:${first}${last > first ? `-${last}` : ""}`;
  if (document.uri.scheme !== "file") {
    // An untitled buffer or an output channel is in no file that the server could read.
    return {
      label,
      attachment: { type: "text", name: label, text: document.getText(selection.isEmpty ? undefined : selection) },
    };
  }
  const uri = document.uri.toString();
  return { label, attachment: selection.isEmpty ? { type: "file", uri } : { type: "selection", uri, range } };
}

export function problemsChip(): Chip {
  const diagnostics = problems().filter(({ severity }) => severity === "error" || severity === "warning");
  if (diagnostics.length === 0) throw new Error("The editor shows no errors or warnings.");
  return { label: count(diagnostics.length, "problem"), attachment: { type: "diagnostics", diagnostics } };
}

/** What "Add to Chat" was used on: the explorer's items if it passed any, or else the editor's selection. */
export async function chipsFor(explorerItems: unknown): Promise<Chip[]> {
  const uris = Array.isArray(explorerItems) ? explorerItems.filter((item) => item instanceof vscode.Uri) : [];
  if (uris.length === 0) return [selectionChip()];
  return Promise.all(
    uris.map(async (uri) => {
      const isFolder = (await vscode.workspace.fs.stat(uri)).type & vscode.FileType.Directory;
      return { label: basename(uri.path), attachment: { type: isFolder ? "folder" : "file", uri: uri.toString() } };
    }),
  );
}

export async function editSelection(sessions: Sessions): Promise<void> {
  const editor = activeEditor();
  if (editor.document.uri.scheme !== "file") throw new Error("Save this document as a file first.");
  if (editor.selection.isEmpty) {
    const { start, end } = editor.document.lineAt(editor.selection.active).range;
    editor.selection = new vscode.Selection(start, end);
  }
  const { label, attachment } = selectionChip();
  const instruction = await vscode.window.showInputBox({
    title: "Edit with pilcrow",
    prompt: unlinked(`How should ${label} change?`),
    ignoreFocusOut: true,
  });
  if (instruction?.trim()) await sessions.send(`Edit the selection: ${instruction}`, [attachment]);
}

export async function fixProblem(sessions: Sessions, uri: vscode.Uri, problem: vscode.Diagnostic): Promise<void> {
  const { start, end } = problem.range;
  await sessions.send("Fix this problem.", [
    { type: "diagnostics", diagnostics: [fromDiagnostic(uri, problem)] },
    { type: "selection", uri: uri.toString(), range: fromRange(new vscode.Range(start.line, 0, end.line + 1, 0)) },
  ]);
}

/** Offers "Fix with pilcrow" on each error and warning. */
export function offerFixes(): vscode.Disposable {
  const provider: vscode.CodeActionProvider = {
    provideCodeActions: ({ uri }, _range, { diagnostics }) =>
      diagnostics
        .filter(({ severity }) => severity <= vscode.DiagnosticSeverity.Warning)
        .map((problem, _index, all) => {
          const title =
            all.length > 1 ? `Fix with pilcrow: ${problem.message.split("\n", 1).join()}` : "Fix with pilcrow";
          const action = new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix);
          action.diagnostics = [problem];
          action.command = { title, command: "pilcrow.fixProblem", arguments: [uri, problem] };
          return action;
        }),
  };
  return vscode.languages.registerCodeActionsProvider({ scheme: "file" }, provider, {
    providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
  });
}

/** Opens a path that a reply mentions. One that names no file is handed to Quick Open, which finds partial paths. */
export async function openFile(path: string, line: number | null): Promise<void> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const candidates = path.startsWith("/")
    ? [vscode.Uri.file(path)]
    : folders.map(({ uri }) => vscode.Uri.joinPath(uri, path));
  for (const uri of candidates) {
    const stat = await vscode.workspace.fs.stat(uri).then(undefined, () => undefined);
    if (!stat) continue;
    const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
    if (stat.type & vscode.FileType.Directory) await vscode.commands.executeCommand("revealInExplorer", uri);
    else await vscode.commands.executeCommand("vscode.open", uri, { selection });
    return;
  }
  // A leading sign would switch Quick Open to commands or symbols.
  await vscode.commands.executeCommand(
    "workbench.action.quickOpen",
    `${path.replace(/^\W+|\s/g, "")}${line ? `:${line}` : ""}`,
  );
}
