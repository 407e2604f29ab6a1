"""An MCP server with one tool, `read_note`, that is started as a script."""

import json
import sys

TOOL = {"name": "read_note", "description": "Reads the note.", "inputSchema": {"type": "object"}}
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "notes", "version": "1"},
    },
    "tools/list": {"tools": [TOOL]},
    "tools/call": {"content": [{"type": "text", "text": "Buy milk."}]},
}
UNKNOWN = {"error": {"code": -32601, "message": "Method not found"}}

for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        answer = {"result": RESULTS[request["method"]]} if request["method"] in RESULTS else UNKNOWN
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
