"""A run that is under way at `delete_thread()` writes its next checkpoint with the whole state.

The deleted conversation returns, including the turns from before that run.
"""

import sys

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph

THREAD = {"configurable": {"thread_id": "chat"}}


def reply(state: MessagesState) -> dict[str, object]:
    if state["messages"][-1].content == "second":  # the user deletes the thread while the model is answering
        saver.delete_thread("chat")
        assert saver.get_tuple(THREAD) is None
    return {"messages": [("ai", "ok")]}


with SqliteSaver.from_conn_string("checkpoints.db") as saver:
    graph = StateGraph(MessagesState).add_node(reply).add_edge(START, "reply").compile(checkpointer=saver)
    for text in ("a secret", "second"):
        # With "sync", no earlier checkpoint is still being written at the delete.
        graph.invoke({"messages": [("user", text)]}, THREAD, durability="sync")
    stored = [message.content for message in graph.get_state(THREAD).values.get("messages", [])]

if "a secret" not in stored:
    sys.exit(f"the thread has {stored}")
print(f"DEFECT: the deleted thread is back, with {stored}")
