// Tells the server which file and lines the user is looking at.

import * as vscode from "vscode";
import { fromRange } from "../convert";
import type { Server } from "../server";

export function sendFocus(server: Server): Promise<void> {
  const editor = vscode.window.activeTextEditor;
  if (editor?.document.uri.scheme !== "file") return server.focus({});
  return server.focus({ uri: editor.document.uri.toString(), selection: fromRange(editor.selection) });
}

export function followFocus(server: Server): vscode.Disposable {
  const send = () => void sendFocus(server).catch((error: unknown) => server.log.debug(String(error)));
  return vscode.Disposable.from(
    server.onDidChangeScreen(send),
    vscode.window.onDidChangeActiveTextEditor(send),
    vscode.window.onDidChangeTextEditorSelection(send),
  );
}
