// A turn on a full disk is never written, yet the next one names it as its parent. That cuts off the turns which were
// stored before the disk filled up. Needs `unshare` and `mount`: the disk is a small tmpfs that only this script sees.
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { PassThrough } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { getSessionMessages, query } from "@anthropic-ai/claude-agent-sdk";

if (!process.argv.includes("unshared")) {
  const again = ["--map-root-user", "--mount", process.execPath, process.argv[1], "unshared"];
  process.exit(spawnSync("unshare", again, { stdio: "inherit" }).status ?? 1);
}
const DISK_BYTES = 4 << 20;
const store = (process.env.CLAUDE_CONFIG_DIR = resolve(mkdtempSync("store-")));
execFileSync("mount", ["-t", "tmpfs", "-o", `size=${DISK_BYTES}`, "tmpfs", store]);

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
    async say(word, padding = "") {
      const message = { role: "user", content: `#${word}# ${padding}` };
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

function fillDisk() {
  try {
    writeFileSync(`${store}/filler`, Buffer.alloc(DISK_BYTES));
  } catch (error) {
    if (error.code !== "ENOSPC") throw error;
  }
}

const promptsIn = (text) => ["one", "two", "three", "four"].filter((word) => text.includes(`#${word}#`));
const history = async (id) => promptsIn(JSON.stringify(await getSessionMessages(id)));

async function play(beforeThird) {
  const session = start();
  const id = await session.say("one");
  await session.say("two");
  const before = await history(id);
  beforeThird();
  await session.say("three", "more than the file's last block has room for ".repeat(200));
  rmSync(`${store}/filler`, { force: true });
  await setTimeout(8000); // after a pause of only a second or so, a resumed process may still bridge the gap
  await session.say("four");
  await session.end();
  const shown = await history(id);
  const resumed = start(id);
  await resumed.say("five");
  await resumed.end();
  return { before, shown, sent: promptsIn(lastRequest) };
}

const control = await play(() => {});
const { before, shown, sent } = await play(fillDisk);
model.close();

const isControlWhole = control.shown.length === 4 && control.sent.length === 4;
if (!isControlWhole || !before.includes("one") || shown.includes("one") || !shown.includes("four")) {
  console.error({ control, before, shown, sent });
  process.exit(1);
}
console.log(`DEFECT: [${before}] were stored; after a full disk the history is [${shown}], a resume sends [${sent}]`);
