// Bundles the extension and its panel.

import { join } from "node:path";
import { build } from "esbuild";

/** The extension's folder. */
export const ROOT = join(import.meta.dirname, "..");

/** Writes the bundles to `outdir`. Only a bundle for debugging has source maps. */
export async function bundle(outdir: string, purpose: "debug" | "release"): Promise<void> {
  const debug = purpose === "debug";
  const common = { absWorkingDir: ROOT, outdir, bundle: true, minify: !debug, sourcemap: debug };
  await Promise.all([
    build({
      ...common,
      entryPoints: { extension: "src/host/extension.ts" },
      outExtension: { ".js": ".cjs" },
      platform: "node",
      target: "node20",
      external: ["vscode"],
    }),
    build({ ...common, entryPoints: { panel: "src/panel/main.tsx" }, target: "es2023", loader: { ".ttf": "file" } }),
  ]);
}

if (process.argv[1] === import.meta.filename) await bundle(join(ROOT, "dist"), "debug");
