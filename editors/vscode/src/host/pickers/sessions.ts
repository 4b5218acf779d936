// The list of sessions, with resume, rename and delete.

import * as vscode from "vscode";
import { ago, withoutIcons } from "../../shared/format";
import type { Server } from "../server";
import type { Sessions } from "../sessions";
import { button, pick, ticked } from "./pick";

/** Says whether a session was chosen. */
export async function pickSession(server: Server, sessions: Sessions): Promise<boolean> {
  const rename = button("edit", "Rename");
  const remove = button("trash", "Delete");
  for (;;) {
    const { sessions: stored } = await server.request("pilcrow/session/list", {});
    const items = stored.map(({ sessionId, name, title, updatedAt }) => {
      const live = sessions.all.find((open) => open.sessionId === sessionId);
      const activity = live?.approvals.length ? "waiting for you" : live?.running ? "working" : ago(updatedAt);
      const label = withoutIcons(name ?? title);
      return {
        sessionId,
        name: name ?? title,
        label,
        description: activity,
        buttons: [rename, remove],
        ...ticked(live !== undefined && live === sessions.current),
      };
    });
    const choice = await pick(items.length > 0 ? "Resume a session" : "This folder has no sessions yet", items);
    if (!choice) return false;
    const { sessionId, name } = choice.item;
    if (choice.button === rename) {
      const renamed = (await vscode.window.showInputBox({ prompt: "The session's new name", value: name }))?.trim();
      if (renamed) await server.request("pilcrow/session/rename", { sessionId, name: renamed });
    } else if (choice.button === remove) {
      const sure = await vscode.window.showWarningMessage(
        "Delete this session for good?",
        { modal: true, detail: name },
        "Delete",
      );
      if (sure) await sessions.delete(sessionId);
    } else {
      await sessions.resume(sessionId);
      return true;
    }
  }
}
