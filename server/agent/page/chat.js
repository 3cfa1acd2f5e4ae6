import { problemOf, renderAnswer } from "./answer.js";
import { releaseCharts } from "./chart.js";
import { Composer } from "./composer.js";
import { byId, element, messageOf } from "./dom.js";
import { essentialsOf, historyOf, loadConversation, saveConversation } from "./turns.js";

/** @typedef {import("./turns.js").Turn} Turn */

/** @param {string} question */
function appendCard(question) {
  const card = element("div", { className: "card" }, element("h2", { dir: "auto" }, question));
  byId("turns").append(element("article", {}, card));
  return card;
}

/** An answer never moves the page. If it arrives out of sight, a button leads to it. @param {HTMLElement} card */
function announce(card) {
  const button = byId("new-answer");
  button.onclick = () => card.scrollIntoView();
  const watch = new IntersectionObserver(
    (changes) => {
      button.hidden = !card.isConnected || changes.some(({ isIntersecting }) => isIntersecting);
      if (button.hidden) watch.disconnect();
    },
    { rootMargin: "0px 0px -25% 0px" }, // What lies lower is behind the composer, or nearly.
  );
  watch.observe(card);
  return watch;
}

export class Chat {
  #api;
  #composer;
  /** @type {Turn[]} */
  #turns;
  /** @type {AbortController | null} */
  #running = null;
  /** @type {IntersectionObserver | null} */
  #announcement = null;

  /** @param {import("./api.js").Api} api */
  constructor(api) {
    this.#api = api;
    this.#composer = new Composer({
      ask: (question) => this.#ask(question),
      stop: () => this.#running?.abort(),
      edit: () => saveConversation(this.#turns, this.#composer.draft),
    });
    byId("start-over").onclick = () => this.#startOver();

    const { turns, draft } = loadConversation();
    this.#turns = turns;
    this.#composer.draft = draft;
    for (const turn of turns) appendCard(turn.question).append(...this.#endOf(turn));
    this.#update();
    byId("turns").lastElementChild?.scrollIntoView();
  }

  /** @param {string[]} questions */
  offer(questions) {
    const items = questions.map((question) =>
      element("li", {}, element("button", { dir: "auto", onclick: () => this.#ask(question) }, question)),
    );
    byId("example-list").replaceChildren(...items);
    this.#update();
  }

  /** @param {string} question */
  async #ask(question) {
    if (this.#running) return;
    const { history, forgotten } = historyOf(this.#turns);
    /** @type {Turn} */
    const turn = { question };
    this.#turns.push(turn);
    const running = (this.#running = new AbortController());

    const step = element("p", { className: "quiet", role: "status" }, "Asking…");
    const card = appendCard(question);
    if (forgotten > 0) {
      const first = forgotten === 1 ? "question" : `${forgotten} questions`;
      card.append(element("p", { className: "quiet" }, `This conversation is long, so the model no longer sees its first ${first}.`));
    }
    card.append(step);
    this.#endAnnouncement();
    this.#update();
    this.#composer.focus();
    card.scrollIntoView();

    try {
      const onStep = (/** @type {string} */ text) => step.replaceChildren(text);
      turn.answer = essentialsOf(await this.#api.ask({ message: question, history }, onStep, running.signal));
    } catch (error) {
      if (!running.signal.aborted) turn.problem = messageOf(error);
    }
    this.#running = null;
    if (card.isConnected) {
      step.replaceWith(...this.#endOf(turn));
      this.#announcement = announce(card);
    }
    this.#update();
  }

  /** @param {Turn} turn */
  #endOf({ question, answer, problem }) {
    const again = element("button", { className: "again", onclick: () => this.#ask(question) }, "Ask again");
    if (!answer) return [problem ? problemOf(problem) : element("p", { className: "quiet" }, "Stopped."), again];
    return [...renderAnswer(answer, question), ...(answer.error && !answer.declined ? [again] : [])];
  }

  #endAnnouncement() {
    this.#announcement?.disconnect();
    byId("new-answer").hidden = true;
  }

  #startOver() {
    this.#running?.abort();
    this.#turns = [];
    releaseCharts(byId("turns"));
    byId("turns").replaceChildren();
    this.#endAnnouncement();
    this.#update();
    this.#composer.focus();
  }

  #update() {
    this.#composer.busy = this.#running !== null;
    byId("start-over").hidden = this.#turns.length === 0;
    byId("examples").hidden = this.#turns.length > 0 || !byId("example-list").hasChildNodes();
    saveConversation(this.#turns, this.#composer.draft);
  }
}
