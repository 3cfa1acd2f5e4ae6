// A scripted model behind an OpenAI-compatible endpoint on loopback.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const calls = (name, args) => ({
  content: null,
  tool_calls: [{ id: "call_1", type: "function", function: { name, arguments: JSON.stringify(args) } }],
});

// The replies to one question, in order. A promise in place of one holds it back.
export const answers = (sql, words) => [...[sql].flat().map((sql) => calls("run_select", { sql })), { content: words }];
export const asksBack = (words) => [{ content: words }];
export const usesTool = (name, args, words) => [calls(name, args), { content: words }];
export const declines = (reason, explanation) => [calls("decline", { reason, explanation })];
export const staysSilent = [];

// `script` has the replies under each question; any other question gets status 404. `t` is the test that it ends with.
export async function startGateway(t, script) {
  const gateway = { requests: [], waiting: 0 };
  const listener = createServer(async (request, response) => {
    const { messages } = await json(request);
    gateway.requests.push({ messages, headers: request.headers });
    const asked = messages.findLastIndex(({ role }) => role === "user");
    const replies = script[messages[asked].content];
    if (!replies) return response.writeHead(404).end();
    const message = await replies[messages.slice(asked).filter(({ role }) => role === "tool").length];
    if (message) return response.end(JSON.stringify({ choices: [{ message, finish_reason: "stop" }] }));
    gateway.waiting++;
    response.on("close", () => gateway.waiting--);
  }).listen(0, "127.0.0.1");
  await once(listener, "listening");
  t.after(() => listener.close().closeAllConnections());
  gateway.settings = `model: {url: "http://127.0.0.1:${listener.address().port}/v1/chat"}\n`;
  return gateway;
}
