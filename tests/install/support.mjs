// Loopback servers, and the main job in a clean home folder.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";

export const ROOT = join(import.meta.dirname, "../..");
export const SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin";

/** Runs a program with no input, and rejects unless it succeeds. Gives both of its outputs. */
export async function run(program, words, options) {
  const running = promisify(execFile)(program, words, { timeout: 30 * 60_000, ...options });
  running.child.stdin.end();
  const { stdout, stderr } = await running;
  return stdout + stderr;
}

/** A folder that lasts as long as the test. Its name has a space and an accent, as people's do. */
export async function folder(t) {
  const path = await mkdtemp(join(tmpdir(), "pilcrow é-"));
  t.after(() => rm(path, { recursive: true }));
  return path;
}

async function listen(t, handler) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Serves the files of `release` under `prefix`, and gives the server's address. */
export function serveFiles(t, release, prefix = "") {
  return listen(t, async ({ url }, response) => {
    const name = basename(url);
    const content = url === `${prefix}/${name}` && (await readFile(join(release, name)).catch(() => false));
    response.writeHead(content ? 200 : 404).end(content || "");
  });
}

/** A model that fixes `answer.txt`, reads it with a command, and repeats what the command printed. */
function serveModel(t) {
  const calls = [
    ["edit_file", { path: "answer.txt", old_text: "wrong", new_text: "right" }],
    ["run_command", { command: "tr a-z A-Z < answer.txt" }],
  ].map(([name, values]) => ({ id: name, function: { name, arguments: JSON.stringify(values) } }));
  return listen(t, async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end();
    const results = (await json(request)).messages.filter(({ role }) => role === "tool");
    const call = calls[results.length];
    const message = call ? { tool_calls: [call] } : { content: `It printed: ${results.at(-1).content}` };
    response.end(JSON.stringify({ choices: [{ message, finish_reason: "stop" }] }));
  });
}

/** Checks that an installed binary runs the demo and a turn, with nothing of this user's or of the checkout. */
export async function runMainJob(t, binary) {
  const home = await folder(t);
  const cwd = join(home, "project");
  await mkdir(cwd);
  await writeFile(join(cwd, "answer.txt"), "wrong\n");
  const env = {
    HOME: home,
    PATH: SYSTEM_PATH,
    PILCROW_PROVIDER: "openai-chat",
    PILCROW_BASE_URL: `${await serveModel(t)}/v1`,
    PILCROW_MODEL: "scripted",
  };
  assert.match(await run(binary, ["demo", "--yes"], { cwd, env }), /The project's tests pass/);
  assert.match(await run(binary, ["run", "--yes", "Fix the answer"], { cwd, env }), /It printed: [^]*RIGHT/);
  assert.equal(await readFile(join(cwd, "answer.txt"), "utf8"), "right\n");
  assert.match(await run(binary, ["sessions"], { cwd, env }), /Fix the answer/);
}
