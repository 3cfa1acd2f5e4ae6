// Gateways on loopback that refuse what each vendor is documented or reported to refuse, and a proxy before one.
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";

import { demoCatalog, startServer } from "./http_server.mjs";
import { startSigner } from "./signer.mjs";

const question = "How many customers and orders?";
const call = (id, sql, more) => ({
  id,
  type: "function",
  function: { name: "run_select", arguments: `{"sql": "${sql}"}` },
  ...more,
});
const countOrders = call("call_a", "SELECT count(*) FROM orders");
const countCustomers = call("call_b", "SELECT count(*) FROM customers");
const calling = (tool_calls, more) => ({ role: "assistant", content: null, tool_calls, ...more });
const saying = (content, more) => ({ role: "assistant", content, ...more });
const completion = (message, finish_reason = message.tool_calls ? "tool_calls" : "stop") => ({
  choices: [{ message, finish_reason }],
});
const usual = [calling([countOrders, countCustomers]), saying("There are 40.")];
const fromModel = ({ messages }) => messages.filter(({ role }) => role === "assistant");

async function listen(t, listener) {
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => listener.close().closeAllConnections());
  return listener.address().port;
}

// It sends `replies` in order, each a message or a whole body, unless `objection` gives a reason for status 400.
async function startVendor(t, { replies = usual, objection = () => "", tls }) {
  const unsent = [...replies];
  const serve = async (request, response) => {
    const message = objection(await json(request), request.headers);
    if (message) return response.writeHead(400).end(JSON.stringify({ error: { message } }));
    const reply = unsent.shift() ?? {};
    response.end(JSON.stringify(reply.role ? completion(reply) : reply));
  };
  const port = await listen(t, tls ? createSecureServer(tls, serve) : createServer(serve));
  return `${tls ? "https" : "http"}://127.0.0.1:${port}`;
}

test("a question is answered through", async (t) => {
  const DATABASE_URL = await (await startServer(t, { flags: ["--no-auth"] })).databaseUrl();
  const env = { DATABASE_URL, TENANT_ID: "1", MODEL_KEY: "sesame" };
  async function ask(t, vendor, settings = "", history = []) {
    const catalog = `${demoCatalog}\nmodel: {url: "${await startVendor(t, vendor)}/v1/chat", ${settings}}\n`;
    const server = await startServer(t, { catalog, flags: ["--no-auth"], env });
    return (await server.post("/api/chat", { message: question, history })).json();
  }
  const answers = async (...how) => assert.equal((await ask(...how)).words, "There are 40.");

  await t.test("OpenAI or Claude, which refuse a temperature and an empty list of calls", (t) =>
    answers(t, {
      replies: [saying("Let me see.", { tool_calls: [] }), ...usual],
      objection: (body) =>
        ("temperature" in body && "Unsupported value: 'temperature'") ||
        (fromModel(body).some(({ tool_calls }) => tool_calls?.length === 0) && "Invalid 'tool_calls': empty array"),
    }),
  );

  await t.test("Azure, with its key in api-key and the options that the catalog gives", async (t) => {
    const objection = ({ reasoning_effort, metadata }, headers) =>
      ((headers["api-key"] !== "sesame" || headers.authorization) && "Access denied") ||
      ((reasoning_effort !== "none" || metadata?.retries !== 2) && "Unsupported value: 'reasoning_effort'");
    const request = "request: {reasoning_effort: none, metadata: {retries: 2}}";
    await answers(t, { objection }, `api_key_env: MODEL_KEY, api_key_header: api-key, ${request}`);
    assert.equal((await ask(t, { objection }, `api_key_env: MODEL_KEY, ${request}`)).error, "MODEL_UNAVAILABLE");
  });

  await t.test("Gemini, which wants its signature on the first of each step's calls, and the results after them", (t) => {
    const signed = { ...countOrders, extra_content: { google: { thought_signature: "c2lnbmVk" } } };
    const sent = calling([signed, countCustomers]);
    const objection = ({ messages: [, , message, ...results] }) =>
      message &&
      ((!isDeepStrictEqual(message, sent) && "Function call is missing a thought_signature") ||
        (results.map(({ tool_call_id }) => tool_call_id).join() !== "call_a,call_b" && "One response for each call"));
    return answers(t, { replies: [sent, usual[1]], objection });
  });

  await t.test("DeepSeek, which wants reasoning_content in each of its messages, even for an earlier question", (t) => {
    const replies = [
      saying("Let me see.", { reasoning_content: "First." }),
      calling([countCustomers], { reasoning_content: "Second." }),
      usual[1],
    ];
    const objection = (body) =>
      fromModel(body).some(({ reasoning_content }, i) => reasoning_content !== ["", "First.", "Second."][i]) &&
      "The `reasoning_content` in the thinking mode must be passed back to the API.";
    return answers(t, { replies, objection }, "", [{ role: "user", content: "Hello?" }, saying("Hello.")]);
  });

  await t.test("OpenRouter, which sends its errors under status 200", async (t) => {
    const timedOut = { error: { code: 408, message: "Timed out" } };
    const fragment = completion(saying("There are 4"), "error");
    await answers(t, { replies: [timedOut, usual[0], fragment, usual[1]] });

    const flagged = { choices: [{ ...fragment.choices[0], error: { code: 403, message: "Flagged" } }] };
    const { error, explanation, queries } = await ask(t, { replies: [usual[0], flagged, usual[1]] });
    assert.deepEqual([error, queries[1].rows], ["MODEL_UNAVAILABLE", [{ count: 40 }]]);
    assert.doesNotMatch(explanation, /There are 4/);
  });

  await t.test("Ollama with a context of 4,096 tokens, once the excerpt is small", async (t) => {
    // It would drop the oldest messages in silence. A token is taken to be three bytes.
    const objection = (body) => JSON.stringify(body).length > 3 * 4096 && "The question no longer fits";
    const vendor = { replies: [calling([call("call_a", "SELECT * FROM orders")]), usual[1]], objection };
    assert.equal((await ask(t, vendor)).error, "MODEL_UNAVAILABLE");
    const { rows, explanation } = await ask(t, vendor, "excerpt_bytes: 2048");
    assert.ok(rows.length > 100);
    assert.match(explanation, /^There are 40.*the model read only the first \d+ rows/s);
  });

  await t.test("a proxy, as is the issuer, unless NO_PROXY names them", async (t) => {
    const folder = await mkdtemp(join(tmpdir(), "proxy-"));
    t.after(() => rm(folder, { recursive: true }));
    const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")];
    const subject = ["-subj", "/CN=loopback", "-addext", "subjectAltName=IP:127.0.0.1"];
    execFileSync("openssl", ["req", "-x509", "-newkey", "ed25519", "-nodes", ...subject, "-keyout", key, "-out", cert], {
      stdio: "ignore",
    });
    const tls = { key: await readFile(key), cert: await readFile(cert) };

    const credentials = `Basic ${Buffer.from("ana:secret").toString("base64")}`;
    const tunnels = new Set();
    const proxy = createServer().on("connect", ({ url, headers }, client) => {
      if (headers["proxy-authorization"] !== credentials) return client.end("HTTP/1.1 407 Who\r\n\r\n");
      tunnels.add(`https://${url}`);
      const target = connect(url.split(":")[1], "127.0.0.1", () => client.write("HTTP/1.1 200 OK\r\n\r\n"));
      client.on("error", () => {}).pipe(target.on("error", () => {})).pipe(client);
    });
    const HTTPS_PROXY = `http://ana:secret@127.0.0.1:${await listen(t, proxy)}`;

    for (const NO_PROXY of ["", "127.0.0.1"]) {
      tunnels.clear();
      const [signer, vendor] = [await startSigner(t, tls), await startVendor(t, { tls })];
      const server = await startServer(t, {
        catalog: `${demoCatalog}${signer.section}model: {url: "${vendor}/v1/chat"}\n`,
        env: { DATABASE_URL, SSL_CERT_FILE: cert, HTTPS_PROXY, NO_PROXY, https_proxy: undefined, no_proxy: undefined },
      });
      const token = signer.token({ scope: "sql:read sql:list_views sql:describe_view" });
      assert.equal((await (await server.post("/api/chat", { message: question }, { token })).json()).words, "There are 40.");
      assert.deepEqual([...tunnels], NO_PROXY ? [] : [signer.url, vendor]);
    }
  });
});
