// `SessionManager.create()` with an id that is in use begins a second session under that id.
// A look-up by id then reaches only one of the two.
import { setTimeout } from "node:timers/promises";
import { SessionManager } from "@earendil-works/pi-coding-agent";

function say(session, text) {
  session.appendMessage({ role: "user", content: text, timestamp: Date.now() });
  session.appendMessage({ role: "assistant", content: [{ type: "text", text: "ok" }], timestamp: Date.now() });
}

const cwd = process.cwd();
say(SessionManager.create(cwd, undefined, { id: "chat" }), "first");
await setTimeout(10); // a file's name has the time in milliseconds
say(SessionManager.create(cwd, undefined, { id: "chat" }), "second");

const listed = (await SessionManager.list(cwd)).filter(({ id }) => id === "chat");
if (listed.length < 2) process.exit(1);
const found = SessionManager.findById(cwd, "chat");
const hidden = listed.find(({ path }) => path !== found).firstMessage;
console.log(`DEFECT: ${listed.length} sessions have the id "chat", and findById() cannot reach the ${hidden}`);
