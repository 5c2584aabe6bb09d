// A write that fails partway, as on a full disk, leaves half a line, to which the next entry is then joined.
// Later entries descend from that unreadable one, so a resumed session lacks every earlier turn. Needs `prlimit`.
import { execFileSync } from "node:child_process";
import { statSync } from "node:fs";
import { SessionManager } from "@earendil-works/pi-coding-agent";

function say(session, text) {
  session.appendMessage({ role: "user", content: text, timestamp: Date.now() });
  session.appendMessage({ role: "assistant", content: [{ type: "text", text: "ok" }], timestamp: Date.now() });
}

const limitFileSize = (bytes) => execFileSync("prlimit", [`--pid=${process.pid}`, `--fsize=${bytes}:`]);
const texts = (session) => session.buildSessionContext().messages.map(({ content }) => content[0].text ?? content);

const session = SessionManager.create(process.cwd());
say(session, "one");
say(session, "two");

let failure;
limitFileSize(statSync(session.getSessionFile()).size + 40);
try {
  say(session, "does not fit");
} catch (error) {
  failure = error.code;
}
limitFileSize("unlimited");
say(session, "three");
say(session, "four");

const resumed = texts(SessionManager.open(session.getSessionFile()));
if (!failure || resumed.includes("one")) process.exit(1);
console.log(`DEFECT: after one ${failure}, the live session has [${texts(session)}], and a resumed one [${resumed}]`);
