#!/usr/bin/env node
// The command of the npm package. The program is in another package, one for each platform.
import { createRequire } from "node:module";
import { sep } from "node:path";
import process from "node:process";

import { fail, launch, programName, target } from "../launch.mjs";

function findProgram() {
  const name = `mcp-readonly-sql-${target}`;
  try {
    return createRequire(import.meta.url).resolve(`${name}/${programName}`);
  } catch {
    return fail(`the package ${name} is not installed. Install it beside this one or, if the release has none, build from source.`);
  }
}

const program = findProgram();
const args = process.argv.slice(2);
if (args[0] === "config" && program.split(sep).includes("_npx")) {
  process.stderr.write("mcp-readonly-sql: warning: the program is in npx's cache, which may be cleared. Install the packages, and run config again.\n");
}
launch(program, args, "inherit");
