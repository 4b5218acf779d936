// Between VS Code's values and the wire's. Both count UTF-16 units.

import * as vscode from "vscode";
import type * as wire from "../shared/protocol";

export function toRange({ start, end }: wire.Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

export function fromRange({ start, end }: vscode.Range): wire.Range {
  return { start: { line: start.line, character: start.character }, end: { line: end.line, character: end.character } };
}

const SEVERITIES = ["error", "warning", "info", "hint"] as const;

export function fromDiagnostic(
  uri: vscode.Uri,
  { range, severity, message, source }: vscode.Diagnostic,
): wire.Diagnostic {
  return { uri: uri.toString(), range: fromRange(range), severity: SEVERITIES[severity], message, source };
}

/** The open document at `uri`, if there is one. */
export function documentAt(uri: vscode.Uri): vscode.TextDocument | undefined {
  const name = uri.toString();
  return vscode.workspace.textDocuments.find((document) => document.uri.toString() === name);
}

/** The file that a tab shows, if it shows one file's text by itself. */
export function textOf({ input }: vscode.Tab): vscode.Uri | undefined {
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}
