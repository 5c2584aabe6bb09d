// A prompt with half an emoji, which providers refuse, is stored although its run fails, and is sent with later ones.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Agent } from "@mastra/core/agent";
import { LibSQLStore } from "@mastra/libsql";
import { Memory } from "@mastra/memory";

const memory = new Memory({ storage: new LibSQLStore({ id: "store", url: "file:mastra.db" }) });
const server = createServer(async (request, response) => {
  const { messages } = await json(request);
  if (messages.some(({ content }) => /\\ud83d/.test(JSON.stringify(content)))) {
    response.writeHead(400, { "content-type": "application/json" });
    return response.end(JSON.stringify({ error: { message: "no low surrogate in string" } }));
  }
  const choice = { index: 0, delta: { role: "assistant", content: "ok" }, finish_reason: "stop" };
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify({ id: "reply", choices: [choice] })}\n\ndata: [DONE]\n\n`);
}).listen(0, "127.0.0.1");
await once(server, "listening");

const model = { id: "fake/m", url: `http://127.0.0.1:${server.address().port}`, apiKey: "dummy" };
const agent = new Agent({ id: "agent", name: "agent", instructions: "Answer.", model, memory });
const say = async (text) => (await agent.stream(text, { memory: { thread: "t", resource: "ann" } })).getFullOutput();

const fails = (text) => say(text).then(({ error }) => Boolean(error), () => true);
if (!(await fails("first")) && (await fails("cut \ud83d")) && (await fails("a plain prompt"))) {
  console.log("DEFECT: after one failed run with a lone surrogate, a plain prompt fails too");
}
process.exit();
