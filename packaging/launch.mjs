// What the npm package and the bundle share: they find this machine's program, and stand in for it until it ends.
import { spawn } from "node:child_process";
import { constants } from "node:os";
import process from "node:process";

export const target = `${process.platform === "win32" ? "windows" : process.platform}-${process.arch}`;
export const programName = process.platform === "win32" ? "mcp-readonly-sql.exe" : "mcp-readonly-sql";

/**
 * @param {string} message
 * @returns {never}
 */
export function fail(message) {
  process.stderr.write(`mcp-readonly-sql: ${message}\n`);
  process.exit(1);
}

/**
 * @param {string} program
 * @param {string[]} args
 * @param {"inherit" | "pipe"} stdio
 */
export function launch(program, args, stdio) {
  const child = spawn(program, args, { stdio, windowsHide: stdio === "pipe" });
  child.on("error", (error) => fail(`cannot run ${program}: ${error.message}`));
  child.on("close", (status, signal) => {
    process.exitCode = signal ? 128 + constants.signals[signal] : (status ?? 1);
  });
  // On Windows the console tells the program itself, and `kill` would give it no time to stop.
  for (const signal of /** @type {const} */ (["SIGHUP", "SIGINT", "SIGTERM"])) {
    process.on(signal, () => process.platform === "win32" || child.kill(signal));
  }
  return child;
}
