// What this tab remembers through a reload or a sign-in. It is given back only to the account and tenant that saved it.

const key = "saved";

/** @type {string | null} */
let owner = null;

/** @returns {{owner: string, value: unknown} | null} */
const stored = () => JSON.parse(sessionStorage.getItem(key) ?? "null");

/**
 * Call it before `load` and `save`. It erases what anyone else saved.
 * @param {string} name Of the account and its tenants.
 */
export function openFor(name) {
  if (stored()?.owner !== name) clear();
  owner = name;
}

/** @returns {unknown} What was last saved, or null. */
export function load() {
  return owner === null ? null : (stored()?.value ?? null);
}

/**
 * @param {unknown} value Anything that JSON can hold.
 * @returns {boolean} False if the browser has no room for it. What was saved before then stays.
 */
export function save(value) {
  try {
    if (owner !== null) sessionStorage.setItem(key, JSON.stringify({ owner, value }));
    return true;
  } catch {
    return false;
  }
}

/** Nothing more is saved after this, so an answer that is still on its way leaves no trace. */
export function clear() {
  owner = null;
  sessionStorage.removeItem(key);
}
