// An interrupt adds a message in the user's name. `getSessionMessages()` gives it no field that a prompt lacks.
import { once } from "node:events";
import { createServer } from "node:http";
import { PassThrough } from "node:stream";
import { getSessionMessages, query } from "@anthropic-ai/claude-agent-sdk";

const model = createServer(({ method }, response) => (method === "POST" ? messages.interrupt() : response.end()));
await once(model.listen(0, "127.0.0.1"), "listening");
process.env.ANTHROPIC_BASE_URL = `http://127.0.0.1:${model.address().port}`;

const prompt = new PassThrough({ objectMode: true });
const messages = query({ prompt, options: { tools: [], settingSources: [] } });
prompt.write({ type: "user", parent_tool_use_id: null, message: { role: "user", content: "hello" } });
let id;
try {
  for await (const { type, session_id } of messages) {
    id = session_id;
    if (type === "result") prompt.end();
  }
} catch (error) {
  console.error(error.message); // the SDK throws at the end if the last result was an error
}
model.closeAllConnections();
model.close();

const [written, added] = (await getSessionMessages(id)).filter(({ type }) => type === "user");
if (!added || Object.keys(added).some((field) => !(field in written))) {
  console.error({ written, added });
  process.exit(1);
}
console.log(`DEFECT: the history has ${JSON.stringify(added.message.content)} as a message of the user`);
