// A model's Markdown as elements. marked only parses it, so no HTML is ever made: raw HTML stays text, and a link or an
// image leaves only its words.
import "./marked.umd.min.js";

import { element } from "./dom.js";

/** @type {Record<string, "p" | "blockquote" | "li" | "strong" | "em" | "del" | "hr" | "br" | undefined>} */
const tags = {
  paragraph: "p",
  blockquote: "blockquote",
  list_item: "li",
  strong: "strong",
  em: "em",
  del: "del",
  hr: "hr",
  br: "br",
};

/** @type {Record<string, string>} */
const entities = { amp: "&", lt: "<", gt: ">", quot: '"', "#39": "'", nbsp: "\u00A0" };

/** marked escapes the text in its tokens. */
const unescaped = (text = "") => text.replace(/&(#?\w+);/g, (all, name) => (Object.hasOwn(entities, name) ? entities[name] : all));

/** @param {MarkdownToken} table */
function tableOf({ header = [], rows = [], align = [] }) {
  /** @type {(tag: "th" | "td", cells: MarkdownCell[]) => HTMLElement} */
  const rowOf = (tag, cells) =>
    element(
      "tr",
      {},
      ...cells.map(({ tokens }, i) => element(tag, { className: align[i] === "right" ? "number" : "" }, ...nodesOf(tokens))),
    );
  const body = element("tbody", {}, ...rows.map((cells) => rowOf("td", cells)));
  return element("div", { className: "rows" }, element("table", {}, element("thead", {}, rowOf("th", header)), body));
}

/**
 * @param {MarkdownToken} token
 * @returns {(Node | string)[]}
 */
function nodesOfOne(token) {
  const tag = tags[token.type];
  if (tag) return [element(tag, {}, ...nodesOf(token.tokens))];
  switch (token.type) {
    case "space":
      return [];
    case "heading":
      return [element("h3", {}, ...nodesOf(token.tokens))];
    case "list":
      return [element(token.ordered ? "ol" : "ul", token.ordered ? { start: Number(token.start) } : {}, ...nodesOf(token.items))];
    case "table":
      return [tableOf(token)];
    case "code":
      return [element("pre", {}, token.text ?? "")];
    case "codespan":
      return [element("code", {}, unescaped(token.text))];
    case "html":
      return [token.raw];
    default:
      return token.tokens ? nodesOf(token.tokens) : [unescaped(token.text)];
  }
}

/**
 * @param {MarkdownToken[]} tokens
 * @returns {(Node | string)[]}
 */
function nodesOf(tokens = []) {
  // As emphasis, 2*3*4 would read as 234.
  const splitsDigits = (/** @type {number} */ i) => /\d$/.test(tokens[i - 1]?.raw ?? "") && /^[*~]+\d/.test(tokens[i].raw);
  return tokens.flatMap((token, i) => (splitsDigits(i) ? [token.raw] : nodesOfOne(token)));
}

/** @param {string} text */
export function renderMarkdown(text) {
  try {
    return nodesOf(marked.lexer(text, { gfm: true, breaks: true, mangle: false }));
  } catch {
    return [element("p", {}, text)]; // Nested too deeply to parse.
  }
}
