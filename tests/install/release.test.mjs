// scripts/release and install.sh. PILCROW_BIN names the binary to release.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { appendFile, mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { folder, ROOT, run, runMainJob, serveFiles, SYSTEM_PATH } from "./support.mjs";

const RELEASE = join(ROOT, "scripts/release");
const INSTALL = join(ROOT, "install.sh");
const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64"];
const VERSION = (await run(process.env.PILCROW_BIN, ["--version"])).trim().split(" ")[1];

/** A new user, whose /usr/local does not exist and whose `uname` may be made to lie. */
async function user(t, uname) {
  const home = await folder(t);
  const fakes = await folder(t);
  if (uname) {
    const fake = (name, script) => writeFile(join(fakes, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    await fake("uname", `case $1 in -s) echo ${uname.system} ;; -m) echo ${uname.machine} ;; esac`);
    await fake("sysctl", `echo ${uname.rosetta ? 1 : 0}`);
  }
  const env = { HOME: home, PREFIX: join(home, "usr"), PATH: `${fakes}:${SYSTEM_PATH}:${process.env.PATH}` };
  const sh = (words, more) => run("sh", words, { cwd: home, env: { ...env, ...more } });
  return { home, sh, bin: join(home, ".local/bin") };
}

/** A published release in which each platform's "binary" prints that platform's name, or does as `script` says. */
async function sampleRelease(t, script) {
  const [out, stage] = [await folder(t), await folder(t)];
  await mkdir(join(stage, "pilcrow"));
  for (const platform of PLATFORMS) {
    await writeFile(join(stage, "pilcrow/pilcrow"), `#!/bin/sh\n${script ?? `echo ${platform}`}\n`);
    await run("tar", ["-czf", join(out, `pilcrow-${platform}.tar.gz`), "pilcrow"], { cwd: stage });
  }
  const path = `/releases/download/v${VERSION}`;
  const repository = await serveFiles(t, out, path);
  await run(RELEASE, ["--out", out, "--repository", repository]);
  return { out, address: repository + path };
}

test("install.sh installs the archive from a server, and it runs the main job under another name", async (t) => {
  const out = await folder(t);
  await run(RELEASE, ["--out", out, "--binary", process.env.PILCROW_BIN]);
  const name = `pilcrow-${process.platform}-${process.arch}`;
  assert.deepEqual((await readdir(out)).sort(), ["SHA256SUMS", `${name}.tar.gz`, `${name}.vsix`]);
  assert.ok((await readFile(join(out, `${name}.vsix`))).includes("extension/bin/pilcrow"));

  const { home, sh } = await user(t);
  await sh([INSTALL, await serveFiles(t, out)], { INSTALL_DIR: "my tools", BIN_NAME: "pc" });
  assert.deepEqual(await readdir(join(home, "my tools")), ["pc"]);
  await runMainJob(t, join(home, "my tools/pc"));
});

test("the published script, piped to sh, picks each platform's archive and falls back to ~/.local/bin", async (t) => {
  const { address } = await sampleRelease(t);
  for (const [platform, uname] of [
    ["linux-x64", { system: "Linux", machine: "x86_64" }],
    ["linux-arm64", { system: "Linux", machine: "aarch64" }],
    ["darwin-x64", { system: "Darwin", machine: "x86_64" }],
    ["darwin-arm64", { system: "Darwin", machine: "arm64" }],
    ["darwin-arm64", { system: "Darwin", machine: "x86_64", rosetta: true }],
  ]) {
    const { sh, bin } = await user(t, uname);
    assert.match(await sh(["-c", `curl -fsS ${address}/install.sh | sh`]), /Add .*\.local\/bin to your PATH/);
    assert.equal(await run(join(bin, "pilcrow"), []), `${platform}\n`);
  }
});

test("a folder serves as a release, and a writable prefix is preferred to the home folder", async (t) => {
  const { home, sh } = await user(t);
  await mkdir(join(home, "usr/bin"), { recursive: true });
  await sh([INSTALL, (await sampleRelease(t)).out]);
  assert.deepEqual(await readdir(join(home, "usr/bin")), ["pilcrow"]);
});

test("a failed install names the cause, and leaves the installed binary alone", async (t) => {
  const [good, damaged, unfit] = [await sampleRelease(t), await sampleRelease(t), await sampleRelease(t, "exit 1")];
  for (const platform of PLATFORMS) await appendFile(join(damaged.out, `pilcrow-${platform}.tar.gz`), "\0");
  const empty = await folder(t);
  await writeFile(join(empty, "SHA256SUMS"), "");

  for (const [cause, words, env, uname] of [
    [/does not match its checksum/, [damaged.address]],
    [/does not run here/, [unfit.address]],
    [/cannot get .*SHA256SUMS/, [`${good.address}0`]],
    [/this release has no pilcrow-/, [empty]],
    [/not an https address/, [good.address.replace("http", "ftp")]],
    [/not an https address/, [good.address.replace("//", "//localhost:1@")]],
    [/usage/, []],
    [/usage/, ["--help"]],
    [/not a path/, [good.address], { BIN_NAME: "../pilcrow" }],
    [/cannot write to/, [good.address], { INSTALL_DIR: ".local/bin/pilcrow/below" }],
    [/use WSL/, [good.address], {}, { system: "MINGW64_NT", machine: "x86_64" }],
    [/no release for riscv64/, [good.address], {}, { system: "Linux", machine: "riscv64" }],
  ]) {
    const { sh, bin } = await user(t, uname);
    await mkdir(bin, { recursive: true });
    await writeFile(join(bin, "pilcrow"), "old");
    await assert.rejects(sh([INSTALL, ...words], env), { code: 1, stderr: cause });
    assert.deepEqual(await readdir(bin), ["pilcrow"]);
    assert.equal(await readFile(join(bin, "pilcrow"), "utf8"), "old");
  }
});

test("the Homebrew formula gives each archive's address and checksum", async (t) => {
  const { out } = await sampleRelease(t);
  const formula = await readFile(join(out, "pilcrow.rb"), "utf8");
  assert.doesNotMatch(formula, /@/);
  const archives = [...formula.matchAll(/url "(.*)"\s+sha256 "(.*)"/g)];
  assert.equal(archives.length, PLATFORMS.length);
  for (const [, url, sum] of archives) {
    const content = await (await fetch(url)).bytes();
    assert.equal(createHash("sha256").update(content).digest("hex"), sum);
  }
});
