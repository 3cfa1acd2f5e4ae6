import { problemOf, renderAnswer } from "./answer.js";
import { byId, element, messageOf } from "./dom.js";

// These keep the history within the server's limit of bytes in any script.
const rememberedMessages = 8;
const rememberedCharacters = 2000;

const input = /** @type {HTMLTextAreaElement} */ (byId("question"));

export class Chat {
  #api;
  /** @type {import("./api.js").Message[]} */
  #history = [];
  /** @type {AbortController | null} */
  #running = null;

  /** @param {import("./api.js").Api} api */
  constructor(api) {
    this.#api = api;
    byId("composer").addEventListener("submit", (event) => this.#submit(event));
    input.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && !event.shiftKey && !event.isComposing) this.#submit(event);
    });
    byId("stop").addEventListener("click", () => this.#running?.abort());
    document.addEventListener("keydown", (event) => {
      if (event.key === "Escape") this.#running?.abort();
    });
    byId("start-over").addEventListener("click", () => this.#startOver());
    byId("composer").hidden = false;
    input.focus();
  }

  /** @param {string[]} questions */
  offer(questions) {
    const items = questions.map((question) =>
      element("li", {}, element("button", { dir: "auto", onclick: () => this.#ask(question) }, question)),
    );
    byId("example-list").replaceChildren(...items);
    this.#showState();
  }

  /** @param {Event} event */
  #submit(event) {
    event.preventDefault();
    const message = input.value.trim();
    if (message === "" || this.#running) return;
    input.value = "";
    this.#ask(message);
  }

  /** @param {string} message */
  async #ask(message) {
    const step = element("p", { className: "quiet", role: "status" }, "Asking…");
    const turn = element("article", { className: "card" }, element("h2", { dir: "auto" }, message), step);
    byId("turns").append(turn);
    const running = (this.#running = new AbortController());
    this.#showState();
    input.focus();
    turn.scrollIntoView();
    try {
      const question = { message, history: this.#history };
      const answer = await this.#api.ask(question, (text) => step.replaceChildren(text), running.signal);
      step.replaceWith(...renderAnswer(answer));
      if (answer.status === "ok") this.#remember(message, `${answer.explanation}\nSQL used: ${answer.sql}`);
      else if (!answer.declined) input.value ||= message;
    } catch (error) {
      if (running.signal.aborted) step.replaceChildren("Stopped.");
      else step.replaceWith(problemOf(messageOf(error)));
      input.value ||= message;
    }
    this.#running = null;
    this.#showState();
    turn.scrollIntoView();
  }

  /**
   * @param {string} question
   * @param {string} answer
   */
  #remember(question, answer) {
    const content = [...answer].slice(0, rememberedCharacters).join("");
    this.#history.push({ role: "user", content: question }, { role: "assistant", content });
    this.#history = this.#history.slice(-rememberedMessages);
  }

  #startOver() {
    this.#running?.abort();
    this.#history = [];
    byId("turns").replaceChildren();
    this.#showState();
    input.focus();
  }

  #showState() {
    const hasTurns = byId("turns").hasChildNodes();
    if (document.activeElement === byId("stop")) input.focus();
    byId("ask").hidden = this.#running !== null;
    byId("stop").hidden = this.#running === null;
    byId("start-over").hidden = !hasTurns;
    byId("examples").hidden = hasTurns || !byId("example-list").hasChildNodes();
  }
}
