// A run that is under way at deleteThread() creates the thread again when it ends.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { Agent } from "@mastra/core/agent";
import { LibSQLStore } from "@mastra/libsql";
import { Memory } from "@mastra/memory";

const memory = new Memory({ storage: new LibSQLStore({ id: "store", url: "file:mastra.db" }) });
const server = createServer(async (request, response) => {
  const { messages } = await json(request);
  if (JSON.stringify(messages).includes("second")) await memory.deleteThread("t");
  const choice = { index: 0, delta: { role: "assistant", content: "ok" }, finish_reason: "stop" };
  response.writeHead(200, { "content-type": "text/event-stream" });
  response.end(`data: ${JSON.stringify({ id: "reply", choices: [choice] })}\n\ndata: [DONE]\n\n`);
}).listen(0, "127.0.0.1");
await once(server, "listening");

const model = { id: "fake/m", url: `http://127.0.0.1:${server.address().port}`, apiKey: "dummy" };
const agent = new Agent({ id: "agent", name: "agent", instructions: "Answer.", model, memory });
const say = async (text) => (await agent.stream(text, { memory: { thread: "t", resource: "ann" } })).getFullOutput();

await say("first");
await say("second");
if (await memory.getThreadById({ threadId: "t" })) {
  const { messages } = await memory.recall({ threadId: "t", perPage: false });
  const texts = messages.map(({ content }) => content.parts.map((part) => part.text ?? "").join(""));
  console.log(`DEFECT: the deleted thread is back, with ${JSON.stringify(texts)}`);
}
process.exit();
