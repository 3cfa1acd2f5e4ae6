// The box in which a question is typed, with Ask and Stop.
import { byId } from "./dom.js";

const mostCharacters = 2000; // The server's limit.
const doubleTapMs = 400;

const input = /** @type {HTMLTextAreaElement} */ (byId("question"));

export class Composer {
  #isBusy = false;
  #askedByClickAt = -Infinity;

  /** @param {{ask: (question: string) => void, stop: () => void, edit: () => void}} on */
  constructor(on) {
    const submit = () => {
      const question = input.value.trim();
      if (question === "" || this.#isBusy || this.#excess > 0) return;
      this.draft = "";
      on.ask(question);
    };
    // Ask and Stop take each other's place, so the second half of a double click or tap lands on the other.
    byId("ask").onclick = (event) => {
      event.preventDefault();
      if (event.detail <= 1) submit();
      if (this.#isBusy) this.#askedByClickAt = event.timeStamp;
    };
    byId("stop").onclick = (event) => {
      if (event.detail <= 1 && event.timeStamp - this.#askedByClickAt > doubleTapMs) on.stop();
      this.focus();
    };
    input.onkeydown = (event) => {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      submit();
    };
    input.oninput = () => {
      this.#showExcess();
      on.edit();
    };
    document.addEventListener("keydown", (event) => event.key === "Escape" && !event.isComposing && on.stop());
    byId("composer").hidden = false;
    this.focus();
  }

  get draft() {
    return input.value;
  }

  set draft(text) {
    input.value = text;
    this.#showExcess();
  }

  /** @param {boolean} isBusy */
  set busy(isBusy) {
    this.#isBusy = isBusy;
    if (!isBusy) this.#askedByClickAt = -Infinity;
    if (document.activeElement === byId("stop") && !isBusy) this.focus();
    byId("ask").hidden = isBusy;
    byId("stop").hidden = !isBusy;
  }

  focus() {
    input.focus({ preventScroll: true });
  }

  get #excess() {
    return [...input.value.trim()].length - mostCharacters;
  }

  #showExcess() {
    const excess = this.#excess;
    byId("too-long").hidden = excess <= 0;
    byId("too-long").textContent =
      excess > 0 ? `A question can have ${mostCharacters} characters. Shorten this one by ${excess}.` : "";
  }
}
