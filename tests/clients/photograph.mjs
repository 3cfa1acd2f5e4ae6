// Pictures of the chat page, saved only if SCREENSHOTS names a folder.
import { join } from "node:path";
import process from "node:process";

export async function photograph(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}
