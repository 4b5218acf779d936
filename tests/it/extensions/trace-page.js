// Drives the page that trace.rs makes. With a fourth argument, saves screenshots to that folder.
import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

const [executablePath, file, markup, screenshots] = process.argv.slice(2);
const address = pathToFileURL(file).href;
const browser = await chromium.launch({ executablePath });
try {
  const page = await browser.newPage({ offline: true, viewport: { width: 1280, height: 860 } });
  const [requests, errors] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("pageerror", (error) => errors.push(error.message));
  page.on("console", (message) => errors.push(message.text()));
  const has = async (selector, part) => {
    const text = await page.textContent(selector);
    assert.ok(text.includes(part), `expected ${part} in ${selector}: ${text}`);
  };
  const isAt = (step) => has("#position", `Step ${step} of 7`);
  const shoot = (name) => screenshots && page.screenshot({ path: join(screenshots, `${name}.png`) });

  await page.clock.install({ time: 0 });
  await page.goto(address);
  await page.clock.pauseAt(3_600_000);
  await has("#totals", "3 turns · 7 steps");
  await has("#sent", "Why is the total wrong?");
  await has("#answer", "The sum skips an item.");
  await has("#results", "return sum(prices[1:])");
  assert.ok(await page.isDisabled("#previous"));
  await shoot("first");
  await page.getByText(/^\d+ tools$/).click();
  await page.locator("#sent details details", { hasText: "edit_file" }).first().waitFor();

  await page.click("#next");
  await isAt(2);
  await has("#step", "75% cache hits");
  await has(".legend", "900 read from cache");
  assert.equal(await page.textContent("#changes ins"), "+    return sum(prices)");
  await shoot("edit");

  await page.click("#play");
  await page.clock.runFor(1600);
  await isAt(3);
  await page.getByRole("button", { name: "Pause" }).click();
  await page.clock.runFor(10_000);
  await isAt(3);
  await page.click("h1");
  await page.keyboard.press("Space");
  await page.clock.runFor(60_000);
  await isAt(7);
  await has("#play", "Play");
  await has("#step", "The turn failed");
  await page.keyboard.press("ArrowLeft");
  await isAt(6);
  await page.fill("#slider", "1");
  await isAt(1);

  await page.locator("#timeline button").nth(4).click();
  for (const part of ["#sent", "#answer", "#changes"]) await has(part, markup);
  await has("#changes summary", "<i>.html");
  assert.equal(await page.locator("img").count(), 0);
  assert.equal(await page.title(), "Why is the total wrong? · pilcrow trace");
  await page.emulateMedia({ colorScheme: "dark" });
  await shoot("markup");
  await page.setViewportSize({ width: 400, height: 800 });
  assert.equal(await page.evaluate("document.documentElement.scrollWidth"), 400);
  await shoot("narrow");

  assert.deepEqual(errors, []);
  assert.deepEqual(requests, [address]);
} finally {
  await browser.close();
}
