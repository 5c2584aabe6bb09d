// `session/load` writes each tool call into the stored content of its message. From the second load on, the replay
// has a text of the agent that the model never wrote.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { json } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";

const model = createServer(async (request, response) => {
  const { contents } = await json(request);
  const isAsked = JSON.stringify(contents.at(-1)).includes("#tool#");
  const part = isAsked ? { functionCall: { name: "list_directory", args: { dir_path: "." } } } : { text: "ok" };
  const reply = JSON.stringify({ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] });
  response.end(request.url.includes("alt=sse") ? `data: ${reply}\n\n` : reply);
});
await once(model.listen(0, "127.0.0.1"), "listening");
process.env.GOOGLE_GEMINI_BASE_URL = `http://127.0.0.1:${model.address().port}`;
process.env.GEMINI_API_KEY = "dummy";

async function start() {
  const child = spawn("node_modules/.bin/gemini", ["--acp"], { stdio: ["pipe", "pipe", "inherit"] });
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

const where = { cwd: process.cwd(), mcpServers: [] };
const first = await start();
const { sessionId: plain } = await first.call("session/new", where);
const { sessionId: withTool } = await first.call("session/new", where);
await first.say(plain, "hello");
await first.say(withTool, "#tool#");
await first.stop();

async function replayedReplies() {
  const agent = await start();
  const replies = [];
  for (const sessionId of [plain, withTool]) {
    await agent.call("session/load", { ...where, sessionId });
    await setTimeout(1000); // the replay may follow the answer
    const chunks = agent.updates.splice(0).filter(({ sessionUpdate }) => sessionUpdate === "agent_message_chunk");
    replies.push(JSON.stringify(chunks.map(({ content }) => content.text)));
  }
  await agent.stop();
  return replies;
}

const [control, before] = await replayedReplies();
const [repeated, after] = await replayedReplies();
model.close();

const isSound = [control, repeated, before].every((replies) => replies === '["ok"]');
if (!isSound || !after.includes("Function Call")) throw new Error(`not seen: ${[control, repeated, before, after]}`);
console.log(`DEFECT: the first load replays the agent's texts as ${before}, and the second as ${after}`);
