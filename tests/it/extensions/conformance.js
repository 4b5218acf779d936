// Runs every client scenario of the MCP conformance suite against pilcrow, and prints each result as JSON.
//
//   node conformance.js PILCROW        the whole suite
//   node conformance.js PILCROW URL    what the suite starts for each scenario
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { createServer, request as send } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";

const run = promisify(execFile);
const [pilcrow, url] = process.argv.slice(2);
const suite = join(import.meta.dirname, "node_modules/.bin/conformance");

if (url) await playScenario();
else console.log(JSON.stringify(await playAll(), null, 2));

async function playAll() {
  const listing = (await run(suite, ["list", "--client"])).stdout;
  const command = [process.execPath, import.meta.filename, pilcrow].map((word) => `'${word}'`).join(" ");
  const scenarios = [...listing.matchAll(/^ {2}- (\S+) \[(.*)\]$/gm)];
  const results = Object.fromEntries(scenarios.map(([, name]) => [name, "pass"]));
  const waiting = scenarios.flatMap(([, name, revisions]) => {
    // A scenario that needs a login ends at its first request in every revision, so it is played once.
    const playOnce = revisions === "extension" || name.startsWith("auth/");
    const variants = playOnce ? [[]] : revisions.split(",").map((revision) => ["--spec-version", revision]);
    return variants.map((variant) => [name, ["client", "--command", command, "--scenario", name, ...variant]]);
  });
  const work = async () => {
    while (waiting.length) {
      const [name, options] = waiting.shift();
      const result = await play(options);
      if (result !== "pass") results[name] = result;
    }
  };
  await Promise.all([work(), work()]);
  return results;
}

async function play(options) {
  try {
    // The suite also passes a scenario in which it could check nothing.
    return (await run(suite, options)).stderr.includes("Passed: 0/0") ? "skipped" : "pass";
  } catch (failure) {
    console.error(failure.stderr);
    return "fail";
  }
}

/** One headless turn, in which a scripted model calls the scenario's tools. */
async function playScenario() {
  const relay = process.env.MCP_CONFORMANCE_SCENARIO === "sse-retry" ? await startRelay() : undefined;
  const model = createServer(async (request, response) => {
    await relay?.streamIsOpen;
    await answer(request, response);
  });
  await once(model.listen(0, "127.0.0.1"), "listening");
  const home = await mkdtemp(join(tmpdir(), "pilcrow-conformance-"));
  try {
    await writeFile(join(home, "mcp.json"), JSON.stringify({ mcpServers: { s: { url: relay?.url ?? url } } }));
    await writeFile(join(home, "config.toml"), "mcp_wait_ms = 20000");
    const env = {
      PATH: process.env.PATH,
      PILCROW_HOME: home,
      PILCROW_PROVIDER: "openai-chat",
      PILCROW_MODEL: "scripted",
      PILCROW_BASE_URL: `http://127.0.0.1:${model.address().port}/v1`,
    };
    const turn = run(pilcrow, ["run", "--yes", "Use the tools"], { cwd: home, env });
    turn.child.stdin.end();
    console.error((await turn).stderr);
  } finally {
    model.close();
    relay?.server.close().closeAllConnections();
    await rm(home, { recursive: true });
  }
}

/**
 * A client opens its stream for notifications in the background. `sse-retry` takes any GET that follows the call for
 * the reconnection, so the model must not call before that stream is open, which only a relay can see.
 */
async function startRelay() {
  const { promise: streamIsOpen, resolve } = Promise.withResolvers();
  const server = createServer((request, response) => {
    const onward = send(url, { method: request.method, headers: request.headers }, (reply) => {
      if (request.method === "GET") resolve();
      reply.pipe(response.writeHead(reply.statusCode, reply.headers));
    });
    request.pipe(onward);
    onward.on("error", () => response.destroy());
    response.on("close", () => onward.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { server, streamIsOpen, url: `http://127.0.0.1:${server.address().port}` };
}

async function answer(request, response) {
  if (request.method !== "POST") return response.writeHead(404).end();
  const { messages, tools } = await json(request);
  const offered = tools.map((tool) => tool.function).filter((tool) => tool.name.startsWith("mcp__s__"));
  const calls = messages.some((message) => message.role === "tool") ? [] : chooseCalls(offered);
  const tool_calls = calls.map(([name, args], index) => {
    return { index, id: `call${index}`, type: "function", function: { name, arguments: JSON.stringify(args) } };
  });
  const choice = calls.length
    ? { delta: { tool_calls }, finish_reason: "tool_calls" }
    : { delta: { content: "Done." }, finish_reason: "stop" };
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\ndata: [DONE]\n\n`);
}

/** The calls that the scenario asks for, or else one of each tool. */
function chooseCalls(offered) {
  const { toolCalls } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
  if (toolCalls) return toolCalls.map((call) => [`mcp__s__${call.name}`, call.arguments]);
  if (process.env.MCP_CONFORMANCE_SCENARIO === "json-schema-2020-12-preservation") {
    const isEcho = (tool) => tool.name.includes("echo");
    return [[offered.find(isEcho).name, { schema: offered.find((tool) => !isEcho(tool)).parameters }]];
  }
  const sample = ([name, schema]) => [name, { number: 1, integer: 1, boolean: true }[schema.type] ?? "x"];
  return offered.map((tool) => [tool.name, Object.fromEntries(Object.entries(tool.parameters.properties).map(sample))]);
}
