// Calls to the extension host.

import type { Host, ToHost, ToPanel } from "../shared/bridge";

interface Api {
  postMessage(message: ToHost): void;
  getState(): unknown;
  setState(state: unknown): void;
}

declare function acquireVsCodeApi(): Api;

let acquired: Api | undefined;
const pending = new Map<number, { resolve: (value: never) => void; reject: (error: Error) => void }>();
let lastId = 0;

/** VS Code hands this out only once. */
export function api(): Api {
  return (acquired ??= acquireVsCodeApi());
}

export function call<Method extends keyof Host>(
  method: Method,
  ...args: Parameters<Host[Method]>
): Promise<Awaited<ReturnType<Host[Method]>>> {
  return new Promise((resolve, reject) => {
    pending.set(++lastId, { resolve, reject });
    api().postMessage({ id: lastId, method, args });
  });
}

export function settle({ id, value, error }: ToPanel & { type: "result" }): void {
  if (error === undefined) pending.get(id)?.resolve(value as never);
  else pending.get(id)?.reject(new Error(error));
  pending.delete(id);
}
