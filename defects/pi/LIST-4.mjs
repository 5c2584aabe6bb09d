// The folders x/a-b and x/a/b share one session folder, and `SessionManager.list()` does not filter it by `cwd`.
// Each project lists the other's sessions, and `continueRecent()` continues them.
import { mkdirSync } from "node:fs";
import { relative, resolve } from "node:path";
import { SessionManager } from "@earendil-works/pi-coding-agent";

function say(session, text) {
  session.appendMessage({ role: "user", content: text, timestamp: Date.now() });
  session.appendMessage({ role: "assistant", content: [{ type: "text", text: "ok" }], timestamp: Date.now() });
}

const [used, unused] = [resolve("x/a-b"), resolve("x/a/b")];
for (const folder of [used, unused]) mkdirSync(folder, { recursive: true });
const session = SessionManager.create(used);
say(session, "hello");

const listed = (await SessionManager.list(unused)).map(({ cwd }) => relative(".", cwd));
const continues = SessionManager.continueRecent(unused).getSessionId() === session.getSessionId();
if (!listed.includes("x/a-b")) process.exit(1);
console.log(`DEFECT: x/a/b has no session, but lists ${continues ? "and continues " : ""}one of ${listed}`);
