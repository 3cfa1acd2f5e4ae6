// The server's routes.

/**
 * @typedef {{name: string, type: string, description?: string, values?: string[]}} Column
 * @typedef {{name: string, database?: string, description?: string, grain?: string}} View
 * @typedef {{actor: string, tenants: Record<string, string>, missing_scopes: string[], lacks_tenant: boolean}} Account
 * @typedef {{role: "user" | "assistant", content: string}} Message
 */

/**
 * The server writes each event's JSON on one line. EventSource cannot read them, as it cannot POST.
 * @param {ReadableStream<BufferSource>} body
 */
async function* eventsOf(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let unread = "";
  const next = () => reader.read().then(({ value }) => value, () => undefined); // A broken connection just ends them.
  for (let chunk; (chunk = await next()) !== undefined; ) {
    const lines = (unread + chunk).split("\n");
    unread = lines.pop() ?? "";
    yield* lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice("data:".length)));
  }
}

export class ApiError extends Error {
  /**
   * @param {string} message For the person at the page.
   * @param {number} status 0 if no response came.
   * @param {string} [cause] The server's own words.
   */
  constructor(message, status, cause = message) {
    super(message, { cause });
    this.status = status;
  }

  get mayPass() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export class Api {
  #token;
  /** Called whenever the server refuses the token. */
  onExpiry = () => {};

  /** @param {string} token Empty for a server that takes none. */
  constructor(token) {
    this.#token = token;
  }

  /** @returns {Promise<import("./sign_in.js").Settings>} */
  async settings() {
    return (await this.#fetch("page/settings.json", {})).json();
  }

  /** @returns {Promise<Account>} */
  async account() {
    return (await this.#post("api/account", {})).json();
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
   * @returns {Promise<import("./answer.js").Answer>}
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
  #post(route, body, accept = "application/json", signal) {
    const headers = new Headers({ "Content-Type": "application/json", Accept: accept });
    if (this.#token) headers.set("Authorization", `Bearer ${this.#token}`);
    return this.#fetch(route, { method: "POST", headers, body: JSON.stringify(body), signal });
  }

  /**
   * @param {string} route
   * @param {RequestInit} request
   */
  async #fetch(route, request) {
    const response = await fetch(route, request).catch(() => {
      throw new ApiError("The server cannot be reached. Check your connection, and try again.", 0);
    });
    if (response.ok) return response;
    const { status } = response;
    const { message = `The server answered with status ${status}.`, hint = "" } = await response.json().catch(() => ({}));
    if (status !== 401) throw new ApiError(`${message} ${hint}`.trim(), status);
    this.onExpiry();
    // It stays in the conversation, so it must still be true after the next sign-in.
    throw new ApiError("That did not go through, because your sign-in had ended.", status, message);
  }
}
