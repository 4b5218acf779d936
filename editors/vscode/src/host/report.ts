// Notifications. Their text may hold a model's or a file's, so all of them go through here and stay text.

import * as vscode from "vscode";
import { count, messageOf, unlinked } from "../shared/format";

export function inform<Action extends string>(message: string, ...actions: Action[]): Thenable<Action | undefined> {
  return vscode.window.showInformationMessage(unlinked(`pilcrow: ${message}`), ...actions);
}

export function report(error: unknown): void {
  void vscode.window.showErrorMessage(unlinked(`pilcrow: ${messageOf(error)}`));
}

/** Says so if any hunks were left out of an accept or an undo. */
export function reportConflicts(conflicts: readonly unknown[], action: "applied" | "undone"): void {
  if (conflicts.length === 0) return;
  const message = `pilcrow: ${count(conflicts.length, "hunk")} not ${action}, because you changed the same lines. Your text was kept.`;
  void vscode.window.showWarningMessage(message);
}
