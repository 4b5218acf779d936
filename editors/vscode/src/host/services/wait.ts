import type * as vscode from "vscode";

/** Waits for an event that `matches`, for at most `ms`. Says whether one came. */
export function waitFor<T>(event: vscode.Event<T>, matches: (value: T) => boolean, ms: number): Promise<boolean> {
  return new Promise((resolve) => {
    const finish = (came: boolean) => {
      clearTimeout(timer);
      listener.dispose();
      resolve(came);
    };
    const timer = setTimeout(finish, ms, false);
    const listener = event((value) => {
      if (matches(value)) finish(true);
    });
  });
}
