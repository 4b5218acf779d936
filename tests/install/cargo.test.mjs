// `cargo install`, outside the checkout. To be quick, the builds are unoptimised and reuse the checkout's dependencies.

import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { folder, ROOT, run, runMainJob } from "./support.mjs";

const metadata = JSON.parse(await run("cargo", ["metadata", "-q", "--no-deps", "--format-version=1"], { cwd: ROOT }));

async function install(cwd, source) {
  // Only intermediate files are shared. With a setting of its own, pilcrow's are not taken for the checkout's.
  const env = {
    ...process.env,
    CARGO_BUILD_BUILD_DIR: metadata.build_directory,
    CARGO_TARGET_DIR: join(cwd, "target"),
  };
  const cheaply = ["--debug", "--config", "profile.dev.package.pilcrow.codegen-units=8"];
  await run("cargo", ["install", "--locked", ...source, "--root", cwd, ...cheaply], { cwd, env });
  return join(cwd, "bin/pilcrow");
}

test("the packaged crate installs, and runs the main job", async (t) => {
  const cwd = await folder(t);
  await run("cargo", ["package", "--locked", "--no-verify", "--allow-dirty", "--target-dir", cwd], { cwd: ROOT });
  const crate = (await readdir(join(cwd, "package"))).find((name) => name.endsWith(".crate"));
  // With the archive's fixed dates, cargo would take an earlier build to be up to date.
  await run("tar", ["-xzmf", join("package", crate)], { cwd });
  await runMainJob(t, await install(cwd, ["--path", crate.replace(/\.crate$/, "")]));
});

test("the last commit installs from a git URL, and runs the main job", async (t) => {
  const commit = (await run("git", ["rev-parse", "HEAD"], { cwd: ROOT })).trim();
  const source = ["--git", pathToFileURL(ROOT).href, "--rev", commit, "pilcrow"];
  await runMainJob(t, await install(await folder(t), source));
});
