// `opencode export` exits with success before its pipe has drained, so a slow reader gets a long export cut short.
import { execFile, execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { json } from "node:stream/consumers";
import { promisify } from "node:util";

const model = createServer(async (request, response) => {
  const { tools } = await json(request);
  const content = "word ".repeat(tools ? 200_000 : 1); // a request for a title offers no tools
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

const running = promisify(execFile)(program, ["run", "--format=json", "hello"], { maxBuffer: Infinity });
running.child.stdin.end();
const [id] = (await running).stdout.match(/ses_\w+/);
model.close();

const script = '"$0" export "$1" > whole.json && "$0" export "$1" | (sleep 20; cat) > piped.json';
execFileSync("bash", ["-o", "pipefail", "-c", script, program, id]); // throws unless both exports exit with 0

const [whole, piped] = [statSync("whole.json").size, statSync("piped.json").size];
if (piped >= whole) process.exit(1);
console.log(`DEFECT: the export has ${whole} bytes in a file and ${piped} through a slow pipe, and both exit with 0`);
