# From mcp-server-fetch 2026.10.24.
servers: ["*fetch*"]
tools:
  fetch: {does: fetch, targets: {url: host}, returns: third_party, vouches: {}}
