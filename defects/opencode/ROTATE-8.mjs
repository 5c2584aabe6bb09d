// After a /compact that failed, the next prompt runs the pending compaction in its place.
// The user gets the summary as the answer, and the prompt never gets a reply.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

let refusing = false;
const model = createServer(async (request, response) => {
  const { tools } = await json(request);
  if (refusing) return response.writeHead(400).end('{"error": {"message": "refused"}}');
  const content = tools ? "REPLY" : "SUMMARY"; // a request for a summary offers no tools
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
const { sessionId } = await agent.call("session/new", { cwd: process.cwd(), mcpServers: [] });
async function answerTo(text) {
  agent.updates.length = 0;
  await agent.say(sessionId, text);
  await setTimeout(1000); // for late updates
  const chunks = agent.updates.filter(({ sessionUpdate }) => sessionUpdate === "agent_message_chunk");
  return chunks.map(({ content }) => content.text).join("");
}
const before = await answerTo("first");
refusing = true;
await answerTo("/compact");
refusing = false;
const after = await answerTo("second");
await agent.stop();
model.close();

if (before !== "REPLY" || after !== "SUMMARY") throw new Error(`not seen: the answers were ${before} and ${after}`);
console.log(`DEFECT: a prompt gets ${before}, but the one after a failed /compact gets only ${after}`);
