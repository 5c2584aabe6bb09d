// After an overflow, the prompt is stored again behind the summary, even if the model gave none.
// A loaded session then shows the prompt twice in a row.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";

let overflowing = false;
const model = createServer(async (request, response) => {
  const { tools } = await json(request);
  if (tools && overflowing) {
    overflowing = false;
    const error = { code: "context_length_exceeded", message: "This model's maximum context length is 1000 tokens." };
    return response.writeHead(400).end(JSON.stringify({ error }));
  }
  const content = tools ? "ok" : ""; // a request for a summary offers no tools
  const choices = [{ index: 0, delta: { role: "assistant", content }, finish_reason: "stop" }];
  response.setHeader("Content-Type", "text/event-stream");
  response.end(`data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n`);
});
await once(model.listen(0, "127.0.0.1"), "listening");
const options = { baseURL: `http://127.0.0.1:${model.address().port}`, apiKey: "dummy" };
const provider = { fake: { npm: "@ai-sdk/openai-compatible", options, models: { fake: {} } } };
process.env.OPENCODE_CONFIG_CONTENT = JSON.stringify({ provider, model: "fake/fake", small_model: "fake/fake" });
process.env.XDG_DATA_HOME = resolve(mkdtempSync("store-"));
const program = resolve(`node_modules/opencode-${process.platform}-${process.arch}/bin/opencode`);

async function start() {
  const child = spawn(program, ["acp"], { stdio: ["pipe", "pipe", "inherit"] });
  process.on("exit", () => child.kill("SIGKILL"));
  const [waiting, updates] = [[], []];
  createInterface(child.stdout).on("line", (line) => {
    const { id, method, params, result, error } = JSON.parse(line);
    if (method === "session/update") updates.push(params.update);
    else if (!method) waiting[id](result ?? { error });
  });
  const call = (method, params) =>
    new Promise((done) => {
      child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: waiting.push(done) - 1, method, params })}\n`);
    });
  await call("initialize", { protocolVersion: 1, clientCapabilities: {} });
  const say = (sessionId, text) => call("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
  return { call, say, updates, stop: () => Promise.all([once(child, "exit"), child.stdin.end()]) };
}

const agent = await start();
const place = { cwd: process.cwd(), mcpServers: [] };
const { sessionId } = await agent.call("session/new", place);
await agent.say(sessionId, "first");
overflowing = true;
await agent.say(sessionId, "second");
agent.updates.length = 0;
await agent.call("session/load", { sessionId, ...place });
await agent.stop();
model.close();

const shown = agent.updates.filter(({ sessionUpdate }) => sessionUpdate === "user_message_chunk");
const prompts = shown.map(({ content }) => content.text);
if (prompts.filter((each) => each === "second").length < 2) throw new Error(`not seen: ${prompts}`);
console.log(`DEFECT: after two prompts, the user is shown to have written ${JSON.stringify(prompts)}`);
