// The pickers for a session's model, mode and thinking level.

import * as vscode from "vscode";
import { compact, dollars, withoutIcons } from "../../shared/format";
import type { Mode, ModelInfo, Thinking } from "../../shared/protocol";
import type { Server } from "../server";
import type { Sessions } from "../sessions";
import { saveProvider } from "../settings";
import { button, pick, ticked } from "./pick";

const MODES: Record<Mode, string> = {
  plan: "Only reads and searches",
  ask: "Edits and commands wait for you",
  auto: "Edits land at once, and commands run in the sandbox",
};

const LEVELS: Record<Thinking, string> = {
  unset: "The provider's default",
  off: "No reasoning",
  minimal: "The least reasoning",
  low: "Little reasoning",
  medium: "Some reasoning",
  high: "Much reasoning",
  xhigh: "More than high",
  max: "The most that the model offers",
};

export async function pickMode(sessions: Sessions): Promise<void> {
  const mode = await pickOne("Mode", MODES, (await sessions.require()).state.mode);
  if (mode) await sessions.configure({ mode });
}

export async function pickThinking(sessions: Sessions): Promise<void> {
  const thinking = await pickOne("Thinking level", LEVELS, (await sessions.require()).state.thinking);
  if (thinking) await sessions.configure({ thinking });
}

async function pickOne<Name extends string>(
  what: string,
  choices: Record<Name, string>,
  current: Name,
): Promise<Name | undefined> {
  const items = (Object.keys(choices) as Name[]).map((label) => ({
    label,
    description: choices[label],
    ...ticked(label === current),
  }));
  return (await pick(what, items))?.item.label;
}

type ModelItem = vscode.QuickPickItem & { model?: ModelInfo; action?: "type" | "setUp" };

export async function pickModel(server: Server, sessions: Sessions): Promise<void> {
  const { state } = await sessions.require();
  const makeDefault = button("pin", "Make it the default for new sessions");
  const items = server.request("pilcrow/model/list", {}).then(({ models, problems }): ModelItem[] => [
    ...models.map((model) => ({
      label: withoutIcons(model.model),
      description: describe(model),
      buttons: [makeDefault],
      model,
      ...ticked(model.model === state.model && model.provider === state.provider),
    })),
    { label: "", kind: vscode.QuickPickItemKind.Separator },
    { label: "$(edit) Another model…", action: "type", alwaysShow: true },
    {
      label: "$(key) Set up a provider…",
      detail: withoutIcons(problems.join(" · ")) || undefined,
      action: "setUp",
      alwaysShow: true,
    },
  ]);
  const choice = await pick("Model for this session", items);
  if (choice?.item.model) {
    const { provider, model } = choice.item.model;
    await sessions.configure({ provider, model });
    if (choice.button) await saveProvider({ provider, model });
  } else if (choice?.item.action === "type") {
    const model = (await vscode.window.showInputBox({ prompt: "The model's name, as its provider spells it" }))?.trim();
    if (model) await sessions.configure({ model });
  } else if (choice) {
    await vscode.commands.executeCommand("pilcrow.setKey");
  }
}

function describe({ provider, contextWindow, inputPrice, outputPrice }: ModelInfo): string {
  const price = inputPrice && outputPrice && `${dollars(inputPrice)} in, ${dollars(outputPrice)} out per million`;
  return [provider, contextWindow && `${compact(contextWindow)} context`, price].filter(Boolean).join(" · ");
}
