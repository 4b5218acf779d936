// Streams 20,000 deltas into a session of 500 messages, in the panel's real page with a stand-in for the host, and
// prints the longest task on the page's main thread. The deltas come one a message: the real host may join them.

import { join } from "node:path";
import { type Browser, expect, type Page, test } from "@playwright/test";
import { bundle } from "../scripts/build";
import { page as html } from "../src/host/page";
import type { ToPanel } from "../src/shared/bridge";
import type { Event, SessionResponse } from "../src/shared/protocol";
import { launchChromium } from "../test/support/programs";
import { table } from "./table";

const MESSAGES = 500;
const DELTAS = 20_000;
const ORIGIN = "http://panel.invalid";

const CODE = "export function add(a: number, b: number): number {\n  return a + b; // Sum.\n}\n\n";
const PROSE = "Some **prose** about `code` in src/main.rs:12, long enough to wrap in a side bar. ";
const MIXED = `## A part\n\n${PROSE.repeat(3)}\n\n- one\n- two\n\n\`\`\`ts\n${CODE}\`\`\`\n\n`;
/** Each reply is a start, and then a piece over and over. */
const REPLIES = {
  "mixed Markdown": ["", MIXED],
  "one code block": ["```ts\n", CODE],
  "one list": ["", `- ${PROSE}\n`],
  "one paragraph": ["", PROSE],
} as const;

function session(): SessionResponse {
  const history = Array.from({ length: MESSAGES / 2 }, (_, turn): Event[] => {
    const common = { sessionId: "s", turnId: `${turn}`, seq: 0 };
    return [
      { ...common, type: "turnStarted", cause: "user", input: { role: "user", text: `Question ${turn}` } },
      { ...common, type: "text", text: MIXED },
      { ...common, type: "turnEnded", reason: "done" },
    ];
  }).flat();
  const usage = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };
  const state = {
    mode: "ask" as const,
    thinking: "unset" as const,
    usage,
    turnUsage: usage,
    contextTokens: 0,
    todo: [],
  };
  return {
    sessionId: "s",
    state,
    history,
    seq: 0,
    running: "last",
    interrupted: false,
    waiting: false,
    approvals: [],
    jobs: [],
  };
}

interface TraceEvent {
  name: string;
  tid: number;
  args: { name?: string };
  /** Microseconds by the clock, and on the processor. */
  dur?: number;
  tdur?: number;
}

const note = table("the panel's longest task (ms)");

async function measure(browser: Browser, page: Page, what: string, action: () => Promise<void>): Promise<void> {
  await browser.startTracing(page, { categories: ["toplevel"] });
  await action();
  const { traceEvents } = JSON.parse(String(await browser.stopTracing())) as { traceEvents: TraceEvent[] };
  const main = new Set(traceEvents.filter(({ args }) => args.name === "CrRendererMain").map(({ tid }) => tid));
  const tasks = traceEvents.filter(({ name, tid }) => name.endsWith("::RunTask") && main.has(tid));
  expect(tasks.length).toBeGreaterThan(0);
  const longest = (time: "dur" | "tdur") =>
    Math.round(tasks.reduce((most, task) => Math.max(most, task[time] ?? 0), 0) / 1000);
  note(what, "by the clock", longest("dur"));
  note(what, "on the processor", longest("tdur"));
}

/** Posts 4,000 deltas a second, many times what a model writes, in at most 200 at a time. */
async function stream(text: string): Promise<void> {
  const deltas = text.match(/[^]{1,4}/g) ?? [];
  const started = performance.now();
  for (const [seq, delta] of deltas.entries()) {
    const message: ToPanel = { type: "event", event: { sessionId: "s", seq, type: "text", text: delta } };
    postMessage([message]);
    if (seq % 200 === 0 || seq > 4 * (performance.now() - started))
      await new Promise((resolve) => setTimeout(resolve, 4));
  }
}

for (const [name, [start, piece]] of Object.entries(REPLIES)) {
  test(`${DELTAS} deltas of ${name}`, async () => {
    const dist = test.info().outputPath("dist");
    await bundle(dist, "release");
    const browser = await launchChromium();
    const page = await browser.newPage({ viewport: { width: 400, height: 800 } });
    await page.route(`${ORIGIN}/*`, (route) => {
      const { pathname } = new URL(route.request().url());
      return route.fulfill(
        pathname === "/" ? { contentType: "text/html", body: html(ORIGIN, ORIGIN) } : { path: join(dist, pathname) },
      );
    });
    await page.addInitScript("acquireVsCodeApi = () => ({ postMessage() {}, getState() {}, setState() {} })");
    await page.goto(ORIGIN);
    const chat = page.getByRole("log");

    await measure(browser, page, `open ${MESSAGES} messages`, async () => {
      await page.evaluate((session) => postMessage([{ type: "session", session }]), session());
      await page.waitForFunction(() => document.querySelector(".reply"));
    });
    await measure(browser, page, "scroll to the first", async () => {
      await page.waitForFunction(() => {
        document.querySelector("[role=log]")?.scrollTo(0, 0);
        return document.querySelector(".prompt")?.textContent === "Question 0";
      });
    });
    await expect(chat.locator("article")).toHaveCount(MESSAGES);
    await page.getByLabel("Go to the end").click();

    const text = `${(start + piece.repeat(DELTAS)).slice(0, 4 * (DELTAS - 1))}DONE`;
    await measure(browser, page, `stream ${name}`, async () => {
      await page.evaluate(stream, text);
      await page.waitForFunction(() => [...document.querySelectorAll(".reply")].at(-1)?.textContent.endsWith("DONE"));
    });
    await browser.close();
  });
}
