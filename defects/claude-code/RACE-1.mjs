// Two processes that resume one session each continue a branch of their own. The file has both branches, but the
// history and a later resume have only the last.
import { once } from "node:events";
import { createServer } from "node:http";
import { PassThrough } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { getSessionMessages, query } from "@anthropic-ai/claude-agent-sdk";

let lastRequest;
const model = createServer(async (request, response) => {
  lastRequest = Buffer.concat(await request.toArray()).toString();
  const usage = { input_tokens: 1, output_tokens: 1 };
  const events = [
    { type: "message_start", message: { id: crypto.randomUUID(), role: "assistant", content: [], usage } },
    { type: "content_block_start", index: 0, content_block: { type: "text", text: "" } },
    { type: "content_block_delta", index: 0, delta: { type: "text_delta", text: "ok" } },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: "end_turn" }, usage },
    { type: "message_stop" },
  ];
  response.setHeader("Content-Type", "text/event-stream");
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
});
await once(model.listen(0, "127.0.0.1"), "listening");
process.env.ANTHROPIC_BASE_URL = `http://127.0.0.1:${model.address().port}`;

function start(resume) {
  const prompt = new PassThrough({ objectMode: true });
  const messages = query({ prompt, options: { resume, tools: [], settingSources: [] } });
  async function result() {
    for (let next; !(next = await messages.next()).done; ) if (next.value.type === "result") return next.value;
  }
  return {
    async say(word) {
      const message = { role: "user", content: `#${word}#` };
      prompt.write({ type: "user", parent_tool_use_id: null, message });
      const { is_error, session_id } = await result();
      if (is_error) throw new Error(`the turn '${word}' failed`);
      await setTimeout(1000); // the transcript is written a moment after the result
      return session_id;
    },
    end() {
      prompt.end();
      return result();
    },
  };
}

const first = start();
const id = await first.say("one");
const second = start(id);
await second.say("two");
await second.end();
await first.say("three");
await first.end();
const third = start(id);
await third.say("four");
await third.end();
model.close();

const promptsIn = (text) => ["one", "two", "three", "four"].filter((word) => text.includes(`#${word}#`));
const [shown, sent] = [promptsIn(JSON.stringify(await getSessionMessages(id))), promptsIn(lastRequest)];
if (shown.join() !== "one,three,four" || sent.join() !== shown.join()) {
  console.error({ shown, sent });
  process.exit(1);
}
console.log(`DEFECT: the turn "two" of a second process succeeded, but the history and a resume have only [${shown}]`);
