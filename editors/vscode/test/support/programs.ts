// The outside programs of a test run, each with a clean environment of its own.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { type Browser, chromium } from "@playwright/test";
import { ROOT } from "../../scripts/build";
import { pack } from "../../scripts/package";

export const BINARY = resolve(process.env.PILCROW_BIN ?? join(ROOT, "../../target/debug/pilcrow"));

const run = promisify(execFile);

function onPath(name: string): string {
  const found = process.env.PATH?.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
  if (!found) throw new Error(`${name} is not on PATH. \`scripts/test vscode\` installs it.`);
  return found;
}

export function launchChromium(): Promise<Browser> {
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
  ];
  // No name resolves, so nothing that the workbench tries to fetch can leave the machine.
  return chromium.launch({
    executablePath: onPath("chromium"),
    args: [...args, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
}

export function put(path: string, content: string | Buffer): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

export interface CodeServer {
  address: string;
  /** The folder that holds its profile, its extensions and pilcrow's home. */
  folder: string;
  /** The ids of the `pilcrow serve` processes that it has started. */
  serverIds(): Promise<number[]>;
  /** Runs a turn of a named session with `pilcrow run`, on the same store. */
  runTurn(workspace: string, session: string, prompt: string): Promise<unknown>;
  stop(): Promise<void>;
}

/** Packs the extension with the server, installs the `.vsix`, and starts VS Code. */
export async function startCodeServer(folder: string, ollama: string): Promise<CodeServer> {
  const vsix = join(folder, "pilcrow.vsix");
  await pack(BINARY, vsix);

  const program = onPath("code-server");
  const env = {
    PATH: [dirname(program), process.env.PATH].join(delimiter),
    HOME: folder,
    LANG: "C.UTF-8",
    PILCROW_HOME: join(folder, "pilcrow"),
    OLLAMA_HOST: ollama,
    EXTENSIONS_GALLERY: "{}",
  };
  const extensions = join(folder, "extensions");
  const profile = ["--user-data-dir", join(folder, "profile"), "--extensions-dir", extensions];
  await run(program, [...profile, "--install-extension", vsix], { env });

  const quiet = [
    "--disable-telemetry",
    "--disable-update-check",
    "--disable-getting-started-override",
    "--disable-proxy",
  ];
  const child = spawn(program, [...profile, ...quiet, "--auth", "none", "--bind-addr", "127.0.0.1:0"], {
    env,
    detached: true,
  });
  const exited = once(child, "exit");
  const address = await new Promise<string>((resolve, reject) => {
    let output = "";
    const read = (data: Buffer) => {
      const [, found] = /listening on (http:\S+)\s/.exec((output += data.toString())) ?? [];
      if (found) resolve(found);
    };
    child.stdout.on("data", read);
    child.stderr.on("data", read);
    exited.then(() => reject(new Error(`code-server did not start:\n${output}`)), reject);
  });

  return {
    address,
    folder,
    async serverIds() {
      const { stdout } = await run("ps", ["-Aww", "-o", "pid=,args="]);
      return stdout
        .split("\n")
        .filter((line) => line.includes(extensions) && line.endsWith("/bin/pilcrow serve"))
        .map((line) => parseInt(line));
    },
    runTurn(cwd, session, prompt) {
      const turn = run(BINARY, ["run", "--session", session, prompt], { cwd, env });
      turn.child.stdin?.end();
      return turn;
    },
    async stop() {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
      await exited;
    },
  };
}
