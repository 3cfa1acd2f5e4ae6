#!/usr/bin/env node
// The command of the npm package. The program is in another package, one for each platform.
import { createRequire } from "node:module";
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

launch(findProgram(), process.argv.slice(2), "inherit");
