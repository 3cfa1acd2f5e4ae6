// The program's commands, as from a shell.
import { execFile, execFileSync } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import process from "node:process";
import { URL, fileURLToPath } from "node:url";

import { command } from "./demo.mjs";

const unpackedTools = fileURLToPath(new URL("../../build/tools", import.meta.url));

// Of a program that scripts/test installs or unpacks.
export const pathOfTool = (name) =>
  execFileSync("which", [name], { env: { PATH: `${process.env.PATH}:${unpackedTools}` }, encoding: "utf8" }).trim();

export const run = (args, cwd, env = {}) =>
  new Promise((resolve) => {
    execFile(command, args, { cwd, env: { ...process.env, ...env } }, (error, stdout, stderr) =>
      resolve({ status: error ? error.code : 0, stdout, stderr }),
    );
  });

// It has a catalog.yaml if `catalog` is given. `t` is the test that it ends with.
export async function folderWith(t, catalog) {
  const folder = await mkdtemp(join(tmpdir(), "shell-"));
  t.after(() => rm(folder, { recursive: true }));
  if (catalog) await writeFile(join(folder, "catalog.yaml"), catalog);
  return folder;
}
