import { defineConfig } from "@playwright/test";

export default defineConfig({
  // Each worker runs a whole editor.
  workers: 1,
  timeout: 240_000,
  expect: { timeout: 60_000 },
  forbidOnly: true,
  reporter: "list",
  projects: [
    { name: "e2e", testDir: "test/e2e" },
    { name: "bench", testDir: "bench", testMatch: "*.bench.ts", timeout: 600_000 },
    { name: "screenshots", testDir: "scripts", testMatch: "screenshots.ts" },
  ],
});
