import { problemOf } from "./answer.js";
import { byId, element, messageOf } from "./dom.js";

/** @typedef {import("./api.js").Api} Api */

/** @param {import("./api.js").Column} column */
function entryOf({ name, type, description, values }) {
  return [
    element("dt", {}, `${name} `, element("span", { className: "quiet" }, type)),
    element("dd", { dir: "auto" }, [description, values?.join(", ")].filter(Boolean).join(" ")),
  ];
}

/**
 * @param {Api} api
 * @param {import("./api.js").View} view
 */
function browsable(api, { name, database, description, grain }) {
  const columns = element("div", {});
  const about = element("p", { dir: "auto" }, [description, grain].filter(Boolean).join(" "));
  const details = element("details", {}, element("summary", {}, database ? `${database}: ${name}` : name), about, columns);
  details.addEventListener("toggle", async () => {
    if (!details.open || columns.querySelector("dl")) return;
    try {
      const described = await api.describe(name, database);
      columns.replaceChildren(element("dl", {}, ...described.columns.flatMap(entryOf)));
    } catch (error) {
      columns.replaceChildren(problemOf(messageOf(error)));
    }
  });
  return details;
}

// On a narrow screen the panel covers the conversation, so it is shown only on request.
const toggle = byId("show-views");
toggle.onclick = () => (toggle.ariaExpanded = String(toggle.ariaExpanded !== "true"));

/**
 * Adds a page of views to the side panel.
 * @param {Api} api
 * @returns {Promise<string[]>} The catalog's example questions.
 */
export async function showViews(api, cursor = "") {
  const { views, next_cursor, examples } = await api.views(cursor);
  const list = byId("view-list");
  list.append(...views.map((view) => browsable(api, view)));
  byId("views").hidden = toggle.hidden = !list.hasChildNodes();
  const more = byId("more-views");
  more.hidden = !next_cursor;
  more.onclick = () => {
    more.hidden = true;
    list.querySelector(":scope > .problem")?.remove();
    showViews(api, next_cursor).catch((error) => {
      list.append(problemOf(messageOf(error)));
      more.hidden = false;
    });
  };
  return examples;
}
