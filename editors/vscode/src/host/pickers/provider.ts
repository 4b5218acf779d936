// Setting up a provider, and forgetting its key.

import * as vscode from "vscode";
import { type Keys, VENDORS } from "../keys";
import { saveProvider } from "../settings";
import { pick } from "./pick";

const COMPATIBLE = {
  label: "OpenAI-compatible server",
  description: "OpenRouter, llama.cpp, vLLM, LM Studio…",
  provider: "openai-chat",
};

/** Says whether anything changed. */
export async function setUpProvider(keys: Keys): Promise<boolean> {
  const { provider } = (await pick("Provider", [...VENDORS, COMPATIBLE]))?.item ?? {};
  if (!provider) return false;
  const stored = "It is kept in VS Code's secret storage.";

  if (provider !== COMPATIBLE.provider) {
    const key = await ask({ title: "API key", prompt: stored, password: true });
    if (!key) return false;
    await keys.set(provider, key);
    await saveProvider({ provider, baseUrl: "" });
    return true;
  }
  const baseUrl = await ask({
    title: "Server address",
    placeHolder: "http://localhost:8080/v1",
    validateInput: (text) =>
      /^https?:\/\/\S+$/.test(text.trim()) ? undefined : "Give an address that starts with http:// or https://",
  });
  if (!baseUrl) return false;
  const key = await ask({
    title: "API key",
    prompt: `Leave it empty if the server needs none. ${stored}`,
    password: true,
  });
  if (key === undefined) return false;
  const model = await ask({ title: "Model", prompt: "Its name, as the server spells it." });
  if (model === undefined) return false;
  await keys.set(baseUrl, key);
  await saveProvider({ provider, baseUrl, model: model || undefined });
  return true;
}

/** Says whether a key was forgotten. */
export async function forgetKey(keys: Keys): Promise<boolean> {
  const items = (await keys.owners()).map((label) => ({ label }));
  const choice = await pick(items.length > 0 ? "Choose a key to forget" : "No key is stored", items);
  if (choice) await keys.set(choice.item.label, "");
  return choice !== undefined;
}

/** The box stays open while the user fetches the answer from another window. */
async function ask(options: vscode.InputBoxOptions): Promise<string | undefined> {
  return (await vscode.window.showInputBox({ ...options, ignoreFocusOut: true }))?.trim();
}
