"""An MCP server that answers from a file, by tool or by method."""

import json
import sys
from pathlib import Path

answers = json.loads(Path(sys.argv[1]).read_text())
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        name = request["params"]["name"] if request["method"] == "tools/call" else request["method"]
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": answers.get(name, {})}), flush=True)
