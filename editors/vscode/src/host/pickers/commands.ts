// The lists of background jobs, and of commands that are always allowed.

import * as vscode from "vscode";
import { visible, withoutIcons } from "../../shared/format";
import type { Server } from "../server";
import type { Sessions } from "../sessions";
import { button, pick } from "./pick";

/** Made when first needed. It goes with the extension host. */
let jobOutput: vscode.OutputChannel | undefined;

export async function pickJob(server: Server, sessions: Sessions): Promise<void> {
  const lists = sessions.all.map(async ({ sessionId }) => {
    const { jobs } = await server.request("pilcrow/job/list", { sessionId });
    return jobs.map(({ jobId, command, state, exitCode, elapsedMs }) => ({
      params: { sessionId, jobId },
      label: withoutIcons(visible(command)),
      description: `${jobId} · ${{ running: "running", exited: `exit ${exitCode ?? "?"}`, killed: "killed", timedOut: "timed out" }[state]} · ${Math.round(elapsedMs / 1000)} s`,
      buttons: state === "running" ? [button("debug-stop", "Kill")] : [],
    }));
  });
  const items = (await Promise.all(lists)).flat();
  const choice = await pick(
    items.length > 0 ? "Choose a job to see its output" : "There are no background jobs",
    items,
  );
  if (choice?.button) {
    await server.request("pilcrow/job/kill", choice.item.params);
  } else if (choice) {
    const { output } = await server.request("pilcrow/job/output", choice.item.params);
    jobOutput ??= vscode.window.createOutputChannel("pilcrow job");
    jobOutput.replace(output);
    jobOutput.show(true);
  }
}

export async function revokeCommand(server: Server): Promise<void> {
  const { commands } = await server.request("pilcrow/permission/list", {});
  const items = commands.map((command) => ({ command, label: withoutIcons(visible(command)) }));
  const choice = await pick(
    items.length > 0 ? "Choose a command to be asked about again" : "No command is always allowed here",
    items,
  );
  if (choice) await server.request("pilcrow/permission/revoke", { command: choice.item.command });
}
