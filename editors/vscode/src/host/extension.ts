// Wires the parts together and names the commands. Activation starts no process: the server starts when first needed.

import * as vscode from "vscode";
import { Activity } from "./activity";
import { chipsFor, editSelection, fixProblem, offerFixes } from "./editor";
import { Keys } from "./keys";
import { Panel } from "./panel";
import { pickJob, revokeCommand } from "./pickers/commands";
import { pickMode, pickModel, pickThinking } from "./pickers/options";
import { forgetKey, setUpProvider } from "./pickers/provider";
import { pickSession } from "./pickers/sessions";
import { report } from "./report";
import { Restarts } from "./restarts";
import { ReviewModel } from "./review/model";
import { Review } from "./review/review";
import { Server } from "./server";
import { Diagnostics } from "./services/diagnostics";
import { followFocus, sendFocus } from "./services/focus";
import { navigate } from "./services/navigation";
import { sync } from "./services/sync";
import { Sessions } from "./sessions";

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const keys = new Keys(context.secrets);
  const diagnostics = new Diagnostics();
  const server: Server = new Server(context, keys, {
    "pilcrow/editor/sync": async (params) => {
      await sync(params, () => panel.focused || !vscode.window.state.focused);
      // Notifications are written in order, so once this one is out, so is every change and save before it.
      await sendFocus(server);
      return null;
    },
    "pilcrow/editor/diagnostics": (params) => diagnostics.answer(params),
    "pilcrow/editor/navigate": navigate,
  });
  running = server;
  const sessions = new Sessions(server, context.workspaceState);
  const model = new ReviewModel(server, sessions);
  const review = new Review(model);
  const panel = new Panel(context.extensionUri, server, sessions, review);
  const activity = new Activity(server, sessions, panel);
  const restarts = new Restarts(server, sessions);
  context.subscriptions.push(
    diagnostics,
    server,
    sessions,
    model,
    review,
    panel,
    activity,
    restarts,
    followFocus(server),
    offerFixes(),
  );

  const commands: Record<string, (first: unknown, second: unknown) => unknown> = {
    focus: () => panel.focus(),
    attend: () => activity.attend(),
    newSession: () => Promise.all([sessions.create(), panel.focus()]),
    sessions: async () => (await pickSession(server, sessions)) && panel.focus(),
    stop: () => sessions.turn("cancel"),
    continue: () => sessions.turn("continue"),
    pickModel: () => pickModel(server, sessions),
    pickMode: () => pickMode(sessions),
    pickThinking: () => pickThinking(sessions),
    jobs: () => pickJob(server, sessions),
    permissions: () => revokeCommand(server),
    setKey: async () => {
      if (await setUpProvider(keys)) restarts.request();
    },
    forgetKey: async () => {
      if (await forgetKey(keys)) restarts.request();
    },
    restart: () => server.restart(),
    log: () => server.log.show(),
    settings: () => vscode.commands.executeCommand("workbench.action.openSettings", `@ext:${context.extension.id}`),

    addToChat: async (_clicked, selected) =>
      panel.focus(...(await chipsFor(selected)).map((chip) => ({ type: "attach", chip }) as const)),
    editSelection: () => editSelection(sessions),
    fixProblem: (uri, problem) =>
      Promise.all([panel.reveal(), fixProblem(sessions, uri as vscode.Uri, problem as vscode.Diagnostic)]),

    acceptHunk: (target) => review.decideHunk("accept", target),
    keepHunk: (target) => review.decideHunk("accept", target),
    rejectHunk: (target) => review.decideHunk("reject", target),
    undoHunk: (target) => review.decideHunk("reject", target),
    commentHunk: (target) => review.decideHunk("reject", target, "withComment"),
    acceptFile: (uri) => review.decideFile("accept", uri),
    rejectFile: (uri) => review.decideFile("reject", uri),
    acceptAll: () => review.decideAll("accept"),
    rejectAll: () => review.decideAll("reject"),
    nextHunk: () => review.step(1),
    previousHunk: () => review.step(-1),
    showDiff: (uri) => review.showDiff(uri),
  };
  for (const [name, run] of Object.entries(commands)) {
    const guarded = async (first: unknown, second: unknown) => {
      try {
        await run(first, second);
      } catch (error) {
        report(error);
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(`pilcrow.${name}`, guarded));
  }
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}
