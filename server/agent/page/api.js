// The server's routes. The token stays in this object's memory, and is never stored.

/**
 * @typedef {{name: string, type: string, description?: string, values?: string[]}} Column
 * @typedef {{name: string, database?: string, description?: string, grain?: string}} View
 * @typedef {{role: "user" | "assistant", content: string}} Message
 * @typedef {{status: string, explanation?: string, sql?: string, query?: string, arguments?: object, error?: string,
 *            message?: string, hint?: string, declined?: string, columns?: Column[], truncated?: boolean,
 *            rows?: (unknown[] | Record<string, unknown>)[], warnings?: {code: string, message: string}[]}} Answer
 */

/**
 * The server writes each event's JSON on one line. EventSource cannot read them, as it cannot POST.
 * @param {ReadableStream<BufferSource>} body
 */
async function* eventsOf(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (unread + chunk.value).split("\n");
    unread = lines.pop() ?? "";
    yield* lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice("data:".length)));
  }
}

export class Api {
  #token;
  #onExpiry;

  /**
   * @param {string} token Empty for a server that takes none.
   * @param {() => void} onExpiry
   */
  constructor(token, onExpiry) {
    this.#token = token;
    this.#onExpiry = onExpiry;
  }

  /**
   * @param {string} cursor
   * @returns {Promise<{views: View[], next_cursor?: string, examples: string[]}>}
   */
  async views(cursor) {
    return (await this.#post("api/views", { cursor })).json();
  }

  /**
   * @param {string} name
   * @param {string} [database]
   * @returns {Promise<{columns: Column[]}>}
   */
  async describe(name, database) {
    return (await this.#post("api/views", { name, database })).json();
  }

  /**
   * @param {{message: string, history: Message[]}} question
   * @param {(step: string) => void} onStep
   * @param {AbortSignal} signal
   * @returns {Promise<Answer>}
   */
  async ask(question, onStep, signal) {
    const { body } = await this.#post("api/chat", question, "text/event-stream", signal);
    for await (const event of body ? eventsOf(body) : []) {
      if (event.status) return event;
      onStep(event.step);
    }
    throw new Error("The connection ended before the answer came. Try again.");
  }

  /**
   * @param {string} route
   * @param {object} body
   * @param {AbortSignal} [signal]
   */
  async #post(route, body, accept = "application/json", signal) {
    const headers = new Headers({ "Content-Type": "application/json", Accept: accept });
    if (this.#token) headers.set("Authorization", `Bearer ${this.#token}`);
    const response = await fetch(route, { method: "POST", headers, body: JSON.stringify(body), signal }).catch(() => {
      throw new Error("The server cannot be reached. Check your connection, and try again.");
    });
    if (response.ok) return response;
    if (response.status === 401) {
      this.#onExpiry();
      throw new Error("Your sign-in has expired or is not accepted. Sign in again.");
    }
    const { message, hint } = await response.json().catch(() => ({}));
    throw new Error([message ?? `The server answered with status ${response.status}.`, hint ?? ""].join(" ").trim());
  }
}
