// The docs say that a thread's owner "can't be changed after creation". A second createThread() replaces the whole row.
import { LibSQLStore } from "@mastra/libsql";
import { Memory } from "@mastra/memory";

const memory = new Memory({ storage: new LibSQLStore({ id: "store", url: "file:mastra.db" }) });
await memory.createThread({ threadId: "t", resourceId: "ann", title: "Plans", metadata: { pinned: true } });
await memory.createThread({ threadId: "t", resourceId: "bob" });

const { resourceId, title, metadata } = await memory.getThreadById({ threadId: "t" });
if (resourceId !== "ann" && title !== "Plans") {
  console.log(`DEFECT: after a second create, ann's thread is ${JSON.stringify({ resourceId, title, metadata })}`);
}
