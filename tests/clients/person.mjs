// What a person does on the chat page, and on the pages of the issuer in issuer.mjs.
import { answers } from "./gateway.mjs";

// Its answer tells the tenants apart: 1 for ana, and 41 for ben.
export const question = "Which is the first customer?";
export const script = { [question]: answers("SELECT min(id) FROM customers", "This one.") };

export const button = (page, name) => page.getByRole("button", { name, exact: true });
export const isLetIn = (page) => page.locator("#view-list summary").first().waitFor({ state: "attached" });

export async function logIn(page, name) {
  await page.locator("[name=login]").fill(name);
  await page.locator("[name=password]").fill("any");
  await button(page, "Sign-in").click();
  await button(page, "Continue").click();
  await isLetIn(page);
}

export async function signIn(page, name) {
  await button(page, "Sign in").click();
  await logIn(page, name);
}

// The page then passes by the issuer for a new token.
export async function reload(page) {
  await Promise.all([page.waitForRequest(/prompt=none/), page.evaluate("setTimeout(() => location.reload())")]);
  await isLetIn(page);
}

export async function signOut(page) {
  await button(page, "Sign out").click();
  await button(page, "Yes, sign me out").click();
  await button(page, "Sign in").waitFor();
}

// Gives the answer's one cell.
export async function askAndDraft(page, draft) {
  await page.locator("#question").fill(question);
  await button(page, "Ask").click();
  const cell = await page.locator("article").last().locator("td").innerText();
  await page.locator("#question").fill(draft);
  return cell;
}

// The questions so far, and the draft.
export const conversation = async (page) => [await page.locator("article h2").allTextContents(), await page.locator("#question").inputValue()];
export const stored = (page) => page.evaluate("JSON.stringify([localStorage, sessionStorage])");
