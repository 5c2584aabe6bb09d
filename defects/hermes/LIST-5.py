"""`session/load` answers with success for an id that Hermes never had, and then refuses every prompt."""

import json
import sys
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

agent = Popen([Path(sys.executable).with_name("hermes-acp")], stdin=PIPE, stdout=PIPE, text=True)


def call(method: str, **params: Any) -> Any:
    print(
        json.dumps({"jsonrpc": "2.0", "id": method, "method": method, "params": params}), file=agent.stdin, flush=True
    )
    return next(message for message in map(json.loads, agent.stdout) if message.get("id") == method)


call("initialize", protocolVersion=1)
loaded = call("session/load", sessionId="never-existed", cwd=str(Path.cwd()), mcpServers=[])
prompted = call("session/prompt", sessionId="never-existed", prompt=[{"type": "text", "text": "hello"}])
agent.communicate()

if "error" in loaded or prompted.get("result", {}).get("stopReason") != "refusal":
    sys.exit(f"the answers were {loaded} and {prompted}")
print(f"DEFECT: loading an unknown id gives the result {loaded['result']}, and a prompt then {prompted['result']}")
