// The ACP agent that acpx wraps. It stores nothing: a session is a conversation at the URL in its first argument.
import { once } from "node:events";
import { request } from "node:http";
import { createInterface } from "node:readline";
import { json, text } from "node:stream/consumers";

const [NOT_FOUND, NO_METHOD, INTERNAL] = [-32002, -32601, -32603];
const STOP_REASONS = { "response.completed": "end_turn", "response.incomplete": "max_tokens" };
const prompts = new Map();

const write = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

async function call(path, body, signal) {
  const options = { method: body ? "POST" : "GET", headers: { "content-type": "application/json" }, agent: false, signal };
  const sent = request(process.argv[2] + path, options).end(body && JSON.stringify(body));
  const [response] = await once(sent.on("error", () => {}), "response"); // a later error shows in reading the response
  if (response.statusCode === 200) return response;
  throw Object.assign(new Error(await text(response)), { status: response.statusCode });
}

async function find({ sessionId }) {
  await json(await call(`/conversations/${sessionId}`));
  return {};
}

function toContent({ type, text, mimeType, data }) {
  if (type === "image") return { type: "input_image", image_url: `data:${mimeType};base64,${data}` };
  return { type: "input_text", text };
}

async function respond({ sessionId, prompt }, signal) {
  await find({ sessionId });
  const input = [{ role: "user", content: prompt.map(toContent) }];
  const response = await call("/responses", { model: "scripted", conversation: sessionId, input, stream: true }, signal);
  for await (const line of createInterface({ input: response })) {
    const { type, delta } = line.startsWith("data: ") ? JSON.parse(line.slice(6)) : {};
    if (type in STOP_REASONS) return STOP_REASONS[type];
    if (type !== "response.output_text.delta") continue;
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: delta } };
    write({ method: "session/update", params: { sessionId, update } });
  }
  throw new Error("the reply broke off");
}

const methods = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: { promptCapabilities: { image: true }, sessionCapabilities: { resume: {} } },
  }),
  "session/new": async () => ({ sessionId: (await json(await call("/conversations", {}))).id }),
  "session/resume": find,
  "session/cancel": ({ sessionId }) => prompts.get(sessionId)?.abort(),
  async "session/prompt"(params) {
    const running = new AbortController();
    prompts.set(params.sessionId, running);
    try {
      return { stopReason: await respond(params, running.signal) };
    } catch (error) {
      if (running.signal.aborted) return { stopReason: "cancelled" };
      throw error;
    }
  },
};

async function answer(method, params) {
  if (!Object.hasOwn(methods, method)) return { error: { code: NO_METHOD, message: `no method ${method}` } };
  try {
    return { result: await methods[method](params) };
  } catch ({ status, message }) {
    return { error: { code: status === 404 ? NOT_FOUND : INTERNAL, message } };
  }
}

// Not by readline, which also ends a line at U+2028.
let rest = "";
for await (const chunk of process.stdin.setEncoding("utf8")) {
  const lines = (rest + chunk).split("\n");
  rest = lines.pop();
  for (const { id, method, params } of lines.map((line) => JSON.parse(line))) {
    answer(method, params).then((reply) => id === undefined || write({ id, ...reply }));
  }
}
process.exit();
