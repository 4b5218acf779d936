// `pilcrow/editor/navigate`: definitions, references, hovers and symbols from the other language servers.

import * as vscode from "vscode";
import type { Location, NavigateParams, NavigateResponse } from "../../shared/protocol";
import { fromRange } from "../convert";

export async function navigate({ kind, uri, position, query }: NavigateParams): Promise<NavigateResponse> {
  if (!uri) {
    const symbols = await ask<vscode.SymbolInformation>("WorkspaceSymbol", query ?? "");
    return { locations: symbols.map((symbol) => ({ ...place(symbol.location), name: nameOf(symbol) })) };
  }
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
  const at = new vscode.Position(position?.line ?? 0, position?.character ?? 0);
  switch (kind) {
    case "definition":
      return {
        locations: (await ask<vscode.Location | vscode.LocationLink>("Definition", document.uri, at)).map(place),
      };
    case "references":
      return { locations: (await ask<vscode.Location>("Reference", document.uri, at)).map(place) };
    case "hover": {
      const parts = (await ask<vscode.Hover>("Hover", document.uri, at)).flatMap((hover) => hover.contents);
      return {
        locations: [],
        text: parts.map((part) => (part as vscode.MarkdownString).value.trim()).join("\n\n"),
      };
    }
    case "symbols":
      return { locations: outline(uri, await ask<vscode.DocumentSymbol>("DocumentSymbol", document.uri)) };
  }
}

async function ask<T>(provider: string, ...args: unknown[]): Promise<T[]> {
  return (await vscode.commands.executeCommand<T[] | undefined>(`vscode.execute${provider}Provider`, ...args)) ?? [];
}

function place(found: vscode.Location | vscode.LocationLink): Location {
  return "targetUri" in found
    ? { uri: found.targetUri.toString(), range: fromRange(found.targetSelectionRange ?? found.targetRange) }
    : { uri: found.uri.toString(), range: fromRange(found.range) };
}

function outline(uri: string, symbols: vscode.DocumentSymbol[]): Location[] {
  return symbols
    .toSorted((a, b) => a.range.start.compareTo(b.range.start))
    .flatMap((symbol) => [
      { uri, range: fromRange(symbol.selectionRange), name: nameOf(symbol) },
      ...outline(uri, symbol.children),
    ]);
}

function nameOf({ kind, name }: vscode.DocumentSymbol | vscode.SymbolInformation): string {
  return `${vscode.SymbolKind[kind].toLowerCase()} ${name}`;
}
