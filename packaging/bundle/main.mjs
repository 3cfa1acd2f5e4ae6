// The entry point of the bundle. A manifest cannot choose between --catalog and --auto, so this does.
import { chmodSync, existsSync, statSync } from "node:fs";
import process from "node:process";
import { URL, fileURLToPath } from "node:url";

import { fail, launch, programName, target } from "../launch.mjs";

const program = fileURLToPath(new URL(`../${target}/${programName}`, import.meta.url));
if (!existsSync(program)) fail(`this bundle has no program for ${target}.`);
// Some hosts unpack a bundle without its files' modes.
if (process.platform !== "win32" && (statSync(program).mode & 0o100) === 0) chmodSync(program, 0o755);

// For a setting that was left empty, some hosts pass the manifest's own text.
const catalog = process.env.BUNDLE_CATALOG;
const hasCatalog = catalog && catalog !== "${user_config.catalog}";

// A host that runs this inside itself may give it streams that are not descriptors, which a child cannot inherit.
const child = launch(program, hasCatalog ? ["serve", `--catalog=${catalog}`] : ["serve", "--auto"], "pipe");
if (child.stdin) process.stdin.pipe(child.stdin).on("error", () => {}); // The program has ended, and said why.
child.stdout?.pipe(process.stdout);
child.stderr?.pipe(process.stderr);
child.on("close", () => process.stdin.destroy()); // Or it keeps this process alive, with nothing behind it.
