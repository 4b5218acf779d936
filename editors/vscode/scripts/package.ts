// Builds the .vsix: npm run package -- [BINARY] [--target PLATFORM] [--out FILE]

import { existsSync } from "node:fs";
import { chmod, cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { createVSIX } from "@vscode/vsce";
import { bundle, ROOT } from "./build";

const THIS_PLATFORM = `${process.platform}-${process.arch}`;

/** Packs the extension with `binary`, which was built for `target`. */
export async function pack(binary: string, out: string, target = THIS_PLATFORM): Promise<void> {
  if (!existsSync(binary)) throw new Error(`There is no server binary at ${binary}. Build it with cargo first.`);
  const stage = await mkdtemp(join(tmpdir(), "pilcrow-vsix-"));
  try {
    await bundle(join(stage, "dist"), "release");
    for (const name of ["package.json", "README.md", "media"]) {
      await cp(join(ROOT, name), join(stage, name), { recursive: true });
    }
    await cp(join(ROOT, "../../LICENSE"), join(stage, "LICENSE"));
    await cp(binary, join(stage, "bin/pilcrow"), { dereference: true });
    await chmod(join(stage, "bin/pilcrow"), 0o755);
    await createVSIX({ cwd: stage, packagePath: out, target, dependencies: false, allowMissingRepository: true });
  } finally {
    await rm(stage, { recursive: true });
  }
}

if (process.argv[1] === import.meta.filename) {
  try {
    const { values, positionals } = parseArgs({
      allowPositionals: true,
      options: { target: { type: "string", default: THIS_PLATFORM }, out: { type: "string" } },
    });
    // npm runs scripts in the package's folder, but a path is meant from where the command was typed.
    const typed = (path: string) => resolve(process.env.INIT_CWD ?? ".", path);
    const binary = typed(positionals[0] ?? join(ROOT, "../../target/release/pilcrow"));
    await pack(binary, typed(values.out ?? join(ROOT, `pilcrow-${values.target}.vsix`)), values.target);
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    process.exitCode = 1;
  }
}
